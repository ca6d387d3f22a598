"""Tables for spreadsheets, in which a user's text stays text."""

import csv
import io
from collections.abc import Mapping, Sequence
from pathlib import Path

from nap_jax.io.atomic import write_text

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write a CSV whose columns are the first row's keys. None is an empty cell."""
    text = io.StringIO()
    csv.writer(text).writerows([rows[0].keys(), *(map(_as_text, row.values()) for row in rows)])
    write_text(path, text.getvalue())


def _as_text(cell: object) -> object:
    is_formula = isinstance(cell, str) and cell.startswith(_FORMULA_STARTS)
    return f"'{cell}" if is_formula else cell
