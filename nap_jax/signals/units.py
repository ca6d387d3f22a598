"""Recognise a signal whose stated unit is wrong by a factor of a thousand or a million."""

import numpy as np
from jaxtyping import Bool, Float, Float32

from nap_jax.signals.noise import is_noise, is_steady
from nap_jax.signals.profile import Measured, Profile, epoch_starts
from nap_jax.signals.quality import MAX_CLIPPED, MAX_MISSING, MIN_USABLE_EPOCHS, is_enough

TYPICAL_MICROVOLTS = (3.0, 150.0)
"""The RMS of an ordinary epoch of EEG or EOG. No two factors fit this range at once."""
_FACTORS = (1e3, 1e6, 1e-3, 1e-6)
_MIN_LEVELS = 40
"""Distinct values in an epoch. A dead lead only toggles the converter's lowest bits."""


def is_typical(amplitude: Float[np.ndarray, " epoch"] | float) -> Bool[np.ndarray, "*epoch"]:
    lowest, highest = TYPICAL_MICROVOLTS
    return np.logical_and(amplitude > lowest, amplitude < highest)


def unit_correction(
    samples: Float32[np.ndarray, " sample"], rate: float, profile: Profile
) -> float:
    """What to multiply supposed microvolts by: 1, unless they are EEG or EOG in all but size."""
    recorded = profile.missing <= MAX_MISSING
    alive = np.flatnonzero(recorded & (profile.clipped <= MAX_CLIPPED) & (profile.swing > 0).all(1))
    alive = alive[~is_noise(profile.density[alive])]
    amplitude = profile.amplitude[alive]

    # A lead that works for some minutes and then leaves faint noise has the right unit.
    if is_enough(is_typical(amplitude).sum(), recorded.sum()):
        return 1.0
    for factor in _FACTORS:
        fitting = alive[is_typical(amplitude * factor)]
        if len(fitting) > len(alive) / 2 and is_enough(len(fitting), recorded.sum()):
            dead = factor > 1 and _could_be_a_dead_lead(samples, rate, profile, fitting)
            return 1.0 if dead else factor
    return 1.0


def unit_mismatch(one: Measured, other: Measured, rate: float) -> float:
    """What to multiply `other` by to get the unit of `one`: 1, unless both look like EEG."""
    factors = []
    for samples, profile in (one, other):
        factors.append(unit_correction(samples, rate, profile))
        if not is_typical(np.median(profile.amplitude) * factors[-1]):
            return 1.0
    return factors[1] / factors[0]


def _could_be_a_dead_lead(
    samples: Float32[np.ndarray, " sample"], rate: float, profile: Profile, epochs: np.ndarray
) -> bool:
    """Scaling up is the dangerous direction, so mere suspicion of noise is enough to forbid it."""
    middle = epochs[len(epochs) // 2]
    first, stop = epoch_starts(rate, middle + 1)[-2:]
    if len(np.unique(samples[first:stop])) < _MIN_LEVELS:
        return True
    long_enough = len(epochs) >= MIN_USABLE_EPOCHS
    return long_enough and bool(is_steady(profile.density[epochs], len(epochs)).all())
