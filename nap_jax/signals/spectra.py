"""Spectra and band powers, for all epochs at once."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Bool, Complex, Float
from numpy.lib.stride_tricks import sliding_window_view

from nap_jax.signals.blocks import in_blocks


def spectrum(frames: Float[np.ndarray, "*frame sample"]) -> Complex[np.ndarray, "*frame bin"]:
    """The Fourier transform of each frame, divided by its length."""
    # Without a norm, NumPy takes a path that is several times slower for float32.
    return np.fft.rfft(frames, norm="forward")


def median_welch(
    epochs: Float[np.ndarray, "epoch sample"], rate: float, seconds: float, highest: float = np.inf
) -> tuple[Float[np.ndarray, " frequency"], Float[np.ndarray, "epoch frequency"]]:
    """Power density from half-overlapping Hamming windows, whose median ignores brief artefacts.

    Equal to `scipy.signal.welch(..., "hamming", average="median")` between 0 Hz and the Nyquist
    frequency, and several times faster. Frequencies above `highest` are left out.
    """
    length = round(seconds * rate)
    window = np.hamming(length + 1)[:-1].astype(epochs.dtype)
    frequencies = np.fft.rfftfreq(length, 1 / rate)
    frequencies = frequencies[frequencies <= highest]
    hop = length - length // 2
    n = (epochs.shape[1] - length) // hop + 1

    def median_power(block: np.ndarray) -> np.ndarray:
        frames = sliding_window_view(block, length, axis=-1)[:, ::hop]
        tapered = frames - np.einsum("efs->ef", frames)[..., None] / length
        tapered *= window
        sizes = np.abs(spectrum(tapered)[..., : len(frequencies)]).swapaxes(1, 2).copy()
        sizes.sort()
        return (sizes[..., (n - 1) // 2] ** 2 + sizes[..., n // 2] ** 2) / 2

    # The median of n exponential variables is this share of their mean.
    even = np.arange(2, n, 2)
    bias = 1 + float(np.sum(1 / (even + 1) - 1 / even))
    scale = 2 * length**2 / (bias * rate * float(window @ window))
    return frequencies, in_blocks(median_power, epochs) * scale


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
