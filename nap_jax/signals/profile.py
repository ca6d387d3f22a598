"""A few numbers per epoch, taken in one pass, by which a lead's health and unit are judged."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.blocks import blocks
from nap_jax.signals.runs import count
from nap_jax.signals.spectra import spectrum

BAND_EDGES = np.array([0.5, 4, 8, 12, 16, 20, 26, 32, 38])
"""In Hz. They stop short of mains hum, also where sampling at 100 Hz folds 60 Hz to 40."""
N_CORE_BANDS = 5
"""The bands below 20 Hz, which every amplifier's filters leave alone."""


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
    edges = np.round(BAND_EDGES[0.45 * rate >= BAND_EDGES] * length / rate).astype(int)
    parts = [_measure_block(windows[starts[b]], taper, edges) for b in blocks(n_epochs, length)]
    missing, clipped, swing, power = map(np.concatenate, zip(*parts, strict=True))
    density = power / np.diff(edges) * 2 * length**2 / (rate * float(taper @ taper))
    return Profile(missing / length, clipped / length, swing, density)


def is_present(samples: Float32[np.ndarray, "*shape"]) -> Bool[np.ndarray, "*shape"]:
    """False for NaN, and for sizes that no voltage has in any unit and that would overflow sums."""
    return (samples > -1e14) & (samples < 1e14)


def is_complete(samples: Float32[np.ndarray, "*shape"]) -> bool:
    """Whether every sample is present, which the extremes are enough to tell."""
    return bool(is_present(np.array([samples.min(), samples.max()])).all())


def epoch_starts(rate: float, n_epochs: int) -> Int[np.ndarray, " boundary"]:
    """The first sample of each epoch, and the one after the last epoch."""
    return np.round(np.arange(n_epochs + 1) * EPOCH_SECONDS * rate).astype(int)


def _measure_block(
    epochs: Float32[np.ndarray, "epoch sample"],
    taper: Float32[np.ndarray, " sample"],
    edges: Int[np.ndarray, " edge"],
) -> tuple[np.ndarray, ...]:
    """Samples missing, samples clipped, swings and band powers. It overwrites `epochs`."""
    length = len(taper)
    n_missing = np.zeros(len(epochs))
    if not is_complete(epochs):
        present = is_present(epochs)
        n_missing += count(~present)
        level = epochs.sum(1, where=present) / np.maximum(length - n_missing, 1).astype(np.float32)
        epochs = np.where(present, epochs, level[:, None])

    seconds = np.arange(0, length, length // EPOCH_SECONDS)
    highs, lows = (limit.reduceat(epochs, seconds, axis=1) for limit in (np.maximum, np.minimum))
    top, bottom = highs.max(1, keepdims=True), lows.min(1, keepdims=True)
    at_limit = (epochs == top) | (epochs == bottom)
    resting = count(at_limit[:, 1:] & (epochs[:, 1:] == epochs[:, :-1])) * (top > bottom)[:, 0]

    epochs -= epochs.mean(1, keepdims=True)
    epochs *= taper
    power = np.abs(spectrum(epochs)[:, : edges[-1]]).astype(float) ** 2
    return n_missing, resting, highs - lows, np.add.reduceat(power, edges[:-1], axis=1)
