"""Resampling and zero-phase band-pass filtering of whole channels, in float32.

They equal SciPy's `resample_poly` and MNE's FIR to rounding, in a fraction of the time, and
without the second that importing either takes.
"""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import Any

import numpy as np
from jaxtyping import Float, Float32
from numpy.lib.stride_tricks import sliding_window_view

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.blocks import blocks, serial_blas
from nap_jax.signals.spectra import spectrum

Samples = Float32[np.ndarray, " sample"]
Taps = Float[np.ndarray, " tap"]
Padding = Mapping[str, Any]
"""What lies beyond a signal's ends, as arguments of `np.pad`."""

_ZEROS: Padding = {"mode": "constant"}
_MIRROR: Padding = {"mode": "reflect", "reflect_type": "odd"}
_LONGEST_TRANSFORM = 1 << 19
"""Half an hour at 256 Hz. In less, the ends are too large a share to approximate."""
_GROUP = 16
"""Resampled values for each matrix product. With more, most of the matrix would be zeros."""


def resampled(channel: Channel, rate: int) -> Samples:
    """Exactly the channel's whole epochs, at `rate` Hz and without its offset."""
    samples = _polyphase(channel.samples, rate / channel.rate, kaiser_beta=5, beyond=_ZEROS)
    return _whole_epochs(samples, len(channel.usable), rate)


def band_passed(samples: Samples, rate: float, low: float, high: float) -> Samples:
    """Keep `low` to `high` Hz, with the response of MNE's default FIR filter."""
    return _convolved(samples, _band_pass(rate, low, high))


def as_mne_prepares(channel: Channel, rate: int, low: float, high: float) -> Samples:
    """The whole epochs after MNE's `resample` and `filter`, for a `high` up to 0.3 of `rate`.

    MNE resamples with one transform of the signal, padded to a power of two. That is slow for a
    night, where a short filter comes within 0.01% of it except at the very ends. The filter in
    `resampled` is not as close, and would change the stage of about one epoch in 500.
    """
    n, ratio = len(channel.samples), rate / channel.rate
    size = 1 << (n + 2 * min(n // 8, 100) - 1).bit_length()
    before, new_size = (size - n) // 2, round(ratio * size)
    taps = _band_pass(rate, low, high)
    if size <= _LONGEST_TRANSFORM and ratio < 1:
        centred = channel.samples - channel.samples.mean()
        spectra = spectrum(np.pad(centred, (before, size - n - before), **_MIRROR))
        spectra[new_size // 2] *= 2 - new_size % 2  # A Nyquist bin stands for its mirror too.
        samples = np.fft.irfft(spectra, new_size, norm="forward")[round(ratio * before) :]
        samples = _convolved(samples[: round(ratio * n)], taps)
    else:
        # At rates such as 250 Hz, rounding those sizes moves MNE's samples by a fraction. That
        # changes any count of crossings or turns, so ours must move as well.
        stretch = ratio * size / new_size
        shift = round(ratio * before) * stretch - ratio * before
        samples = _polyphase(channel.samples, ratio, kaiser_beta=9, beyond=_MIRROR)
        samples = _convolved(samples, taps, shift, drift=stretch - 1)
    return _whole_epochs(samples, len(channel.usable), rate)


def _whole_epochs(samples: Samples, n_epochs: int, rate: int) -> Samples:
    length = n_epochs * EPOCH_SECONDS * rate
    # An odd rate can leave the last epoch a sample short.
    short = length - len(samples)
    return np.pad(samples, (0, short), mode="edge") if short > 0 else samples[:length]


def _band_pass(rate: float, low: float, high: float) -> Taps:
    below = min(max(low / 4, 2.0), low)
    above = min(max(high / 4, 2.0), rate / 2 - high)
    # A Hamming window needs 3.3 cycles of the transition's width; an odd length has no delay.
    upper, lower = (
        _low_pass(cutoff / rate, np.hamming(round(3.3 * rate / transition) | 1))
        for cutoff, transition in ((high + above / 2, above), (low - below / 2, below))
    )
    half = max(len(upper), len(lower)) // 2
    return np.pad(upper, half - len(upper) // 2) - np.pad(lower, half - len(lower) // 2)


def _low_pass(cutoff: float, window: Taps) -> Taps:
    """A windowed sinc with a gain of 1. `cutoff` is in cycles per sample."""
    taps = np.sinc(2 * cutoff * (np.arange(len(window)) - len(window) // 2)) * window
    return taps / taps.sum()


def _convolved(samples: Samples, taps: Taps, shift: float = 0, drift: float = 0) -> Samples:
    """By overlap-save. Sample n is taken `shift + drift * n` later, which must be a fraction."""
    size = 1 << (8 * len(taps)).bit_length()
    hop = size - len(taps) + 1
    response = np.fft.rfft(taps * size, size).astype(np.complex64)
    result = np.empty((-(-len(samples) // hop), hop), np.float32)
    for block, frames in _frames(samples, len(result), hop, len(taps) // 2, _MIRROR):
        spectra = spectrum(frames) * response
        if shift or drift:
            later = shift + drift * hop * (np.arange(block.start, block.stop) + 0.5)
            angles = np.outer(later, 2 * np.pi * np.fft.rfftfreq(size)).astype(np.float32)
            spectra *= np.cos(angles) + 1j * np.sin(angles)
        result[block] = np.fft.irfft(spectra)[:, -hop:]
    return result.ravel()[: len(samples)]


def _polyphase(samples: Samples, ratio: float, kaiser_beta: float, beyond: Padding) -> Samples:
    """Resample, less the offset. The weights repeat, so frames of the signal meet one matrix."""
    up, down = Fraction(ratio).limit_denominator(10_000).as_integer_ratio()
    offset = samples.mean()
    if up == down:
        return samples - offset
    length, reach = -(-len(samples) * up // down), 10 * max(up, down) // up + 1
    # BLAS reads frames in place only if what it needs of one ends before the next begins.
    repeats = -(-(_GROUP * down // up + 2 * reach + 1) // down)
    groups = _polyphase_weights(up * repeats, up, down, reach, kaiser_beta)
    result = np.empty((-(-length // (up * repeats)), up * repeats), np.float32)
    with serial_blas():
        for block, frames in _frames(samples, len(result), down * repeats, reach, beyond, offset):
            for outputs, inputs, weights in groups:
                np.matmul(frames[:, inputs], weights, out=result[block, outputs])
    return result.ravel()[:length]


@lru_cache(maxsize=8)
def _polyphase_weights(
    n_outputs: int, up: int, down: int, reach: int, beta: float
) -> list[tuple[slice, slice, Float32[np.ndarray, "input output"]]]:
    """The band of that matrix, in pieces: some outputs, the inputs that they need, and weights."""
    half = 10 * max(up, down)
    taps = up * _low_pass(0.5 / max(up, down), np.kaiser(2 * half + 1, beta))
    groups = []
    for first in range(0, n_outputs, _GROUP):
        outputs = slice(first, min(first + _GROUP, n_outputs))
        inputs = slice(first * down // up, outputs.stop * down // up + 2 * reach)
        lags = np.r_[outputs] * down - (np.r_[inputs][:, None] - reach) * up
        weights = np.where(abs(lags) <= half, taps.take(lags + half, mode="clip"), 0)
        groups.append((outputs, inputs, weights.astype(np.float32)))
    return groups


def _frames(
    samples: Samples, n_frames: int, hop: int, margin: int, beyond: Padding, offset: float = 0
) -> Iterator[tuple[slice, Float32[np.ndarray, "frame sample"]]]:
    """Blocks of frames of `samples - offset`: each is `hop` long, with a margin on both sides."""
    for block in blocks(n_frames, hop):
        first, stop = block.start * hop - margin, block.stop * hop + margin
        stretch = samples[max(first, 0) : stop] - offset
        if len(stretch) < stop - first:
            stretch = np.pad(stretch, (max(-first, 0), max(stop - len(samples), 0)), **beyond)
        yield block, sliding_window_view(stretch, hop + 2 * margin)[::hop]
