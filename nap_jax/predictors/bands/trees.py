"""Boosted trees on one channel's band powers and their surroundings."""

from collections.abc import Sequence

import numpy as np
import xgboost
from jaxtyping import Float
from scipy.ndimage import uniform_filter1d

from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.io.band_tables import BandNight
from nap_jax.predictors.bands.inputs import BANDS, band_inputs
from nap_jax.training.losses import stage_weights

_SETTINGS = {
    "objective": "multi:softprob",
    "num_class": N_STAGES,
    "eta": 0.2,
    "max_depth": 6,
    "min_child_weight": 20,
    "colsample_bytree": 0.4,
    "max_bin": 64,
}


def fit_trees(nights: Sequence[BandNight], rounds: int, balance: float) -> xgboost.Booster:
    """One model for all channels. Neighbouring epochs say much the same, so they take turns."""
    rows, labels = [], []
    for night in nights:
        turn = np.arange(len(night.stages)) % len(night.modalities)
        for channel, modality in enumerate(night.modalities):
            taken = (turn == channel) & (night.stages != UNSCORED)
            rows.append(_with_context(night.log_power[:, channel], modality)[taken])
            labels.append(night.stages[taken])
    stages = np.concatenate(labels)
    weights = stage_weights(labels, balance)[stages]
    table = xgboost.DMatrix(np.concatenate(rows), stages, weight=weights)
    return xgboost.train(_SETTINGS, table, rounds)


def predict(
    trees: xgboost.Booster, log_power: Float[np.ndarray, "epoch band"], modality: str
) -> Float[np.ndarray, "epoch stage"]:
    return trees.inplace_predict(_with_context(log_power, modality))


def _with_context(
    log_power: Float[np.ndarray, "epoch band"], modality: str
) -> Float[np.ndarray, "epoch feature"]:
    """An epoch's inputs, its neighbours', and their means over 2.5, 7.5 and 30 minutes."""
    inputs = band_inputs(log_power, modality)
    scaled = inputs[:, : 2 * len(BANDS)]
    edged = np.pad(scaled, ((1, 1), (0, 0)), mode="edge")
    means = [uniform_filter1d(scaled, size, axis=0, mode="nearest") for size in (5, 15, 61)]
    return np.concatenate([inputs, edged[:-2], edged[2:], *means], axis=-1)
