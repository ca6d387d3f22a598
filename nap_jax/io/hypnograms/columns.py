"""Which column of a table holds the stages, and which their times: by title, else by content."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from nap_jax.core.errors import InputError
from nap_jax.io.hypnograms import labels, times
from nap_jax.io.hypnograms.cells import Row

_TITLES = {
    "start": r"(recording)?onset|(start|begin|clock|elapsed)(time)?|time(stamp)?|datetime|"
    r"(heurede)?debut|heure|(start|anfangs|uhr)?zeit",
    "stop": r"(stop|end)(time)?|(heurede)?fin|ende|endzeit",
    "duration": r"dur(ation|ee)?|dauer|length",
    "date": r"date|datum",
    "epoch": r"epo(ch|che|que)(number|no|nr|index)?",
    "event": r"events?(name|type)?|annotations?|description|trialtype|class|value|evenement|"
    r"ereignis",
    "stage": r"\w{0,12}(stag(e|ing)|stade|stadium|hypno|label|score)\w{0,12}",
}
_UNIT = re.compile(r"[\[(](.{0,20}?)[\])]$|[_ ](s|secs?|seconds|ms|min|minutes|h|hours)$", re.I)
_SECONDS_IN = {"ms": 0.001, "min": 60, "minutes": 60, "h": 3600, "hours": 3600}
_HUMAN = re.compile(r"hum|expert|manual|consensus")
HEADER_WITHIN = 200


@dataclass(frozen=True)
class Table:
    """The rows below the header, and what the columns are called."""

    titles: tuple[str, ...]
    rows: list[Row]

    def titled(self, role: str) -> list[int]:
        return [column for column, title in enumerate(self.titles) if _role(title) == role]

    def title(self, column: int) -> str:
        return Row(0, self.titles).cell(column) or f"column {column + 1}"

    def unit(self, column: int | None) -> float:
        """Seconds in the unit that a column's title states."""
        match = _UNIT.search(Row(0, self.titles).cell(column))
        return _SECONDS_IN.get((match[1] or match[2] or "").lower(), 1) if match else 1

    def mostly(self, column: int, parse: Callable[[str], object]) -> bool:
        """Whether most of a column's cells parse. A row of one cell is no part of a wider table."""
        cells = [row.cell(column) for row in self.rows if len(row.cells) >= min(self.width, 2)]
        return 2 * sum(parse(cell) is not None for cell in cells) > sum(map(bool, cells))

    def numbers(self, column: int) -> list[float]:
        return [n for row in self.rows if (n := times.number(row.cell(column))) is not None]

    @cached_property
    def width(self) -> int:
        return _usual_width(self.rows)


@dataclass(frozen=True)
class Columns:
    """The position of each kind of column, or None where the table has none."""

    label: int
    only_stages: bool
    """False if other events may stand among the stages."""
    onset: int | None
    clock: int | None
    date: int | None
    duration: int | None
    stop: int | None
    epoch: int | None
    warnings: tuple[str, ...]


def find_table(rows: Sequence[Row]) -> Table:
    """Skip any preamble: the header is the row that names most kinds of column."""
    width = _usual_width(rows)
    headers = []
    for index, row in enumerate(rows[:HEADER_WITHIN]):
        roles = {_role(cell) for cell in row.cells if not _is_value(cell)} - {None}
        # Stages title the columns of probabilities, but no number titles anything.
        forbidden = _is_time if len(roles) > 1 else _is_value
        if roles and len(row.cells) >= min(width, 2) and not any(map(forbidden, row.cells)):
            headers.append((len(roles), index))
    if not headers:
        return Table((), list(rows))
    _, index = max(headers)
    # Exports that are pasted together repeat their header.
    header = rows[index].cells
    return Table(header, [row for row in rows[index + 1 :] if row.cells != header])


def find_columns(table: Table, wanted: str | None) -> Columns:
    label, warnings = _label_column(table, wanted)
    untitled = [c for c in range(table.width) if c != label and _role(table.title(c)) is None]
    starts, epochs = table.titled("start"), table.titled("epoch")
    durations, stops = table.titled("duration"), table.titled("stop")
    clocks = [c for c in starts or untitled if table.mostly(c, times.clock)]
    onsets = [c for c in starts if table.mostly(c, times.number)]
    if starts and not clocks and not onsets:
        example = table.rows[len(table.rows) // 2]
        raise InputError(
            f"line {example.line} has the time {example.cell(starts[0])[:40]!r}, which is neither "
            "seconds nor hh:mm:ss."
        )

    if not starts:
        numeric = [c for c in untitled if table.mostly(c, times.number)]
        rising = [c for c in numeric if _mostly_rises(table.numbers(c))]
        counters = [c for c in rising if _counts(table.numbers(c))]
        onsets, epochs = [c for c in rising if c not in counters], epochs + counters
        if not table.titles:
            after = [c for c in numeric + clocks if c > min(clocks[:1] + onsets[:1], default=c)]
            if after and (after[0] in clocks or (onsets and _ends(table, onsets[0], after[0]))):
                stops = after
            else:
                durations = after
            if numeric and not (clocks or onsets or epochs):
                raise InputError("its columns are unclear; title them, as in 'onset' and 'stage'.")

    def first(columns: list[int]) -> int | None:
        return columns[0] if columns else None

    # Without a header, only a table with durations can tell stages from other events.
    mixed = label in table.titled("event") or (not table.titles and bool(durations or stops))
    return Columns(
        label=label,
        only_stages=not mixed,
        onset=first(onsets),
        clock=first(clocks),
        date=first(table.titled("date")),
        duration=first(durations),
        stop=first(stops),
        epoch=first(epochs),
        warnings=warnings,
    )


def _label_column(table: Table, wanted: str | None) -> tuple[int, tuple[str, ...]]:
    columns = range(max(table.width, len(table.titles)))
    if wanted is not None:
        for column in columns:
            if labels.folded(table.title(column)) == labels.folded(wanted):
                return column, ()
        raise InputError(f"it has no column {wanted!r}, only {_listed(table, columns)}.")

    def named(among: Sequence[int]) -> list[int]:
        return [
            column
            for column in sorted(among)
            if any(labels.named_stage(row.cell(column)) is not None for row in table.rows)
        ]

    titled = table.titled("stage") + table.titled("event")
    coded = [c for c in titled if table.mostly(c, labels.integer)]
    if not table.titles and table.width and table.mostly(table.width - 1, labels.integer):
        coded = [table.width - 1]
    # RemLogic repeats the stage beside every other event, so its event column is the true one.
    found = named(table.titled("event")) or named(titled) or named(columns) or coded
    if not found:
        raise labels.NoStagesError("it holds no sleep stages.")
    if len({tuple(row.cell(column) for row in table.rows) for column in found}) == 1:
        return found[0], ()
    human = [c for c in found if _HUMAN.search(labels.folded(table.title(c)))]
    if len(human) == 1:
        return human[0], (f"Of its stage columns, {table.title(human[0])!r} is read.",)
    raise InputError(f"it has stages in {_listed(table, found)}; choose one with --column.")


def _listed(table: Table, columns: Sequence[int]) -> str:
    return ", ".join(repr(table.title(column)[:40]) for column in columns[:12])


def _role(title: str) -> str | None:
    name = labels.folded(_UNIT.sub("", title))
    return next((role for role, pattern in _TITLES.items() if re.fullmatch(pattern, name)), None)


def _is_value(cell: str) -> bool:
    return labels.named_stage(cell) is not None or _is_time(cell)


def _is_time(cell: str) -> bool:
    return times.number(cell) is not None or times.clock(cell) is not None


def _usual_width(rows: Sequence[Row]) -> int:
    widths = sorted(len(row.cells) for row in rows if any(map(_is_value, row.cells)))
    return widths[len(widths) * 3 // 4] if widths else 0


def _mostly_rises(values: Sequence[float]) -> bool:
    return 4 * sum(after > before for before, after in pairwise(values)) >= 3 * (len(values) - 1)


def _counts(values: Sequence[float]) -> bool:
    return 2 * sum(after == before + 1 for before, after in pairwise(values)) >= len(values)


def _ends(table: Table, onset: int, other: int) -> bool:
    """Whether the column after the onsets holds ends rather than durations."""
    pairs = list(zip(table.numbers(onset), table.numbers(other), strict=False))
    onsets = {start for start, _ in pairs}
    as_ends = sum(value in onsets for _, value in pairs)
    as_durations = sum(start + value in onsets for start, value in pairs)
    return all(value >= start for start, value in pairs) and as_ends >= as_durations
