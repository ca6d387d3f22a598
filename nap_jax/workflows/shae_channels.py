"""Finding in a recording the fixed channels that a SHAE needs."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable, Input
from nap_jax.core.recording import Channel, Recording
from nap_jax.io.arrays import Rates
from nap_jax.io.channel_labels import meaning_of
from nap_jax.io.montage import MODALITIES
from nap_jax.shae.features import feature_names, features_of
from nap_jax.workflows.load import Names, load_recording
from nap_jax.workflows.threads import in_threads

PAPER_MONTAGE = {"eeg": 2, "eog": 1, "emg": 1}


def load_inputs(
    inputs: Sequence[Input],
    source: Any,
    eeg: Names = None,
    eog: Names = None,
    rate: Rates | None = None,
) -> Recording:
    """A recording with just a model's channels. `eeg` and `eog` name others to stand in."""
    own = {m: [one.name for one in inputs if one.modality == m] for m in MODALITIES}
    if isinstance(source, Recording):
        by_name = {channel.name: channel for channel in source.channels}
        found = tuple(by_name[one.name] for one in inputs if one.name in by_name)
        recording = replace(source, channels=found)
    else:
        # A recording has one chin channel, whatever it calls it.
        is_chin = [meaning_of(name).kind for name in own["emg"]] == ["emg"]
        named = {
            "eeg": own["eeg"] if eeg is None else eeg,
            "eog": own["eog"] if eog is None else eog,
            "emg": None if is_chin else own["emg"],
        }
        recording = load_montage(source, named, PAPER_MONTAGE, rate)
    return matched(inputs, recording, owner="the model")


def model_features(inputs: Sequence[Input], recording: Recording) -> FeatureTable:
    """Of a recording that is `matched` to the inputs, under their names."""
    table = features_of(recording, in_threads)
    return replace(table, features=feature_names(inputs), inputs=tuple(inputs))


def load_montage(
    source: Any, named: Mapping[str, Any], most: Mapping[str, int], rate: Rates | None = None
) -> Recording:
    """All the channels named; and of a modality with no names, `most` of those that it has."""
    recording = load_recording(source, modalities=MODALITIES, rate=rate, **named)
    chosen: list[Channel] = []
    for modality in MODALITIES:
        found = [channel for channel in recording.channels if channel.modality == modality]
        names = named.get(modality)
        if names is not None and len(found) < len(set(names)):
            raise InputError(
                f"{recording.name}: it must have {' and '.join(names)} usable{_faults(recording)}."
            )
        chosen += _central_and_occipital_first(found)[: most[modality]] if names is None else found
    left_out = {channel.name for channel in recording.channels if channel not in chosen}
    warnings = (
        warning
        for warning in recording.warnings
        if not set(warning.partition(": ")[0].split(", ")) <= left_out
    )
    return replace(recording, channels=tuple(chosen), warnings=tuple(warnings))


def matched(inputs: Sequence[Input], recording: Recording, owner: str) -> Recording:
    """Refuse channels of other kinds than `owner`'s inputs, and warn of other electrodes."""
    own = list(map(Input.of, recording.channels))
    if [one.kind for one in own] != [one.kind for one in inputs]:
        has, needs = (", ".join(map(str, side)) or "none" for side in (own, inputs))
        raise InputError(
            f"{recording.name}: {owner} uses the channels {needs}, but it has "
            f"{has}{_faults(recording)}."
        )
    return replace(recording, warnings=(*recording.warnings, *_stand_ins(inputs, recording)))


def _central_and_occipital_first(channels: Sequence[Channel]) -> list[Channel]:
    """Spindles are clearest over the centre, and alpha over the occiput."""

    def first_at(*sites: str) -> list[Channel]:
        at_sites = (c for c in channels if set(meaning_of(c.name).electrodes[:1]) & set(sites))
        return list(at_sites)[:1]

    best = first_at("C3", "C4", "CZ", "CZ2") + first_at("O1", "O2", "OZ")
    return list(dict.fromkeys([*best, *channels]))


def _stand_ins(inputs: Sequence[Input], recording: Recording) -> list[str]:
    def identity(name: str) -> object:
        return meaning_of(name).electrodes or name.casefold()

    return [
        f"{channel.name} stands in for {wanted.name}."
        for channel, wanted in zip(recording.channels, inputs, strict=True)
        if identity(channel.name) != identity(wanted.name)
    ]


def _faults(recording: Recording) -> str:
    reasons = "; ".join(f"{name}: {reason}" for name, reason in recording.dropped.items())
    return reasons and f" ({reasons})"
