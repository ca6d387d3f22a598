"""Resampling and zero-phase band-pass filtering of whole channels, in float32."""

from fractions import Fraction

import numpy as np
from jaxtyping import Float32
from scipy import signal

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS

Samples = Float32[np.ndarray, " sample"]


def resampled(channel: Channel, rate: int) -> Samples:
    """Exactly the channel's whole epochs, at `rate` Hz and without its offset."""
    samples = channel.samples - channel.samples.mean()
    ratio = Fraction(rate / channel.rate).limit_denominator(10_000)
    if ratio != 1:
        samples = signal.resample_poly(samples, ratio.numerator, ratio.denominator)
    length = len(channel.usable) * EPOCH_SECONDS * rate
    # An odd rate can leave the last epoch a sample short.
    return np.pad(samples[:length], (0, max(0, length - len(samples))), mode="edge")


def band_passed(samples: Samples, rate: float, low: float, high: float) -> Samples:
    """Keep `low` to `high` Hz, with the response of MNE's default FIR filter."""
    below = min(max(low / 4, 2.0), low)
    above = min(max(high / 4, 2.0), rate / 2 - high)
    upper = _low_pass(high + above / 2, above, rate)
    lower = _low_pass(low - below / 2, below, rate)
    half = max(len(upper), len(lower)) // 2
    taps = np.pad(upper, half - len(upper) // 2) - np.pad(lower, half - len(lower) // 2)
    padded = np.pad(samples, half, mode="reflect", reflect_type="odd")
    return signal.oaconvolve(padded, taps.astype(np.float32), mode="valid")


def _low_pass(cutoff: float, transition: float, rate: float) -> np.ndarray:
    # A Hamming window needs 3.3 cycles of the transition's width; an odd length has no delay.
    return signal.firwin(round(3.3 * rate / transition) | 1, cutoff, fs=rate)
