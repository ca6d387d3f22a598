"""The loss that every stager here learns from."""

from collections.abc import Iterable

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, Int

from nap_jax.core.stages import N_STAGES, UNSCORED


def stage_weights(
    hypnograms: Iterable[Int[np.ndarray, " epoch"]], balance: float
) -> Float[np.ndarray, " stage"]:
    """Each stage's share to the power `-balance`: 0 weighs epochs alike, 1 weighs stages alike."""
    counts = 1 + np.sum([np.bincount(h[h != UNSCORED], minlength=N_STAGES) for h in hypnograms], 0)
    weights = counts ** -float(balance)
    return (weights / np.average(weights, weights=counts)).astype(np.float32)


def cross_entropy(
    logits: Float[Array, "epoch stage"],
    stages: Int[Array, " epoch"],
    weights: Float[Array, " stage"],
) -> tuple[Float[Array, ""], Float[Array, ""]]:
    """The weighted sum over scored epochs, and their total weight."""
    targets = jax.nn.one_hot(stages, N_STAGES) * weights  # all zero for an unscored epoch
    return -jnp.sum(targets * jax.nn.log_softmax(logits)), jnp.sum(targets)
