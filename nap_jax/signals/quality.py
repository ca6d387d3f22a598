"""Tell the epochs in which a lead had failed from those in which the sleeper only moved."""

from enum import IntEnum

import numpy as np
from jaxtyping import Bool, Float, Float32, Int

from nap_jax.signals.profile import N_CORE_BANDS, Profile, epoch_starts

MAX_MISSING = 0.1
FLAT_MICROVOLTS = 0.5
"""Peak to peak within a second. Clinical practice calls an EEG under 2 uV silent."""
MAX_CLIPPED = 0.3
AMPLITUDE_RANGE = (1.0, 600.0)
"""Microvolts RMS. Quiet occipital EEG has about 4, and a child's slow waves about 200."""
MIN_CONTRAST = 2.2
"""EEG has a band this many times denser than its weakest; white noise has none."""
FAILURE_EPOCHS = 4
"""A movement is over sooner than this."""
STEADY_EPOCHS = 60
MIN_VARIATION = 1.6
"""Over `STEADY_EPOCHS`, a brain's band powers vary this many times more than those of noise."""
MIN_USABLE_EPOCHS = 10
SAME_SIGNAL = 0.005
"""Copies of one signal differ less than this in log band power, apart from their gain."""

Faults = Int[np.ndarray, " epoch"]


class Fault(IntEnum):
    NONE = 0
    MISSING = 1
    FLAT = 2
    SATURATED = 3
    NOISE = 4

    def __str__(self) -> str:
        return ("sound", "no data", "flat", "saturated", "noise only")[self]


def find_faults(profile: Profile, modality: str) -> Faults:
    """The `Fault` of each epoch of a signal in microvolts."""
    flat_share = (profile.swing < FLAT_MICROVOLTS).mean(1)
    missing = profile.missing > MAX_MISSING
    # Muscle activity is itself faint and nearly white, so EMG is never taken for noise.
    check_noise = modality != "emg"
    lowest, highest = AMPLITUDE_RANGE
    noise = is_white(profile) | (profile.amplitude < lowest) | (profile.amplitude > highest)
    signs = np.select(
        [missing, profile.clipped > MAX_CLIPPED, flat_share > 0.5, noise & check_noise],
        [Fault.MISSING, Fault.SATURATED, Fault.FLAT, Fault.NOISE],
    )

    failed = missing | (flat_share > 0.9)
    failed[~missing] |= _lasting(signs[~missing] != Fault.NONE)
    faults = np.where(failed, np.where(signs == Fault.NONE, Fault.NOISE, signs), Fault.NONE)
    sound = faults == Fault.NONE
    if check_noise and sound.sum() >= STEADY_EPOCHS and is_steady(profile, sound):
        faults[sound] = Fault.NOISE
    return faults


def faults_in_difference(
    active: Profile, reference: Profile, difference: Profile, modality: str
) -> tuple[Faults, Faults]:
    """The faults of two electrodes that spoil their difference, however sound it may look.

    A dead electrode minus a live one looks like EEG. But interference that both pick up cancels,
    so noise counts only where the difference does not show it to be shared.
    """
    of_active, of_reference = find_faults(active, modality), find_faults(reference, modality)
    shared = (of_reference == Fault.NOISE) | (difference.amplitude < active.amplitude / 2)
    # Noise shows most in the fastest band, where EEG is weakest.
    fast = min(N_CORE_BANDS, active.density.shape[1]) - 1
    adds_noise = _lasting(difference.density[:, fast] > 2 * active.density[:, fast])
    return (
        np.where((of_active == Fault.NOISE) & shared, Fault.NONE, of_active),
        np.where((of_reference == Fault.NOISE) & ~adds_noise, Fault.NONE, of_reference),
    )


def fatal_fault(faults: Faults) -> Fault | None:
    """What is mostly wrong with a lead, if too little of it is left to stage."""
    counts = np.bincount(faults, minlength=len(Fault))
    recorded = len(faults) - counts[Fault.MISSING]
    if recorded == 0:
        return Fault.MISSING
    if counts[Fault.NONE] >= min(MIN_USABLE_EPOCHS, recorded / 2):
        return None
    return max(Fault.FLAT, Fault.SATURATED, Fault.NOISE, key=lambda fault: counts[fault])


def is_white(profile: Profile) -> Bool[np.ndarray, " epoch"]:
    """Where no band stands out. It takes all core bands to tell."""
    if profile.density.shape[1] < N_CORE_BANDS:
        return np.zeros(len(profile.density), bool)
    return profile.density.max(1) < MIN_CONTRAST * profile.density[:, :N_CORE_BANDS].min(1)


def is_steady(profile: Profile, among: Bool[np.ndarray, " epoch"]) -> bool:
    """Whether the spectrum changes no more than that of a noise source does, of whatever colour.

    By chance alone, the log power of a 4 Hz band of a Hann-tapered epoch has a standard deviation
    of 0.13. The slowest band is left out: in red noise, only a few of its bins count.
    """
    variation = _log_density(profile, among)[:, 1:].std(0) / 0.13
    return bool(variation.max() < MIN_VARIATION)


def is_same_signal(one: Profile, other: Profile, among: Bool[np.ndarray, " epoch"]) -> bool:
    """Whether two leads are copies of each other, at whatever gain, polarity, offset or rate."""
    n_bands = min(one.density.shape[1], other.density.shape[1])
    ratio = _log_density(one, among)[:, :n_bands] - _log_density(other, among)[:, :n_bands]
    return bool(among.any() and np.median(abs(ratio - np.median(ratio)), 0).max() < SAME_SIGNAL)


def bridged(
    samples: Float32[np.ndarray, " sample"], rate: float, usable: Bool[np.ndarray, " epoch"]
) -> Float32[np.ndarray, " sample"]:
    """The signal with a straight line across failed epochs and missing samples.

    Unlike zeros, a line makes no step for a filter to ring on.
    """
    bad = ~(np.abs(samples) < 1e14)
    starts = epoch_starts(rate, len(usable))
    starts[-1] = len(samples)
    for first, stop in _runs(~usable):
        bad[starts[first] : starts[stop]] = True
    if not bad.any():
        return samples
    mended = samples.copy()
    for first, stop in _runs(bad):
        ends = [samples[at] for at in (first - 1, stop) if 0 <= at < len(samples)]
        mended[first:stop] = np.linspace(ends[0], ends[-1], stop - first, dtype=np.float32)
    return mended


def _log_density(
    profile: Profile, among: Bool[np.ndarray, " epoch"]
) -> Float[np.ndarray, "some band"]:
    return np.log(profile.density[among, :N_CORE_BANDS] + 1e-30)


def _lasting(signs: Bool[np.ndarray, " epoch"]) -> Bool[np.ndarray, " epoch"]:
    """Only the long runs of `signs`, joined where a single epoch between them looks sound."""
    lasting = np.zeros_like(signs)
    for first, stop in _runs(signs):
        lasting[first:stop] = stop - first >= min(FAILURE_EPOCHS, len(signs))
    lasting[1:-1] |= lasting[:-2] & lasting[2:]
    return lasting


def _runs(mask: Bool[np.ndarray, " n"]) -> Int[np.ndarray, "run 2"]:
    """The first index of each run of True, and the index after it."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
