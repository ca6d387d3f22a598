"""Tell the epochs in which a lead had failed from those in which the sleeper only moved."""

from enum import IntEnum

import numpy as np
from jaxtyping import Bool, Float32, Int

from nap_jax.signals.noise import is_noise, log_power
from nap_jax.signals.profile import N_CORE_BANDS, Profile, epoch_starts, is_complete, is_present
from nap_jax.signals.runs import lasting, runs

MAX_MISSING = 0.1
FLAT_MICROVOLTS = 0.5
"""Peak to peak within a second. Clinical practice calls an EEG under 2 uV silent."""
MAX_CLIPPED = 0.3
MAX_MEDIAN_CLIPPED = 0.1
"""A lead whose ordinary epoch clips this much has too high a gain throughout."""
AMPLITUDE_RANGE = (1.0, 600.0)
"""Microvolts RMS. Quiet occipital EEG has about 4, and large slow waves 100 to 200."""
FAILURE_EPOCHS = 4
"""A movement is over sooner than this."""
MIN_USABLE_EPOCHS = 10
SAME_SIGNAL = 0.005
"""Copies of one signal differ less than this in log band power, apart from their gain."""

Faults = Int[np.ndarray, " epoch"]


class Fault(IntEnum):
    NONE = 0
    # These three may be interference that a reference lead shares.
    NOISE = 1
    FAINT = 2
    HUGE = 3
    FLAT = 4
    SATURATED = 5
    MISSING = 6

    def __str__(self) -> str:
        return (
            "sound",
            "noise only",
            "nearly flat: only faint noise",
            "far too large for EEG or EOG",
            "flat",
            "saturated",
            "no data",
        )[self]


def find_faults(profile: Profile, modality: str) -> Faults:
    """The `Fault` of each epoch of a signal in microvolts."""
    flat_share = (profile.swing < FLAT_MICROVOLTS).mean(1)
    # Muscle activity is itself faint and nearly white.
    has_rhythms = modality != "emg"
    signs = np.select(
        [
            profile.missing > MAX_MISSING,
            profile.clipped > MAX_CLIPPED,
            flat_share > 0.5,
            has_rhythms & (profile.amplitude < AMPLITUDE_RANGE[0]),
            has_rhythms & (profile.amplitude > AMPLITUDE_RANGE[1]),
        ],
        [Fault.MISSING, Fault.SATURATED, Fault.FLAT, Fault.FAINT, Fault.HUGE],
    )
    empty = (signs == Fault.MISSING) | (flat_share > 0.9)
    faults = np.where(empty | lasting(signs != Fault.NONE, FAILURE_EPOCHS), signs, Fault.NONE)

    rest = np.flatnonzero(faults == Fault.NONE)
    if len(rest) and np.median(profile.clipped[rest]) > MAX_MEDIAN_CLIPPED:
        faults[rest] = Fault.SATURATED
    elif has_rhythms:
        faults[rest[is_noise(profile.density[rest])]] = Fault.NOISE
    return faults


def faults_in_difference(
    active: Profile, reference: Profile, difference: Profile, modality: str
) -> tuple[Faults, Faults]:
    """The faults of two electrodes that spoil their difference, however sound it may look.

    A dead electrode minus a live one looks like EEG. But interference that both pick up cancels,
    so noise counts only where the difference does not show it to be shared.
    """
    cancelled = difference.amplitude**2 < active.amplitude**2 / 2
    # Noise shows most in the fastest core band, where EEG is weakest.
    fast = N_CORE_BANDS - 1
    added = lasting(difference.density[:, fast] > 2 * active.density[:, fast], FAILURE_EPOCHS)

    def spoiling(electrode: Profile, harmless: Bool[np.ndarray, " epoch"]) -> Faults:
        faults = find_faults(electrode, modality)
        return np.where(harmless & (faults <= Fault.HUGE), Fault.NONE, faults)

    return spoiling(active, cancelled), spoiling(reference, ~added)


def fatal_fault(faults: Faults) -> Fault | None:
    """What is mostly wrong with a lead, if too little of it is left to stage."""
    counts = np.bincount(faults, minlength=len(Fault))
    recorded = len(faults) - counts[Fault.MISSING]
    if recorded == 0:
        return Fault.MISSING
    if is_enough(counts[Fault.NONE], recorded):
        return None
    return Fault(Fault.NOISE + int(counts[Fault.NOISE : Fault.MISSING].argmax()))


def is_enough(n_sound: int, n_epochs: int) -> bool:
    """Whether this many sound epochs make a channel: five minutes, or half of a short recording."""
    return n_sound >= min(MIN_USABLE_EPOCHS, n_epochs / 2) > 0


def is_same_signal(one: Profile, other: Profile, among: Bool[np.ndarray, " epoch"]) -> bool:
    """Whether two leads are copies of each other, at whatever gain, polarity, offset or rate."""
    core = np.s_[among, :N_CORE_BANDS]
    ratio = log_power(one.density[core]) - log_power(other.density[core])
    return bool(np.median(abs(ratio - np.median(ratio)), axis=0).max() < SAME_SIGNAL)


def bridged(
    samples: Float32[np.ndarray, " sample"], rate: float, usable: Bool[np.ndarray, " epoch"]
) -> Float32[np.ndarray, " sample"]:
    """The signal with a straight line across failed epochs and missing samples.

    Unlike zeros, a line makes no step for a filter to ring on.
    """
    if usable.all() and is_complete(samples):
        return samples
    bad = ~is_present(samples)
    starts = epoch_starts(rate, len(usable))
    starts[-1] = len(samples)
    for first, stop in runs(~usable):
        bad[starts[first] : starts[stop]] = True
    mended = samples.copy()
    for first, stop in runs(bad):
        ends = [samples[at] for at in (first - 1, stop) if 0 <= at < len(samples)]
        mended[first:stop] = np.linspace(ends[0], ends[-1], stop - first, dtype=np.float32)
    return mended
