"""Putting stretches of any length onto the grid of 30 s epochs.

The rule: an epoch takes the stage that fills most of it, and a tie goes to the one that comes
first in it. Time that the file says nothing about counts as unscored.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Int

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import SECONDS_PER_DAY, Hypnogram, nearest_epoch
from nap_jax.core.stages import EPOCH_SECONDS, N_STAGES, UNSCORED
from nap_jax.io.leads import MAX_DAYS

MAX_SECONDS = MAX_DAYS * SECONDS_PER_DAY
_SILENT = UNSCORED - 1
"""A second that no span covers."""


class Span(NamedTuple):
    """A stretch in one stage, in seconds."""

    start: float
    stop: float
    stage: int


def within_limit(seconds: float) -> float:
    if not abs(seconds) <= MAX_SECONDS:
        raise InputError(f"it reaches {seconds:g} s, past the limit of {MAX_DAYS} days.")
    return seconds


def to_grid(spans: Sequence[Span]) -> Hypnogram:
    """The hypnogram of the spans; its `onset` is where the grid starts on their time axis."""
    spans = sorted(spans)
    start, stop = within_limit(spans[0].start), within_limit(max(span.stop for span in spans))
    anchor = _anchor(spans)
    onset = anchor - nearest_epoch(anchor - start) * EPOCH_SECONDS
    n_epochs = -nearest_epoch(onset - stop)
    if n_epochs < 1:
        raise InputError(f"it scores only {stop - start:g} s, less than one epoch.")

    seconds = _by_second(spans, onset, n_epochs * EPOCH_SECONDS).reshape(n_epochs, EPOCH_SECONDS)
    silent = int((seconds == _SILENT).all(axis=1).sum())
    seconds = np.maximum(seconds, UNSCORED)
    mixed = int((seconds != seconds[:, :1]).any(axis=1).sum())
    left_over = round(max(onset - start, 0) + max(stop - onset - seconds.size, 0))
    notes = {
        f"{silent} epochs are missing from the file and count as unscored.": silent,
        f"{mixed} epochs of 30 s hold several stages and take the one that fills most.": mixed,
        f"{left_over} s at the ends fill less than half an epoch and are left out.": left_over,
    }
    warnings = tuple(note for note, count in notes.items() if count)
    return Hypnogram(_majority(seconds), onset=onset, warnings=warnings)


def _anchor(spans: Sequence[Span]) -> float:
    """A time on the scorer's own grid."""
    starts = np.array([span.start for span in spans if span.stage != UNSCORED] or [spans[0].start])
    # Programs that score on the clock's :00 and :30 begin with a short epoch.
    if len(starts) > 2 and not (np.round(starts[1:] - starts[1]) % EPOCH_SECONDS).any():
        return float(starts[1])
    return float(starts[0])


def _by_second(spans: Sequence[Span], onset: float, length: int) -> Int[np.ndarray, " second"]:
    seconds = np.full(length, _SILENT, np.int8)
    # Scored spans go on top: an artefact that is marked during N2 leaves it N2.
    for scored in (False, True):
        reached, current = 0, UNSCORED
        for span in (span for span in spans if (span.stage != UNSCORED) == scored):
            first, stop = (max(round(time - onset), 0) for time in (span.start, span.stop))
            # One second of overlap is rounding.
            if span.stage != current and min(reached, stop) - first > 1:
                raise InputError(
                    f"it gives two different stages {span.start - spans[0].start:g} s into the "
                    "scoring; keep one scorer and one night in a file."
                )
            seconds[max(first, reached) : stop] = span.stage
            if stop > reached:
                reached, current = stop, span.stage
    return seconds


def _majority(seconds: Int[np.ndarray, "epoch second"]) -> Int[np.ndarray, " epoch"]:
    matches = seconds[..., None] == np.arange(UNSCORED, N_STAGES)
    # The first appearance counts for less than one second, so it only breaks ties.
    votes = matches.sum(axis=1) - matches.argmax(axis=1) / EPOCH_SECONDS
    return votes.argmax(axis=1) + UNSCORED
