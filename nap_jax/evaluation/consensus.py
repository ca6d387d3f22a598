"""One hypnogram from several scorers', as the Dreem Open Datasets define it."""

import numpy as np
from jaxtyping import Bool, Float, Int

from nap_jax.core.stages import N_STAGES, UNSCORED

Scorings = Int[np.ndarray, "epoch scorer"]


def soft_agreement(scorings: Scorings) -> Float[np.ndarray, " scorer"]:
    """Each scorer's mean of (the others' votes for their label) / (those for the most voted)."""
    votes = _votes(scorings)
    others = votes.sum(1, keepdims=True) - votes
    comparable = votes.any(-1) & others.any(-1)
    share = (others * votes).sum(-1) / np.maximum(others.max(-1), 1)
    return share.sum(0) / np.maximum(comparable.sum(0), 1)


def consensus(scorings: Scorings) -> Int[np.ndarray, " epoch"]:
    """The majority; a tie goes to the stage of the scorer with the highest soft agreement."""
    votes = _votes(scorings)
    rank = np.argsort(np.argsort(soft_agreement(scorings), kind="stable"))
    tie_break = (votes * rank[:, None]).max(1) / len(rank)
    return np.where(votes.any((1, 2)), (votes.sum(1) + tie_break).argmax(-1), UNSCORED)


def _votes(scorings: Scorings) -> Bool[np.ndarray, "epoch scorer stage"]:
    return scorings[..., None] == np.arange(N_STAGES)
