"""From what a file says, as timed events or as a list of labels, to a hypnogram."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from nap_jax.core.codes import Codes
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.hypnograms import labels
from nap_jax.io.hypnograms.grid import Span, to_grid, within_limit

LONGEST_EPOCH = 60


@dataclass(frozen=True)
class Hints:
    """What the user knows about a file, and the file does not say."""

    codes: Codes | None = None
    column: str | None = None
    epoch_seconds: float | None = None


class Event(NamedTuple):
    """A label at a time in seconds. A duration of 0 means that none was given."""

    onset: float
    duration: float
    label: str


def from_list(entries: Sequence[str], hints: Hints, numbers: Sequence[float] = ()) -> Hypnogram:
    """A hypnogram from one label an epoch. `numbers` count the epochs, where some may be absent."""
    if all(map(labels.means_no_stage, entries)):
        raise labels.NoStagesError("it holds no sleep stages.")
    for position, label in enumerate(entries, start=1):
        if not labels.is_stage(label):
            raise labels.not_a_stage(label, f"entry {position}")
    codes = hints.codes if labels.integer(entries[0]) is not None else None
    step = hints.epoch_seconds or (codes.epoch_seconds if codes else EPOCH_SECONDS)
    within_limit(len(entries) * step)
    stages = labels.to_stages(entries, hints.codes)
    numbered = zip(numbers or range(len(stages)), stages, strict=True)
    hypnogram = to_grid([Span(n * step, (n + 1) * step, stage) for n, stage in numbered])
    if step != EPOCH_SECONDS:
        hypnogram = noted(hypnogram, f"Each entry is read as {step:g} s.")
    return replace(hypnogram, onset=None)


def from_events(
    events: Sequence[Event], hints: Hints, zero: datetime | None = None, only_stages: bool = False
) -> Hypnogram:
    """A hypnogram from events timed from the recording's start, whose clock time is `zero`.

    Events that are not stages are passed over, unless the caller knows there are `only_stages`.
    """
    if any(event.duration < 0 for event in events):
        raise InputError("an event ends before it starts.")
    events = sorted(events)
    for event in events:
        within_limit(event.onset + event.duration)
        within_limit(event.onset)
    if only_stages:
        scoring = [event for event in events if not labels.marks_lights(event.label)]
    else:
        scoring = _stage_events(events, hints.codes)
    if all(labels.means_no_stage(event.label) for event in scoring):
        raise labels.NoStagesError("it holds no sleep stages.")

    stages = labels.to_stages([event.label for event in scoring], hints.codes)
    stops = _stops(scoring, hints.epoch_seconds)
    spans = list(map(Span, (event.onset for event in scoring), stops, stages))
    _refuse_unknown_stages(events, spans)
    if not any(event.duration for event in scoring):
        _refuse_unknown_changes(events, spans)
    hypnogram = to_grid(spans)

    onset = hypnogram.onset or 0.0
    off, on = (
        [event.onset - onset for event in events if marker.fullmatch(labels.folded(event.label))]
        for marker in (labels.LIGHTS_OFF, labels.LIGHTS_ON)
    )
    # Lights go on for a visit to the bathroom too, so only a last marker ends the night.
    return replace(
        hypnogram,
        start=zero and zero + timedelta(seconds=onset),
        lights_off=off[0] if off else None,
        lights_on=on[-1] if on and on[-1] > max(off, default=0) else None,
    )


def noted(hypnogram: Hypnogram, *warnings: str) -> Hypnogram:
    return replace(hypnogram, warnings=(*hypnogram.warnings, *warnings))


def _stage_events(events: Sequence[Event], codes: Codes | None) -> list[Event]:
    if codes and all(labels.named_stage(event.label) is None for event in events):
        return [event for event in events if labels.integer(event.label) is not None]
    return [
        event
        for event in events
        if labels.named_stage(event.label) is not None
        or (labels.is_stage(event.label) and _lasts_whole_epochs(event))
    ]


def _lasts_whole_epochs(event: Event) -> bool:
    return event.duration > 0 and event.duration % EPOCH_SECONDS == 0


def _stops(scoring: Sequence[Event], epoch_seconds: float | None) -> list[float]:
    """Where each event ends.

    Without durations, a file has either a row an epoch, and then stages repeat and a missing row
    is a gap, or a row a change of stage, which holds until the next.
    """
    steps = Counter(
        round(after.onset - before.onset, 3)
        for before, after in pairwise(scoring)
        if before.label == after.label and after.onset > before.onset
    )
    if all(event.duration for event in scoring):
        return [event.onset + event.duration for event in scoring]
    step = epoch_seconds
    if step is None and steps and steps.total() >= len(scoring) / 4:
        step = steps.most_common(1)[0][0]
        if not 1 < step <= LONGEST_EPOCH:
            raise InputError(f"its epochs lie {step:g} apart; times must be in seconds.")
    following = [*(event.onset for event in scoring[1:]), None]

    def stop(event: Event, next_onset: float | None) -> float:
        if event.duration or next_onset is None:
            return event.onset + (event.duration or step or EPOCH_SECONDS)
        return next_onset if step is None else min(next_onset, event.onset + step)

    return list(map(stop, scoring, following))


def _refuse_unknown_stages(events: Sequence[Event], spans: Sequence[Span]) -> None:
    """An event that carries on where the stages break off is a stage under a name we lack."""
    starts, stops = {round(span.start) for span in spans}, {round(span.stop) for span in spans}
    breaks, resumptions = stops - starts, starts - stops
    for event in _unknown(events):
        adjoins = round(event.onset) in breaks or round(event.onset + event.duration) in resumptions
        called_a_stage = labels.folded(event.label).startswith("sleepstage")
        if called_a_stage or (adjoins and _lasts_whole_epochs(event)):
            raise labels.not_a_stage(event.label, f"the epoch at {event.onset:g} s")


def _refuse_unknown_changes(events: Sequence[Event], spans: Sequence[Span]) -> None:
    """So is one that recurs, always where an epoch begins and never together with a stage."""
    starts = {span.start for span in spans}
    onsets = defaultdict(list)
    for event in _unknown(events):
        onsets[event.label].append(event.onset)
    for label, times in onsets.items():
        on_grid = all((time - spans[0].start) % EPOCH_SECONDS == 0 for time in times)
        if len(times) > 1 and on_grid and starts.isdisjoint(times):
            raise labels.not_a_stage(label, f"the epoch at {times[0]:g} s")


def _unknown(events: Sequence[Event]) -> list[Event]:
    return [e for e in events if not (labels.is_stage(e.label) or labels.marks_lights(e.label))]
