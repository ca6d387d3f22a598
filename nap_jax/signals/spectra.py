"""Spectra and band powers, for all epochs at once."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Float
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft


def median_welch(
    epochs: Float[np.ndarray, "epoch sample"], rate: float, seconds: float
) -> tuple[Float[np.ndarray, " frequency"], Float[np.ndarray, "epoch frequency"]]:
    """Power density from half-overlapping Hamming windows, whose median ignores brief artefacts.

    Equal to `scipy.signal.welch(..., "hamming", average="median")` between 0 Hz and the Nyquist
    frequency, and several times faster.
    """
    length = round(seconds * rate)
    window = np.hamming(length + 1)[:-1].astype(epochs.dtype)
    frames = sliding_window_view(epochs, length, axis=-1)[:, :: length - length // 2]
    spectra = fft.rfft((frames - frames.mean(-1, keepdims=True)) * window)
    power = np.sort((spectra.real**2 + spectra.imag**2).swapaxes(1, 2))
    n = power.shape[-1]
    median = (power[..., (n - 1) // 2] + power[..., n // 2]) / 2
    # The median of n exponential variables is this share of their mean.
    even = np.arange(2, n, 2)
    bias = 1 + float(np.sum(1 / (even + 1) - 1 / even))
    return fft.rfftfreq(length, 1 / rate), median * (2 / (bias * rate * float(window @ window)))


def in_band(
    frequencies: Float[np.ndarray, " frequency"], band: tuple[float, float]
) -> Bool[np.ndarray, " frequency"]:
    return (frequencies >= band[0]) & (frequencies <= band[1])


def band_powers(
    frequencies: Float[np.ndarray, " frequency"],
    density: Float[np.ndarray, "epoch frequency"],
    bands: Sequence[tuple[float, float]],
) -> Float[np.ndarray, "epoch band"]:
    """The area under `density` in each band, both edges included."""
    inside = [in_band(frequencies, band) for band in bands]
    return np.stack([np.trapezoid(density[:, bins], frequencies[bins]) for bins in inside], -1)
