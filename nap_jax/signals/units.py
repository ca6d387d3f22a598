"""Recognise a signal whose stated unit is wrong by a factor of a thousand or a million."""

import numpy as np
from jaxtyping import Float32

from nap_jax.signals.profile import Profile, epoch_starts
from nap_jax.signals.quality import MAX_CLIPPED, MAX_MISSING, is_steady, is_white

TYPICAL_MICROVOLTS = (3.0, 300.0)
"""The RMS of a night's median epoch, for EEG and EOG. No two factors fit this range at once."""
_FACTORS = (1e3, 1e6, 1e-3, 1e-6)
_MIN_LEVELS = 40
"""Distinct values in an epoch. A dead lead only toggles the converter's lowest bits."""
_MIN_EPOCHS_TO_VARY = 10


def unit_correction(
    samples: Float32[np.ndarray, " sample"], rate: float, profile: Profile
) -> float:
    """What to multiply supposed microvolts by: 1, unless they are EEG or EOG in all but size."""
    alive = (
        (profile.missing <= MAX_MISSING)
        & (profile.clipped <= MAX_CLIPPED)
        & (np.median(profile.swing, axis=1) > 0)
        & ~is_white(profile)
    )
    if alive.sum() < min(_MIN_EPOCHS_TO_VARY, len(alive) / 2):
        return 1.0
    lowest, highest = TYPICAL_MICROVOLTS
    amplitude = profile.amplitude

    def fitting(factor: float) -> np.ndarray:
        return np.flatnonzero(
            alive & (amplitude * factor > lowest) & (amplitude * factor < highest)
        )

    # A lead that works for some minutes and then leaves faint noise has the right unit.
    if len(fitting(1)) >= min(_MIN_EPOCHS_TO_VARY, len(alive) / 2):
        return 1.0
    factor = max(_FACTORS, key=lambda factor: len(fitting(factor)))
    epochs = fitting(factor)
    if len(epochs) < alive.sum() / 2:
        return 1.0
    if len(epochs) >= _MIN_EPOCHS_TO_VARY and is_steady(
        profile, np.isin(np.arange(len(alive)), epochs)
    ):
        return 1.0
    middle = epochs[len(epochs) // 2]
    first, stop = epoch_starts(rate, len(alive))[middle : middle + 2]
    return factor if len(np.unique(samples[first:stop])) >= _MIN_LEVELS else 1.0
