"""Reading a hypnogram in whatever layout it comes."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from nap_jax.core.codes import codes_named
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.hypnograms import binary, markup
from nap_jax.io.hypnograms.events import LONGEST_EPOCH, Hints
from nap_jax.io.hypnograms.labels import NoStagesError
from nap_jax.io.hypnograms.tables import read_table
from nap_jax.io.text import read_text

RESULT_TAG = ".hypnogram"
"""What `nap stage` puts between a result's name and the suffix of each hypnogram format."""
MAX_TEXT_MEGABYTES = 20

_EDF = (".edf", ".bdf", ".rec")
_HDF5 = (".h5", ".hdf5")
_TEXT = (".csv", ".tsv", ".txt", ".xml", ".json", ".ids", ".eannot", ".annot")
HYPNOGRAM_SUFFIXES = (*_TEXT, *_EDF, *_HDF5, ".arousal")
"""What is looked for in a folder. A file with any other suffix is tried as text."""


def read_hypnogram(
    path: str | os.PathLike[str],
    *,
    codes: str | None = None,
    column: str | None = None,
    epoch_seconds: float | None = None,
) -> Hypnogram:
    """Read a scoring onto the grid of 30 s epochs.

    Args:
        path: A table or list in text, XML, JSON, EDF+ annotations, HDF5 or WFDB notes.
        codes: The convention, such as `aasm` or `nsrr`, if the stages are bare integers.
        column: The title of the column to read, if a table has several with stages.
        epoch_seconds: How long an entry lasts, if the file does not say and it is not 30 s.

    Raises:
        InputError: If the file cannot be read without guessing.
    """
    path = Path(path)
    try:
        if epoch_seconds is not None and not 1 <= epoch_seconds <= LONGEST_EPOCH:
            raise InputError(f"an epoch lasts 1 to {LONGEST_EPOCH} s, not {epoch_seconds:g}.")
        return _read(path, Hints(codes_named(codes), column, epoch_seconds))
    except InputError as error:
        raise type(error)(f"{path}: {error}") from error
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from error


def _read(path: Path, hints: Hints) -> Hypnogram:
    suffix = path.suffix.lower()
    if not path.is_file():
        raise InputError("it is not a file." if path.exists() else "there is no such file.")
    if suffix in _EDF:
        return binary.read_edf_annotations(path, hints)
    if suffix in _HDF5:
        return binary.read_hdf5(path)
    if suffix == ".arousal":
        return binary.read_wfdb_notes(path)

    text = _decode(path)
    if suffix == ".xml" or text.lstrip().startswith("<"):
        return markup.read_xml(text)
    if suffix == ".json":
        return markup.read_json(text, hints)
    return _with_result_clock(read_table(text, hints), path)


def _decode(path: Path) -> str:
    if path.stat().st_size > MAX_TEXT_MEGABYTES * 1e6:
        raise NoStagesError(f"it is larger than the {MAX_TEXT_MEGABYTES} MB limit for a hypnogram.")
    text = read_text(path)
    if "\0" in text:
        raise NoStagesError("it is not a text file; from a spreadsheet, save it as CSV.")
    return text


def _with_result_clock(hypnogram: Hypnogram, path: Path) -> Hypnogram:
    """Our own tables count seconds; the JSON beside them has the recording's clock time."""
    if path.stem.endswith(RESULT_TAG) and hypnogram.start is None:
        beside = path.with_name(path.stem.removesuffix(RESULT_TAG) + ".json")
        with suppress(OSError, ValueError, LookupError, TypeError, OverflowError):
            start = datetime.fromisoformat(json.loads(beside.read_bytes())["start"])
            onset = hypnogram.onset or 0.0
            return replace(hypnogram, start=start + timedelta(seconds=onset), onset=onset)
    return hypnogram
