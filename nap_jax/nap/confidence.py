"""How sure a fused model should be, which depends on the streams that it was given.

Two models' hard labels that agree look certain and are not; nine hesitant streams that agree are
right more often than their mean says. Sharpening changes no stage.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from jaxtyping import Float

from nap_jax.core.stages import UNSCORED
from nap_jax.core.streams import Streams, soft_vote
from nap_jax.nap.calibration import Calibration, PerStage

_LIMIT = np.log(2)
"""On the log of the sharpness, and on each slope."""
_CAUTION = 0.04
"""Holds the slopes near 0 where the nights are few."""


def cues(streams: Streams) -> Float[np.ndarray, "epoch cue"]:
    """How few the streams are, how sure over the whole night, and how divided; each about 0.

    Then, as far as they are hard labels, which stage they name: a label shows none of its doubt,
    and one of N1 deserves far more than one of wake.
    """
    flat, vote = streams.flat(), np.nan_to_num(soft_vote(streams).probabilities)
    sureness = flat.max(-1)
    count = np.isfinite(sureness).sum(1)
    few = 1 / np.maximum(count, 1)
    mean = np.nansum(sureness, axis=1) * few
    overall = np.full(len(few), mean.sum() / max(np.count_nonzero(count), 1))
    division = mean - vote.max(-1)
    labels = (np.count_nonzero(flat, axis=-1) == 1).sum(1) * few
    centred = few - 0.25, 4 * overall - 3, 4 * division - 0.25
    return np.column_stack([*centred, labels[:, None] * vote])


def with_honest_confidence(
    calibration: Calibration, nights: Sequence[Streams], outputs: Sequence[PerStage]
) -> Calibration:
    """The sharpness and slopes under which confidence best predicts whether a stage is right."""
    from scipy.optimize import minimize  # Slow to import, and staging needs only `cues`.

    truth = np.concatenate([night.stages for night in nights])
    shifted = Calibration(calibration.offsets)(np.concatenate(outputs))
    known = (truth != UNSCORED) & np.isfinite(shifted[:, 0])
    right = (shifted.argmax(-1) == truth)[known]
    behind = np.log(np.maximum(shifted / shifted.max(-1, keepdims=True), 1e-9))[known]
    given = np.concatenate([cues(night) for night in nights])[known]

    def loss(weights: Float[np.ndarray, " weight"]) -> float:
        sharpness = np.exp(weights[0] + given @ weights[1:])
        confidence = np.clip(1 / np.exp(behind * sharpness[:, None]).sum(-1), 0, 1 - 1e-6)
        surprise = -np.log(np.where(right, confidence, 1 - confidence)).mean()
        return surprise + _CAUTION / len(nights) * weights[1:] @ weights[1:]

    start = np.zeros(1 + given.shape[1])
    level, *slopes = minimize(loss, start, bounds=[(-_LIMIT, _LIMIT)] * len(start)).x.tolist()
    return replace(calibration, sharpness=float(np.exp(level)), slopes=tuple(slopes))
