"""YASA's pretrained classifier (Vallat and Walker 2021), through the installed package."""

import logging
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS, N_STAGES
from nap_jax.predictors.needs import YASA

RATE = 100
"""The rate at which YASA computes its features."""
COLUMNS = ["WAKE", "N1", "N2", "N3", "REM"]
"""YASA's names for our stages. Its classifier orders them alphabetically, so select by name."""


@dataclass(frozen=True)
class Yasa:
    """LightGBM on 65 features of one EEG channel, trained on NSRR cohorts."""

    name: str = YASA.name
    modalities: tuple[str, ...] = YASA.modalities
    min_rate: float = YASA.min_rate

    @property
    def provenance(self) -> Mapping[str, Any]:
        return {"version": version("yasa"), "classifier": "EEG only, no age or sex"}

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        probabilities = np.full((len(channel.usable), N_STAGES), np.nan, np.float32)
        # YASA scales features by the whole night's, so it must never see a failed stretch.
        epochs = np.flatnonzero(channel.usable)
        if len(epochs):
            with _quiet():
                probabilities[epochs] = _predict(channel, epochs)
        return probabilities


def _predict(channel: Channel, epochs: Int[np.ndarray, " kept"]) -> Float[np.ndarray, "kept stage"]:
    import mne
    import yasa

    info = mne.create_info(["eeg"], RATE, "eeg")
    raw = mne.io.RawArray(1e-6 * _joined(channel, epochs)[None], info, verbose=False)
    staging = yasa.SleepStaging(raw, eeg_name="eeg").fit()
    # Joining moved the epochs after a gap forward, and YASA has no public way to say so.
    staging._features["time_hour"] = np.float32(epochs * EPOCH_SECONDS / 3600)
    staging._features["time_norm"] = np.float32(epochs / max(len(channel.usable) - 1, 1))
    return staging.predict().proba[COLUMNS].to_numpy()


def _joined(channel: Channel, epochs: Int[np.ndarray, " kept"]) -> Float[np.ndarray, " sample"]:
    """The chosen epochs end to end, at `RATE`."""
    from mne.filter import resample

    edges = np.round(np.arange(len(channel.usable) + 1) * EPOCH_SECONDS * channel.rate).astype(int)
    pieces = [channel.samples[edges[epoch] : edges[epoch + 1]] for epoch in epochs]
    samples = np.concatenate(pieces, dtype=np.float64)
    # Asking for a length rather than a rate means that rounding cannot cost the last epoch.
    length = len(epochs) * EPOCH_SECONDS * RATE
    if len(samples) == length:
        return samples
    return resample(samples, up=length, down=len(samples), npad="auto", verbose=False)


@contextmanager
def _quiet() -> Iterator[None]:
    """Silence remarks that users cannot act on, such as the version that pickled the trees."""
    logger = logging.getLogger("yasa")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.disabled = was_disabled
