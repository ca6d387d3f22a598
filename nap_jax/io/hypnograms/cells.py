"""Splitting the text of a table into rows of cells, whatever separates them."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from nap_jax.core.errors import InputError
from nap_jax.io.hypnograms import labels

DELIMITERS = "\t;|,"
"""In order of preference: a comma may also be a decimal mark."""
SAMPLE_LINES = 200


class Row(NamedTuple):
    line: int
    cells: tuple[str, ...]

    def cell(self, column: int | None) -> str:
        """The text in a column; empty if the row is too short or there is no such column."""
        return self.cells[column] if column is not None and column < len(self.cells) else ""


def split_rows(text: str) -> list[Row]:
    """The rows that hold anything, without the empty cells at their ends."""
    lines = text.splitlines()
    sample = lines[:SAMPLE_LINES] + lines[SAMPLE_LINES:][-SAMPLE_LINES:]
    fit = {delimiter: _fit(sample, delimiter) for delimiter in DELIMITERS + " "}
    best = max(DELIMITERS, key=fit.__getitem__)
    # Labels and titles have spaces in them, so spaces separate cells only when nothing else does.
    rows = _split(lines, " " if fit[" "] > 2 * fit[best] else best)
    if len(rows) == 1 and all(map(labels.is_stage, rows[0].cells)) and len(rows[0].cells) > 3:
        return [Row(rows[0].line, (cell,)) for cell in rows[0].cells]
    return rows


def _fit(lines: Sequence[str], delimiter: str) -> int:
    """How many rows show a stage, or a number that could be one, when split this way."""
    return sum(
        any(labels.named_stage(c) is not None or labels.integer(c) is not None for c in row.cells)
        for row in _split(lines, delimiter)
    )


def _split(lines: Sequence[str], delimiter: str) -> list[Row]:
    rows = []
    # Line by line, so that a stray quotation mark cannot swallow the rest of the night.
    for number, line in enumerate(lines, start=1):
        try:
            (split,) = csv.reader([line], delimiter=delimiter, skipinitialspace=True)
        except csv.Error as error:
            raise InputError(f"line {number} is not a row of a table ({error}).") from error
        cells = [cell.strip() for cell in split]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            rows.append(Row(number, tuple(cells)))
    return rows
