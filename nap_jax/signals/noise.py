"""Tell noise from a brain by its spectrum, whatever its size.

Noise is white, or else it never changes. Real EEG can be either for a while: tense wake is nearly
white, and deep sleep is steady. The durations here are longer than the longest such spells in the
development subjects of Sleep-EDF, which `experiments/signal_quality.py` measures.
"""

import numpy as np
from jaxtyping import Bool, Float

from nap_jax.signals.profile import N_CORE_BANDS
from nap_jax.signals.runs import lasting, runs

Density = Float[np.ndarray, "epoch band"]

WHITE_CONTRAST = 2.2
"""The densest band over the weakest core band. One epoch of white noise stays below this."""
WHITE_EPOCHS = 40
PURE_CONTRAST = 1.25
"""The same for the mean of `PURE_EPOCHS` or more, where chance evens out and muscle does not."""
PURE_EPOCHS = 10
STEADY_EPOCHS = 120
MIN_STEADY_EPOCHS = 60
"""A shorter recording is never called steady."""
_CHANCE_SD = np.array([0.25, 0.13, 0.13, 0.13, 0.13])
"""Of log power in each core band. In red noise, few bins of the slowest band count."""


def is_noise(density: Density) -> Bool[np.ndarray, " epoch"]:
    """The epochs in a stretch that is too white or too steady for too long."""
    white = is_white(density)
    noise = lasting(white, WHITE_EPOCHS)
    for first, stop in runs(lasting(white, PURE_EPOCHS)):
        noise[first:stop] |= is_pure(density[first:stop])
    if len(density) >= MIN_STEADY_EPOCHS:
        noise |= is_steady(density, min(STEADY_EPOCHS, len(density)))
    return noise


def is_white(density: Density) -> Bool[np.ndarray, " epoch"]:
    return _contrast(density) < WHITE_CONTRAST


def is_pure(density: Density) -> bool:
    """Whether the mean spectrum of these epochs is as flat as only noise is."""
    return bool(_contrast(np.exp(log_power(density).mean(0, keepdims=True)))[0] < PURE_CONTRAST)


def is_steady(density: Density, length: int) -> Bool[np.ndarray, " epoch"]:
    """The epochs in any window of `length` over which no band varies more than by chance."""
    power = log_power(density[:, :N_CORE_BANDS])
    windows = np.lib.stride_tricks.sliding_window_view(power, length, axis=0)
    variance = np.einsum("wbe,wbe->wb", windows, windows) / length - windows.mean(2) ** 2
    # An SD estimated from n values is itself uncertain, in proportion to 1 / sqrt(n).
    by_chance = _CHANCE_SD * (1 + 3.3 / np.sqrt(length))
    steady_windows = (variance < by_chance**2).all(1)
    return np.convolve(steady_windows, np.ones(length)) > 0


def log_power(density: Density) -> Density:
    """Finite also where a lead is flat."""
    return np.log(density + 1e-30)


def _contrast(density: Density) -> Float[np.ndarray, " epoch"]:
    return density.max(1) / (density[:, :N_CORE_BANDS].min(1) + 1e-30)
