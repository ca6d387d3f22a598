"""Hypnograms in text: lists of labels, spreadsheets, and the exports of scoring programs."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import datetime, time, timedelta

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import SECONDS_PER_DAY, Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, STAGES
from nap_jax.io.hypnograms import labels, times
from nap_jax.io.hypnograms.cells import Row, split_rows
from nap_jax.io.hypnograms.columns import Columns, Table, find_columns, find_table
from nap_jax.io.hypnograms.events import Event, Hints, from_events, from_list, noted
from nap_jax.io.hypnograms.grid import within_limit

PROBABILITY_TITLES = tuple(f"p_{stage}" for stage in STAGES)
MAX_COLUMNS = 200
_THOUSANDS = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")


def read_table(text: str, hints: Hints) -> Hypnogram:
    rows = split_rows(text)
    if any(len(row.cells) > MAX_COLUMNS for row in rows):
        raise labels.NoStagesError(f"it has over {MAX_COLUMNS} columns; put each epoch on a row.")
    table = find_table(rows)
    columns = find_columns(table, hints.column)
    if columns.onset is None and columns.clock is None:
        hypnogram = _read_list(table, columns, hints)
    else:
        hypnogram = _read_timed(table, columns, hints)
    return noted(hypnogram, *columns.warnings)


def _read_list(table: Table, columns: Columns, hints: Hints) -> Hypnogram:
    """Rows without times: an epoch a row."""

    has_stage = _stage_test(table, columns)

    def is_epoch(row: Row) -> bool:
        if columns.epoch is not None:
            return has_stage(row) or times.number(row.cell(columns.epoch)) is not None
        return len(row.cells) > columns.label and labels.is_stage(row.cell(columns.label))

    found = [index for index, row in enumerate(table.rows) if is_epoch(row)]
    if not found:
        raise labels.NoStagesError("it holds no sleep stages.")
    rows = table.rows[found[0] : found[-1] + 1]
    _require_stages(rows, columns.label)
    # Here a row's place is its time, so the user must hear of every row that is passed over.
    skipped = table.rows[: found[0]] + table.rows[found[-1] + 1 :]
    warnings = [f"Line {row.line} ({row.cells[0][:40]!r}) is not an epoch." for row in skipped[:5]]
    numbers = []
    if columns.epoch is not None:
        numbers = [_number(table, row, columns.epoch) for row in rows]
        if min(numbers) > 1:
            warnings.append(f"Its epochs are numbered from {min(numbers):g}, not from the start.")
    elif blank := rows[-1].line - rows[0].line + 1 - len(rows):
        warnings.append(f"{blank} blank lines are skipped; write ? for an unscored epoch.")
    return noted(from_list([row.cell(columns.label) for row in rows], hints, numbers), *warnings)


def _read_timed(table: Table, columns: Columns, hints: Hints) -> Hypnogram:
    """Rows with onsets or clock times. Onsets are the finer, so they place the rows if both are."""
    by_onset = columns.onset is not None
    timing, parse = (columns.onset, times.number) if by_onset else (columns.clock, times.clock)
    # Units, totals and `Key: value` lines have no time; a stage without one is a fault.
    has_stage = _stage_test(table, columns)
    rows = [
        row
        for row in table.rows
        if parse(row.cell(timing)) is not None or (has_stage(row) and len(row.cells) > 1)
    ]
    if not rows:
        raise labels.NoStagesError("it holds no sleep stages.")
    if columns.only_stages:
        _require_stages(rows, columns.label, lights=True)
    durations = [_duration(table, row, columns) for row in rows]

    if by_onset:
        _refuse_thousands(rows, timing)
        onsets = [_number(table, row, timing) for row in rows]
        zero = _clock_at_zero(rows[0], within_limit(onsets[0]), columns)
    else:
        moments = times.moments([_clock(row, columns) for row in rows], durations)
        onsets = [(moment - moments[0]).total_seconds() for moment in moments]
        zero = moments[0]
    events = list(map(Event, onsets, durations, (row.cell(columns.label) for row in rows)))
    hypnogram = from_events(events, hints, zero, columns.only_stages)

    if by_onset:
        return _with_probabilities(hypnogram, table, rows, onsets)
    if _clock(rows[0], columns) == ("", 0):
        elapsed = "Its times begin at 00:00:00, so they are read as time since the recording began."
        return noted(replace(hypnogram, start=None), elapsed)
    return replace(hypnogram, onset=None)


def _stage_test(table: Table, columns: Columns) -> Callable[[Row], bool]:
    """Whether a row states a stage: by name, or by number in a column of numbers."""
    coded = table.mostly(columns.label, labels.integer)
    parse = labels.integer if coded else labels.named_stage
    return lambda row: parse(row.cell(columns.label)) is not None


def _refuse_thousands(rows: Sequence[Row], column: int | None) -> None:
    """`1,020` is a decimal, unless `1,050` follows it."""
    marked = [row for row in rows if _THOUSANDS.fullmatch(row.cell(column))]
    steps = np.diff(sorted({int(re.sub("[.,]", "", row.cell(column))) for row in marked}))
    if len(steps) and steps.min() < 1000 and not (steps % EPOCH_SECONDS).any():
        line, text = marked[0].line, marked[0].cell(column)
        raise InputError(f"line {line} has {text!r}; save it without thousands separators.")


def _require_stages(rows: Sequence[Row], column: int, lights: bool = False) -> None:
    for row in rows:
        label = row.cell(column)
        if not (labels.is_stage(label) or (lights and labels.marks_lights(label))):
            raise labels.not_a_stage(label, f"line {row.line}")


def _number(table: Table, row: Row, column: int | None) -> float:
    value = times.number(row.cell(column))
    if value is None:
        raise InputError(f"line {row.line} has {row.cell(column)[:40]!r} where a number belongs.")
    return value * table.unit(column)


def _clock(row: Row, columns: Columns) -> times.Clock:
    text = row.cell(columns.clock)
    clock = times.clock(text)
    if clock is None:
        raise InputError(f"line {row.line} has {text[:40]!r} where a time (hh:mm:ss) belongs.")
    return clock[0] or row.cell(columns.date), clock[1]


def _clock_at_zero(row: Row, onset: float, columns: Columns) -> datetime | None:
    """When the recording began, from a row that has both an onset and a clock time."""
    if times.clock(row.cell(columns.clock)) is None:
        return None
    zero = times.moments([_clock(row, columns)], [0])[0] - timedelta(seconds=onset)
    # Otherwise the "clock" only repeats the onsets.
    return zero if zero.time() != time() else None


def _duration(table: Table, row: Row, columns: Columns) -> float:
    """In seconds; 0 if the row does not say."""
    length, stop = row.cell(columns.duration), row.cell(columns.stop)
    if (as_clock := times.clock(length)) is not None:
        return as_clock[1]
    if not labels.means_no_stage(length):
        return _number(table, row, columns.duration)
    if labels.means_no_stage(stop):
        return 0
    if columns.clock is not None and (as_clock := times.clock(stop)) is not None:
        return (as_clock[1] - _clock(row, columns)[1]) % SECONDS_PER_DAY
    if stop.startswith("+"):  # Luna's way to give a duration in place of the end
        return _number(table, row, columns.stop)
    return _number(table, row, columns.stop) - _number(table, row, columns.onset)


def _with_probabilities(
    hypnogram: Hypnogram, table: Table, rows: Sequence[Row], onsets: Sequence[float]
) -> Hypnogram:
    """Keep the probabilities of our own CSV, as long as it still has a row for each epoch."""
    in_step = len(rows) == len(hypnogram) and np.allclose(np.diff(onsets), EPOCH_SECONDS)
    if not (in_step and set(PROBABILITY_TITLES) <= set(table.titles)):
        return hypnogram
    positions = [table.titles.index(title) for title in PROBABILITY_TITLES]
    values = np.array([[times.number(row.cell(c)) for c in positions] for row in rows], float)
    return hypnogram if np.isnan(values).all() else replace(hypnogram, probabilities=values)
