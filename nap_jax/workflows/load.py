"""From a user's recording to checked EEG and EOG channels in microvolts."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.recording import Recording
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.arrays import Rates
from nap_jax.io.edf_header import is_annotations_only
from nap_jax.io.leads import Source
from nap_jax.io.montage import MODALITIES, Derivation, Montage, choose_montage
from nap_jax.io.recordings import RECORDING_SUFFIXES, open_recording
from nap_jax.signals.quality import is_same_signal
from nap_jax.workflows.derive import Derived, Rejected, decode, derive

__all__ = ["RECORDING_SUFFIXES", "Named", "Names", "is_annotations_only", "load_recording"]

Names = Sequence[str] | None
"""Of the channels to use of one modality; None to find them by their labels."""
Named = Mapping[str, Names]
"""By modality."""


def load_recording(
    source: Any,
    *,
    eeg: Names = None,
    eog: Names = None,
    emg: Names = None,
    modalities: Sequence[str] = ("eeg", "eog"),
    rate: Rates | None = None,
) -> Recording:
    """Read a recording, choose and reference its channels, and mask or drop those that failed.

    Args:
        source: A path, a mapping of channel names to arrays in microvolts, or an `mne.io.Raw`.
        eeg: The channels to use as EEG: labels, or differences of two such as `C4-M1`. By default
            they are found by their labels, also when another kind is named. Empty means none.
        eog: The same for EOG.
        emg: The same for chin EMG.
        modalities: The kinds of channel to load.
        rate: For arrays, the sampling rate in Hz: one number, or one for each channel.

    Raises:
        InputError: If the recording cannot be read or has no usable channel.
    """
    if not modalities or not set(modalities) <= set(MODALITIES):
        raise InputError(f"`modalities` must be a list drawn from {', '.join(MODALITIES)}.")
    wanted = {
        modality: [names] if isinstance(names, str) else names
        for modality, names in zip(MODALITIES, (eeg, eog, emg), strict=True)
        if modality in modalities
    }
    try:
        opened = open_recording(source, rate)
    except OSError as error:
        raise _unreadable(str(source), error) from error
    try:
        # A damaged header's gain can overflow; such samples then count as missing.
        with np.errstate(over="ignore", invalid="ignore"):
            return _assemble(opened, choose_montage(opened, wanted), tuple(wanted))
    except (OSError, MemoryError) as error:
        raise _unreadable(opened.name, error) from error


def _assemble(source: Source, montage: Montage, modalities: Sequence[str]) -> Recording:
    n_epochs = int(round(source.seconds, 6) // EPOCH_SECONDS)
    if n_epochs == 0:
        raise InputError(
            f"{source.name}: it lasts {source.seconds:g} s, less than one {EPOCH_SECONDS} s epoch."
        )

    decode_reference = lru_cache(maxsize=2)(decode)  # Both mastoids serve many channels.
    kept: dict[Derivation, Derived] = {}
    dropped = dict(montage.dropped)
    for alternatives in montage.channels:
        for way in alternatives:
            if any(lead.label in dropped for lead in way.leads):
                continue
            result = derive(way, n_epochs, decode_reference)
            if isinstance(result, Rejected):
                dropped[result.name] = result.reason
                continue
            if original := _original_of(result, list(kept.values())):
                dropped[way.name] = f"the same signal as {original}"
            else:
                kept[way] = result
            break
    if not kept:
        raise _nothing_usable(source, modalities, dropped)

    return Recording(
        name=source.name,
        channels=tuple(derived.channel for derived in kept.values()),
        start=source.start,
        dropped=dropped,
        warnings=(*source.repairs, *_grouped_notes(list(kept.values()))),
        unused=_unused(source, montage, list(kept), dropped),
    )


def _original_of(new: Derived, kept: Sequence[Derived]) -> str | None:
    for old in kept:
        # A copy that works for longer than the original is worth keeping.
        covered = (old.channel.usable >= new.channel.usable).all()
        if not (covered and old.profile and new.profile):
            continue
        if is_same_signal(old.profile, new.profile, new.channel.usable):
            return old.channel.name
    return None


def _grouped_notes(kept: Sequence[Derived]) -> list[str]:
    """Each note once, after the names of the channels that it concerns."""
    concerned: dict[str, list[str]] = {}
    for derived in kept:
        for note in derived.notes:
            concerned.setdefault(note, []).append(derived.channel.name)
    return [f"{', '.join(names)}: {note}" for note, names in concerned.items()]


def _unused(
    source: Source, montage: Montage, used: Sequence[Derivation], dropped: Mapping[str, str]
) -> dict[str, str]:
    reasons = dict(montage.unused)
    for alternatives in montage.channels:
        for chosen in set(alternatives) & set(used):
            reasons |= {way.active.label: f"covered by {chosen.name}" for way in alternatives}
    accounted_for = {lead.label for way in used for lead in way.leads} | set(dropped)
    return {
        lead.label: reasons.get(lead.label, "not needed")
        for lead in source.leads
        if lead.label not in accounted_for
    }


def _nothing_usable(
    source: Source, modalities: Sequence[str], dropped: Mapping[str, str]
) -> InputError:
    kinds = " or ".join(modality.upper() for modality in modalities)
    if dropped:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in dropped.items())
        return InputError(f"{source.name}: it has no usable {kinds} channel ({reasons}).")
    labels = ", ".join(lead.label for lead in source.leads)
    return InputError(
        f"{source.name}: no {kinds} channel was recognised, so name one with --eeg or --eog "
        f"from {labels}."
    )


def _unreadable(name: str, error: OSError | MemoryError) -> InputError:
    cause = error.strerror if isinstance(error, OSError) else "not enough memory"
    return InputError(f"{name}: it cannot be read ({cause}).")
