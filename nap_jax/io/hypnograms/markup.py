"""Hypnograms in XML (NSRR and Profusion) and JSON (Dreem's scorers)."""

import json
from dataclasses import replace
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import fromstring

from nap_jax.core.codes import CODES
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.hypnograms import labels, times
from nap_jax.io.hypnograms.events import LONGEST_EPOCH, Event, Hints, from_events, from_list

NSRR = Hints(codes=CODES["nsrr"])


def read_xml(text: str) -> Hypnogram:
    try:
        root = fromstring(text.strip())
    except DefusedXmlException as error:
        raise InputError(
            "it declares XML entities, which are not expanded; remove them."
        ) from error
    except ParseError as error:
        raise InputError(f"it is not well-formed XML ({error}).") from error
    if root.find(".//{*}SleepStages/{*}SleepStage") is not None:
        return _read_profusion(root)
    return _read_nsrr(root)


def read_json(text: str, hints: Hints) -> Hypnogram:
    try:
        entries = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"it is not valid JSON ({error}).") from error
    if not isinstance(entries, list) or any(isinstance(entry, list | dict) for entry in entries):
        raise labels.NoStagesError("it holds no sleep stages; JSON must be one list of them.")
    return from_list([str(entry).strip() for entry in entries], hints)


def _read_profusion(root: Element) -> Hypnogram:
    seconds = _seconds(root, "EpochLength")
    if not 1 <= seconds <= LONGEST_EPOCH:
        raise InputError(f"its EpochLength is {seconds:g} s, not 1 to {LONGEST_EPOCH}.")
    stages = root.iterfind(".//{*}SleepStages/{*}SleepStage")
    entries = [(stage.text or "").strip() for stage in stages]
    return replace(from_list(entries, replace(NSRR, epoch_seconds=seconds)), onset=0.0)


def _read_nsrr(root: Element) -> Hypnogram:
    events = []
    for event in root.iterfind(".//{*}ScoredEvent"):
        # A concept is a name and a code, as in `Stage 2 sleep|2`.
        name, _, code = _text(event, "EventConcept").partition("|")
        if _text(event, "EventType").lower().startswith("stages"):
            label = (code or name).strip()
            if not labels.is_stage(label):
                raise labels.not_a_stage(label, "an EventConcept")
            events.append(Event(_seconds(event, "Start"), _seconds(event, "Duration"), label))
        elif labels.marks_lights(name):
            events.append(Event(_seconds(event, "Start"), 0, name))
    return from_events(events, NSRR, only_stages=True)


def _text(parent: Element, tag: str) -> str:
    return parent.findtext(f".//{{*}}{tag}", default="").strip()


def _seconds(parent: Element, tag: str) -> float:
    seconds = times.number(_text(parent, tag))
    if seconds is None:
        raise InputError(f"its {tag} is {_text(parent, tag)[:40]!r}, not a number of seconds.")
    return seconds
