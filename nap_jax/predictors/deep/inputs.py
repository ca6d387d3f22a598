"""From a channel to a network's inputs, in training and in staging alike."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import Bool, Float, Float16
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.filters import band_passed, resampled

WAVEFORM: dict[str, Any] = {"rate": 128, "clip": 20}
SPECTROGRAM: dict[str, Any] = {
    "rate": 100,
    "clip": 20,
    "band_pass": (0.3, 40.0),
    "frames": {"seconds": 2, "hop": 1, "points": 256},
}


def network_inputs(channel: Channel, how: Mapping[str, Any]) -> Float16[np.ndarray, "epoch *input"]:
    """Samples or log spectra, free of the amplifier's gain. Unusable epochs affect no other.

    Half precision is finer than an EEG's noise, and halves a cohort's cache.
    """
    rate, clip = how["rate"], how["clip"]
    edges = np.rint(np.arange(len(channel.usable) + 1) * EPOCH_SECONDS * channel.rate).astype(int)
    usable = np.repeat(channel.usable, np.diff(edges))[: len(channel.samples)]
    samples = _scaled(channel.samples[: len(usable)], usable, clip)
    samples = resampled(replace(channel, samples=samples), rate)
    if "band_pass" in how:
        samples = band_passed(samples, rate, *how["band_pass"])
    epochs = _scaled(samples.reshape(-1, EPOCH_SECONDS * rate), channel.usable, clip)
    inputs = log_spectrogram(epochs, rate, **how["frames"]) if "frames" in how else epochs
    return inputs.astype(np.float16)


def log_spectrogram(
    epochs: Float[np.ndarray, "epoch sample"], rate: int, seconds: int, hop: int, points: int
) -> Float[np.ndarray, "epoch frame frequency"]:
    """The log magnitude of Hamming-windowed frames, without 0 Hz."""
    frames = sliding_window_view(epochs, seconds * rate, axis=-1)[:, :: hop * rate]
    spectra = fft.rfft(frames * np.hamming(seconds * rate).astype(np.float32), points)
    return np.log(np.abs(spectra[..., 1:]) + 1e-3)


def _scaled(
    samples: Float[np.ndarray, "part *sample"], usable: Bool[np.ndarray, " part"], clip: float
) -> Float[np.ndarray, "part *sample"]:
    """In interquartile ranges from the median of the usable part, and 0 elsewhere."""
    scaled = np.zeros_like(samples)
    if usable.any():
        good = samples[usable]
        low, median, high = np.quantile(good, [0.25, 0.5, 0.75]).tolist()
        scaled[usable] = np.clip((good - median) / max(high - low, 1e-9), -clip, clip)
    return scaled
