"""From a user's recording to checked EEG and EOG channels in microvolts."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import islice
from typing import Any

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.arrays import Rates
from nap_jax.io.edf_header import is_annotations_only
from nap_jax.io.leads import Source
from nap_jax.io.montage import MODALITIES, Alternatives, Derivation, Montage, choose_montage
from nap_jax.io.recordings import RECORDING_SUFFIXES, open_recording
from nap_jax.signals.quality import is_same_signal
from nap_jax.workflows.derive import Derived, Rejected, decode, derive
from nap_jax.workflows.threads import in_threads, thread_count

__all__ = [
    "RECORDING_SUFFIXES",
    "Named",
    "Names",
    "is_annotations_only",
    "load_recording",
    "scan_recording",
]

Names = Sequence[str] | None
"""Of the channels to use of one modality; None to find them by their labels."""
Named = Mapping[str, Names]
"""By modality."""
Use = Callable[[Sequence[Channel]], None]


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
    channels: list[Channel] = []
    named = {"eeg": eeg, "eog": eog, "emg": emg}
    account = scan_recording(source, named, modalities, rate, use=channels.extend)
    return replace(account, channels=tuple(channels))


def scan_recording(
    source: Any, named: Named, modalities: Sequence[str], rate: Rates | None, use: Use
) -> Recording:
    """As `load_recording`, but `use` is given the channels a few at a time, and none is held.

    So memory need not grow with their number. The channels returned have no samples.
    """
    if not modalities or not set(modalities) <= set(MODALITIES):
        raise InputError(f"`modalities` must be a list drawn from {', '.join(MODALITIES)}.")
    wanted = {m: _listed(named.get(m)) for m in MODALITIES if m in modalities}
    with _reading(str(source)):
        opened = open_recording(source, rate)
    montage = choose_montage(opened, wanted)
    n_epochs = int(round(opened.seconds, 6) // EPOCH_SECONDS)
    if n_epochs == 0:
        raise InputError(
            f"{opened.name}: it lasts {opened.seconds:g} s, less than one {EPOCH_SECONDS} s epoch."
        )

    # Both mastoids serve many channels.
    derive_one = partial(derive, n_epochs=n_epochs, decode_reference=lru_cache(maxsize=2)(decode))
    sieve, step = _Sieve(derive_one, dict(montage.dropped)), thread_count()
    for first in range(0, len(montage.channels), step):
        with _reading(opened.name):
            channels = sieve.sift(montage.channels[first : first + step])
        use(channels)
        del channels  # Before the next ones are read.
    kept, dropped = sieve.kept, sieve.dropped
    if not kept:
        raise _nothing_usable(opened, tuple(wanted), dropped)

    return Recording(
        name=opened.name,
        channels=tuple(derived.channel for derived in kept.values()),
        start=opened.start,
        dropped=dropped,
        warnings=(*opened.repairs, *_grouped_notes(list(kept.values()))),
        unused=_unused(opened, montage, list(kept), dropped),
    )


@dataclass
class _Sieve:
    """Passes each sound signal once, and keeps the account of them all."""

    derive: Callable[[Derivation], Derived | Rejected]
    dropped: dict[str, str]
    kept: dict[Derivation, Derived] = field(default_factory=dict)
    """Without their samples."""

    def sift(self, signals: Sequence[Alternatives]) -> list[Channel]:
        # The best way to each signal is nearly always the one used, so those go side by side.
        best = [way for ways in signals for way in islice(filter(self._is_open, ways), 1)]
        ready = dict(zip(best, in_threads(self.derive, best), strict=True))
        passed = []
        for ways in signals:
            for way in filter(self._is_open, ways):
                result = ready.get(way) or self.derive(way)
                if isinstance(result, Rejected):
                    self.dropped[result.name] = result.reason
                    continue
                if original := _original_of(result, list(self.kept.values())):
                    self.dropped[way.name] = f"the same signal as {original}"
                else:
                    passed.append(result.channel)
                    emptied = replace(result.channel, samples=np.empty(0, np.float32))
                    self.kept[way] = replace(result, channel=emptied)
                break
        return passed

    def _is_open(self, way: Derivation) -> bool:
        return not any(lead.label in self.dropped for lead in way.leads)


def _listed(names: Names) -> Names:
    return [names] if isinstance(names, str) else names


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


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        # A damaged header's gain can overflow; such samples then count as missing.
        with np.errstate(over="ignore", invalid="ignore"):
            yield
    except (OSError, MemoryError) as error:
        cause = error.strerror if isinstance(error, OSError) else "not enough memory"
        raise InputError(f"{name}: it cannot be read ({cause}).") from error
