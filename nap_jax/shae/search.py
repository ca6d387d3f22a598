"""The search for six subset sizes and six weights, over predictions that are made only once."""

from dataclasses import dataclass
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from nap_jax.core.stages import N_STAGES
from nap_jax.evolution import minimise
from nap_jax.shae.ensemble import GLOBAL, ROLES, AnyArray, stage_scores
from nap_jax.shae.recipe import ShaeRecipe

Point = Float[Array, " 2*role"]
"""In the unit cube: a size for each role, then a weight for each."""


class Cache(NamedTuple):
    """Validation probabilities. A classifier's depend on its own subset size and nothing else."""

    sizes: Int[AnyArray, " size"]
    experts: Float[AnyArray, "size stage epoch"]
    overall: Float[AnyArray, "size stage epoch"]
    stages: Int[AnyArray, " epoch"]


@dataclass(frozen=True, eq=False)
class Solution:
    sizes: Int[np.ndarray, " role"]
    weights: Float[np.ndarray, " role"]
    history: Float[np.ndarray, " generation"]
    """The best validation macro-F1 so far, after each generation."""


def search(cache: Cache, recipe: ShaeRecipe, algorithm: str = "alpha") -> Solution:
    """The sizes and weights of the highest validation macro-F1 that `algorithm` finds."""
    point, history = minimise(
        jax.random.key(recipe.seed, impl="rbg"),  # It compiles in half the time of the default.
        minus_macro_f1,
        cache,
        dimensions=2 * len(ROLES),
        algorithm=algorithm,
        members=recipe.members,
        generations=recipe.generations,
    )
    choices, weights = jax.device_get(decode(point, cache.sizes))
    return Solution(np.asarray(cache.sizes)[choices], weights, -np.asarray(history))


def decode(
    point: Point, sizes: Int[AnyArray, " size"]
) -> tuple[Int[Array, " role"], Float[Array, " role"]]:
    """Indices of the nearest cached sizes, and weights that are positive and add up to 1.

    An axis is even in size, not in the index. Otherwise half of it would be subsets of a dozen
    features or fewer, and the search would find one that suits the validation subjects by luck.
    """
    wanted, weights = point[: len(ROLES)] * sizes[-1] + 0.5, point[len(ROLES) :] + 1e-6
    return jnp.abs(wanted[:, None] - sizes).argmin(axis=1), weights / weights.sum()


def minus_macro_f1(point: Point, cache: Cache) -> Float[Array, ""]:
    """Not 1 minus it: Alpha Evolution weighs members by their raw fitness."""
    choices, weights = decode(point, cache.sizes)
    stage = jnp.arange(N_STAGES)
    experts, overall = cache.experts[choices[:GLOBAL], stage], cache.overall[choices[GLOBAL]]
    scores = stage_scores(weights, experts, overall)
    predicted, true = scores == scores.max(axis=0), cache.stages == stage[:, None]
    both = predicted.sum(axis=1) + true.sum(axis=1)
    return -(2 * (predicted & true).sum(axis=1) / jnp.maximum(both, 1)).sum() / (both > 0).sum()
