"""A few numbers per epoch, taken in one pass, by which a lead's health and unit are judged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from nap_jax.core.stages import EPOCH_SECONDS

BAND_EDGES = np.array([0.5, 4, 8, 12, 16, 20, 26, 32, 38])
"""In Hz. They stop short of mains hum, also where sampling at 100 Hz folds 60 Hz to 40."""
N_CORE_BANDS = 5
"""The bands below 20 Hz, which every amplifier's filters leave alone."""
_BLOCK_SAMPLES = 1 << 17
"""Epochs are measured in blocks that fit the processor's cache."""


@dataclass(frozen=True, eq=False)
class Profile:
    missing: Float[np.ndarray, " epoch"]
    """The share of samples that are not present."""
    clipped: Float[np.ndarray, " epoch"]
    """The share of samples that rest at the epoch's highest or lowest value."""
    swing: Float[np.ndarray, "epoch second"]
    """Peak to peak."""
    density: Float[np.ndarray, "epoch band"]
    """Mean power per Hz, in those bands that the sampling rate covers."""

    @property
    def amplitude(self) -> Float[np.ndarray, " epoch"]:
        """Root mean square over all bands, which leaves out offset, drift and hum."""
        return np.sqrt(self.density @ np.diff(BAND_EDGES)[: self.density.shape[1]])

    def scaled(self, factor: float) -> Self:
        """The profile of the same signal multiplied by `factor`."""
        return replace(self, swing=self.swing * factor, density=self.density * factor**2)


Measured = tuple[Float32[np.ndarray, " sample"], Profile]
"""A signal and its profile."""


def measure(samples: Float32[np.ndarray, " sample"], rate: float, n_epochs: int) -> Profile:
    """Profile the first `n_epochs` epochs of a signal, at any rate from 45 Hz, whole or not."""
    length = int(rate) * EPOCH_SECONDS
    starts = epoch_starts(rate, n_epochs)[:-1]
    windows = np.lib.stride_tricks.sliding_window_view(samples, length)
    taper = np.hanning(length).astype(np.float32)
    step = max(1, _BLOCK_SAMPLES // length)
    blocks = [
        _measure_block(windows[starts[first : first + step]], rate, taper)
        for first in range(0, n_epochs, step)
    ]
    return Profile(*(np.concatenate(column) for column in zip(*blocks, strict=True)))


def is_present(samples: Float32[np.ndarray, "*shape"]) -> Bool[np.ndarray, "*shape"]:
    """False for NaN, and for sizes that no voltage has in any unit and that would overflow sums."""
    return (samples > -1e14) & (samples < 1e14)


def epoch_starts(rate: float, n_epochs: int) -> Int[np.ndarray, " boundary"]:
    """The first sample of each epoch, and the one after the last epoch."""
    return np.round(np.arange(n_epochs + 1) * EPOCH_SECONDS * rate).astype(int)


def _measure_block(
    epochs: Float32[np.ndarray, "epoch sample"], rate: float, taper: Float32[np.ndarray, " sample"]
) -> tuple[np.ndarray, ...]:
    length = len(taper)
    present = is_present(epochs)
    n_present = np.count_nonzero(present, axis=1)
    if not present.all():
        level = epochs.sum(1, where=present) / np.maximum(n_present, 1).astype(np.float32)
        epochs = np.where(present, epochs, level[:, None])

    seconds = epochs.reshape(len(epochs), EPOCH_SECONDS, -1)
    highs, lows = seconds.max(2), seconds.min(2)
    top, bottom = highs.max(1, keepdims=True), lows.min(1, keepdims=True)
    at_limit = (epochs == top) | (epochs == bottom)
    resting = at_limit[:, 1:] & (epochs[:, 1:] == epochs[:, :-1]) & (top > bottom)

    edges = np.round(BAND_EDGES[0.45 * rate >= BAND_EDGES] * length / rate).astype(int)
    spectrum = np.fft.rfft((epochs - epochs.mean(1, keepdims=True)) * taper)[:, : edges[-1]]
    power = np.add.reduceat(np.abs(spectrum).astype(float) ** 2, edges[:-1], axis=1)
    density = power / np.diff(edges) * 2 / (rate * float(taper @ taper))
    return 1 - n_present / length, np.count_nonzero(resting, axis=1) / length, highs - lows, density
