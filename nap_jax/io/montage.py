"""Choose the channels to stage from a recording's header, before any sample is decoded."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from nap_jax.core.errors import InputError
from nap_jax.core.recording import ENVELOPE_RATE
from nap_jax.io.channel_labels import MASTOIDS, Meaning, mastoids_for, meaning_of, understand
from nap_jax.io.leads import Lead, Source

MODALITIES = ("eeg", "eog", "emg")
MIN_RATE = 50
"""In Hz. Anything slower lacks the bands that staging needs, whatever its label says."""
MAX_CHANNELS = 32
"""Of each modality. Further electrodes of a dense cap cost time and repeat their neighbours."""
_SCORING_SITES = ("C4", "C3", "F4", "F3", "O2", "O1", "CZ", "FZ", "PZ", "OZ", "FPZ")

Meanings = Mapping[Lead, Meaning]


@dataclass(frozen=True)
class Derivation:
    """A channel as stored, or the difference of two stored leads."""

    name: str
    modality: str
    active: Lead
    reference: Lead | None = None
    unreferenced: bool = False
    """A single electrode that is used against whatever the amplifier measured it against."""

    @property
    def leads(self) -> tuple[Lead, ...]:
        return (self.active, self.reference) if self.reference else (self.active,)


Alternatives = tuple[Derivation, ...]
"""Ways to obtain one signal, the best first. Only the first that is sound is used."""


@dataclass(frozen=True)
class Montage:
    channels: tuple[Alternatives, ...]
    dropped: Mapping[str, str]
    """Label -> reason, for leads that would be used but for their header."""
    unused: Mapping[str, str]
    """Label -> reason, for leads that are of no use here."""


def choose_montage(source: Source, wanted: Mapping[str, Sequence[str] | None]) -> Montage:
    """For each modality in `wanted`, the channels that it names, or all that are found if None."""
    labels = [lead.label for lead in source.leads]
    meanings = {
        lead: _overruled(lead, meaning)
        for lead, meaning in zip(source.leads, understand(labels), strict=True)
    }
    channels: dict[str, list[Alternatives]] = {
        modality: [*dict.fromkeys((_named(source, meanings, n, modality),) for n in names or ())]
        for modality, names in wanted.items()
    }
    taken = {first.active for named in channels.values() for first, *_ in named}
    sought = {modality for modality, names in wanted.items() if names is None}

    candidates, dropped, unused = {}, {}, {}
    for lead, meaning in meanings.items():
        if lead in taken:
            continue
        if meaning.kind is None:
            unused[lead.label] = "not labelled as EEG, EOG or chin EMG"
        elif meaning.kind not in (*sought, "mastoid"):
            unused[lead.label] = f"{meaning.kind.upper()} that was not asked for"
        elif lead.microvolts_per_unit is None:
            dropped[lead.label] = f"its unit, {lead.unit}, is not a voltage"
        elif reason := _unfit(lead, meaning.kind):
            dropped[lead.label] = reason
        else:
            candidates[lead] = meaning

    for modality in sought:
        found = _chin(candidates) if modality == "emg" else _scalp(candidates, modality)
        channels[modality] = _thinned(found, meanings)
        for surplus in set(found) - set(channels[modality]):
            unused[surplus[0].active.label] = f"{MAX_CHANNELS} other channels are enough"
    return Montage(tuple(one for found in channels.values() for one in found), dropped, unused)


def _overruled(lead: Lead, meaning: Meaning) -> Meaning:
    """The label's meaning, unless the format states another kind of signal."""
    if lead.declared == "eog" and meaning.kind != "mastoid":
        return replace(meaning, kind="eog")
    return meaning if lead.declared in (None, "eog", meaning.kind) else Meaning(None)


def _unfit(lead: Lead, kind: str) -> str | None:
    if lead.rate < MIN_RATE and (kind, lead.rate) != ("emg", ENVELOPE_RATE):
        return f"sampled at {lead.rate:g} Hz, which is too slow"
    return lead.defect


def _scalp(candidates: Meanings, modality: str) -> list[Alternatives]:
    """One channel for each stored derivation, and for each electrode that none covers."""
    leads = {lead: m.electrodes for lead, m in candidates.items() if m.kind == modality}
    channels: dict[Hashable, list[Derivation]] = {}
    for lead, electrodes in leads.items():
        if len(electrodes) != 1:
            stored = Derivation(lead.label, modality, lead)
            channels.setdefault(frozenset(electrodes) or lead, []).append(stored)

    for lead, electrodes in leads.items():
        if len(electrodes) == 1:
            (site,) = electrodes
            mastoids = mastoids_for(site)
            twins = [frozenset({site, *ears}) for ears in (mastoids[:1], mastoids[1:], MASTOIDS)]
            twin = next((pair for pair in twins if pair in channels), twins[0])
            channels.setdefault(twin, []).extend(
                _difference(lead, reference, modality, candidates)
                for mastoid in mastoids
                for reference, meaning in candidates.items()
                if meaning == Meaning("mastoid", (mastoid,)) and reference.rate == lead.rate
            )
            channels[twin].append(Derivation(lead.label, modality, lead, unreferenced=True))
    in_file_order = sorted(channels.values(), key=lambda ways: list(leads).index(ways[0].active))
    return [tuple(alternatives) for alternatives in in_file_order]


def _chin(candidates: Meanings) -> list[Alternatives]:
    """One chin channel. Where the scalp leads are stored unreferenced, the chin leads are too."""
    leads = [lead for lead, meaning in candidates.items() if meaning.kind == "emg"]
    # Beside a lead that says where it is, a bare `EMG 1` is more likely a leg.
    leads = [lead for lead in leads if re.search("(?i)chin|ment|kinn", lead.label)] or leads
    ways = [Derivation(lead.label, "emg", lead) for lead in leads]
    has_mastoid = any(meaning.kind == "mastoid" for meaning in candidates.values())
    bipolar = [way for way in ways if "-" in way.name.upper().removesuffix("-REF")]
    if has_mastoid and not bipolar and len(leads) > 1 and leads[0].rate == leads[1].rate:
        bipolar = [_difference(leads[0], leads[1], "emg", candidates)]
    return [tuple(dict.fromkeys([*bipolar, *ways]))] if ways else []


def _difference(active: Lead, reference: Lead, modality: str, stored: Iterable[Lead]) -> Derivation:
    name = f"{active.label}-{reference.label}"
    if any(lead.label == name for lead in stored):
        name = f"{active.label} minus {reference.label}"
    return Derivation(name, modality, active, reference)


def _thinned(channels: list[Alternatives], meanings: Meanings) -> list[Alternatives]:
    """At most `MAX_CHANNELS`: the sites that scorers use, and others from all over the cap."""
    if len(channels) <= MAX_CHANNELS:
        return channels
    kept = [
        channel
        for channel in channels
        if set(meanings[channel[0].active].electrodes) & set(_SCORING_SITES)
    ][:MAX_CHANNELS]
    others = [channel for channel in channels if channel not in kept]
    room = MAX_CHANNELS - len(kept)
    return kept + [others[n * len(others) // room] for n in range(room)]


def _named(source: Source, meanings: Meanings, name: str, modality: str) -> Derivation:
    """The stored channel that the user means by `name`, or else the difference that it spells."""
    if lead := _find(meanings, name):
        derivation = Derivation(lead.label, modality, lead)
    else:
        halves = [(name[:at], name[at + 1 :]) for at, sign in enumerate(name) if sign == "-"]
        if len(electrodes := meaning_of(name).electrodes) == 2:
            halves.append((electrodes[0], electrodes[1]))
        for first, second in halves:
            if (active := _find(meanings, first)) and (reference := _find(meanings, second)):
                derivation = _difference(active, reference, modality, meanings)
                break
        else:
            labels = ", ".join(lead.label for lead in meanings)
            raise InputError(f"{source.name}: it has no channel {name!r}, only {labels}.")

    for lead in derivation.leads:
        if reason := _unfit(lead, modality):
            raise InputError(f"{source.name}: {lead.label} cannot be used ({reason}).")
    if len({lead.rate for lead in derivation.leads}) > 1:
        raise InputError(f"{source.name}: the two leads of {name!r} differ in sampling rate.")
    return derivation


def _find(meanings: Meanings, name: str) -> Lead | None:
    """The lead with this label; failing that, in another case; failing that, another spelling."""
    name = name.strip()
    electrodes = meaning_of(name).electrodes
    matches = [
        *(lead for lead in meanings if lead.label == name),
        *(lead for lead in meanings if lead.label.casefold() == name.casefold()),
        *(lead for lead in meanings if electrodes and meanings[lead].electrodes == electrodes),
    ]
    return matches[0] if matches else None
