"""What follows NAP's training: how much of its correction to keep, and its calibration."""

from collections.abc import Sequence
from dataclasses import replace

import jax
import numpy as np

from nap_jax.core.stages import UNSCORED
from nap_jax.core.streams import Streams
from nap_jax.evaluation.metrics import fused_with_truth
from nap_jax.nap.calibration import Calibration, Outputs, search_offsets, with_kappa
from nap_jax.nap.cohort import Cohort
from nap_jax.nap.confidence import with_honest_confidence
from nap_jax.nap.fuser import Fuser

TRUSTS = (1.0, 0.75, 0.5, 0.25)
_MOST_NIGHTS = 100


def trusting(fuser: Fuser, trust: float) -> Fuser:
    """The model with this share of its head's output, which if anchored corrects the vote."""
    head = jax.tree.map(lambda weights: weights * trust, fuser.params["head"])
    return replace(fuser, params={**fuser.params, "head": head})


def best_trusting(fuser: Fuser, validation: Sequence[Streams]) -> Fuser:
    """The one of `TRUSTS` with the least log loss, which few nights tell better than macro-F1."""
    if not validation:
        return fuser
    trials = (trusting(fuser, trust) for trust in TRUSTS)
    return min(trials, key=lambda one: _log_loss(fused_with_truth(one, validation[:_MOST_NIGHTS])))


def calibrated(fuser: Fuser, cohort: Cohort, validation: Sequence[Streams]) -> Fuser:
    """Offsets need many nights, and can use those trained on; confidence is best judged unseen."""
    rng = np.random.default_rng(0)
    seen = [cohort.streams(i) for i in rng.permutation(len(cohort.nights))[:_MOST_NIGHTS]]
    of_seen, of_unseen = fused_with_truth(fuser, seen), fused_with_truth(fuser, validation)
    # The search follows its nights' quirks: half of what it finds does better on other nights.
    found = search_offsets(of_seen + of_unseen, with_kappa).offsets

    whole = (validation or seen)[:_MOST_NIGHTS]
    parts = [_part_of(night, rng) for night in whole]
    outputs = (of_unseen or of_seen)[:_MOST_NIGHTS] + fused_with_truth(fuser, parts)
    calibration = with_honest_confidence(
        Calibration(tuple(offset / 2 for offset in found)),
        [*whole, *parts],
        [probabilities for _, probabilities in outputs],
    )
    return replace(fuser, calibration=calibration)


def _log_loss(outputs: Outputs) -> float:
    """At the best sharpness, which calibration is about to find."""
    truth, probabilities = map(np.concatenate, zip(*outputs, strict=True))
    known = (truth != UNSCORED) & np.isfinite(probabilities[:, 0])
    trials = (Calibration(sharpness=s)(probabilities[known]) for s in np.geomspace(0.5, 2, 15))
    return min(-np.log(p[np.arange(len(p)), truth[known]] + 1e-9).mean() for p in trials)


def _part_of(night: Streams, rng: np.random.Generator) -> Streams:
    """Some of its channels and predictors. Masking the rest compiles no new shape."""

    def some(count: int) -> np.ndarray:
        return rng.permutation(count) <= rng.integers(count)

    grids = {
        name: np.where(wanted & np.outer(*map(some, grid.shape[1:3]))[..., None], grid, np.nan)
        for (name, grid), wanted in zip(
            night.probabilities.items(), some(len(night.probabilities)), strict=True
        )
    }
    return replace(night, probabilities=grids)
