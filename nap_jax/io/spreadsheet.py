"""Tables from spreadsheets; and for them, in which a user's text stays text."""

import csv
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.atomic import write_text
from nap_jax.io.text import read_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_DELIMITERS = ",;\t|"
_HEADER_LINES = 50


@dataclass(frozen=True)
class Sheet:
    """A table's cells under their titles, whose case does not matter."""

    path: Path
    delimiter: str
    titles: Sequence[str]
    lines: Sequence[int]
    rows: Sequence[Sequence[str]]

    def __contains__(self, title: str) -> bool:
        return title.casefold() in map(str.casefold, self.titles)

    def column(self, title: str) -> list[str]:
        found = [at for at, own in enumerate(self.titles) if own.casefold() == title.casefold()]
        if len(found) != 1:
            raise InputError(f"{self.path}: it needs one column titled {title}, not {len(found)}.")
        return [row[found[0]] if found[0] < len(row) else "" for row in self.rows]

    def filled(self, title: str) -> list[str]:
        """A column in which no cell may be empty."""
        cells = self.column(title)
        if "" in cells:
            raise InputError(f"{self.path}: line {self.lines[cells.index('')]} has no {title}.")
        return cells


def read_sheet(path: Path, title: str) -> Sheet:
    """The table whose header has this lower-case title. Notes above it and blank rows are left."""
    try:
        lines = read_text(path).splitlines(keepends=True)
        for above, line in enumerate(lines[:_HEADER_LINES]):
            for delimiter in _DELIMITERS:
                _, titles = next(_rows([line], delimiter))
                if len(titles) > 1 and title in map(str.casefold, titles):
                    return _below_header(path, lines, above, delimiter)
    except (OSError, csv.Error) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise InputError(f"{path}: it cannot be read ({cause}).") from error
    raise InputError(f"{path}: it is not a CSV table with a column titled {title}.")


def _below_header(path: Path, lines: Sequence[str], above: int, delimiter: str) -> Sheet:
    (_, titles), *rest = _rows(lines[above:], delimiter)
    rows = {above + line: row for line, row in rest if any(row) and row != titles}
    if not rows:
        raise InputError(f"{path}: it has no rows below its titles.")
    for line, row in rows.items():
        if any(row[len(titles) :]):
            raise InputError(f"{path}: line {line} has more cells than there are titles.")
    return Sheet(path, delimiter, titles, list(rows), list(rows.values()))


def _rows(lines: Sequence[str], delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row after the number of its last line: a quoted note may span several."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    return ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write a CSV whose columns are the first row's keys. None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([rows[0].keys(), *(map(_as_text, row.values()) for row in rows)])
    write_text(path, text.getvalue())


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
