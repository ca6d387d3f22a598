"""A few padded shapes stand for the sampler's thousands, since each takes seconds to compile."""

from collections.abc import Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np


class Shape(NamedTuple):
    epochs: int
    channels: int
    predictors: int


def plan_buckets(samples: Sequence[Shape], largest: Shape, count: int) -> tuple[Shape, ...]:
    """Up to `count` shapes, from `largest` down, that pad the `samples` least. Smallest first."""
    shapes = np.array(samples)
    # Lengths in multiples of 8 fill vector registers.
    lengths = np.minimum(-(-shapes[:, 0] // 8) * 8, largest.epochs)
    axes = (np.unique(sizes).tolist() for sizes in (lengths, *shapes[:, 1:].T))
    candidates = np.array([largest, *product(*axes)])
    fits = (shapes[None] <= candidates[:, None]).all(-1)
    cost = np.where(fits, candidates.prod(-1, keepdims=True), prod(largest))

    def best_beside(others: list[int]) -> int:
        return int(np.minimum(cost, cost[others].min(0)).sum(-1).argmin())

    chosen = [0]
    for _ in range(count - 1):
        chosen.append(best_beside(chosen))
    # An early greedy pick may suit the later ones badly, so each is reconsidered.
    for place in 3 * list(range(1, count)):
        chosen[place] = best_beside(chosen[:place] + chosen[place + 1 :])
    return tuple(
        sorted({Shape(*candidates[i].tolist()) for i in chosen}, key=lambda s: (prod(s), s))
    )


def bucket_for(shape: Shape, buckets: Sequence[Shape]) -> Shape:
    return next(b for b in buckets if all(need <= has for need, has in zip(shape, b, strict=True)))
