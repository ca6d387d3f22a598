"""One parameter-free attention, and its use along any axis of the grid of streams.

Features lead and epochs come last. With heads of size 4, the usual order would leave the CPU's
vector units nearly empty.
"""

from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

AXES = {"channel": 2, "predictor": 3, "epoch": 4}
"""Where each axis lies in `Heads`."""

Heads = Float[Array, "feature head channel predictor epoch"]


def attend(
    query: Float[Array, "feature n"],
    key: Float[Array, "feature n"],
    value: Float[Array, "feature n"],
    present: Float[Array, "1 n"],
    prior: Float[Array, "#n #n"],
) -> Float[Array, "feature n"]:
    """`softmax(Q K^T / sqrt(d) + log(prior)) V`, over the items that are present."""
    scores = key.T @ query * len(query) ** -0.5
    # Queries and keys are normalised, so scores are small; a clip is cheaper than their maximum.
    affinity = jnp.exp(jnp.clip(scores, -30, 30)) * prior
    # One product masks the keys, sums the values and finds the softmax's denominator.
    sums = jnp.concatenate([value * present, present]) @ affinity
    return sums[:-1] / jnp.where(sums[-1] > 0, sums[-1], 1)


def attend_along(
    axis: str,
    query: Heads,
    key: Heads,
    value: Heads,
    present: Float[Array, "channel predictor epoch"],
    prior: Float[ArrayLike, "head #n #n"],
) -> Heads:
    """Attend along one of `AXES`, with the head and the two other axes held fixed."""
    along = AXES[axis]
    mapped: Callable[..., Array] = attend
    for held in sorted({1, *AXES.values()} - {along}):
        # Each `vmap` adds its axis where `Heads` has it; only the heads differ in their prior.
        place = 1 + sum(inner < held for inner in {*range(1, held), along})
        mapped = jax.vmap(mapped, (place, place, place, place, 0 if held == 1 else None), place)
    return mapped(query, key, value, jnp.broadcast_to(present, value[:1].shape), prior)
