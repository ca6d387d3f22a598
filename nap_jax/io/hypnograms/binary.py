"""Hypnograms that another library parses: EDF+ annotations, WFDB notes and HDF5."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from pathlib import Path
from typing import Any

from nap_jax.core.codes import CODES
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram, undated, unless_blanked
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.edf_header import is_annotations_only
from nap_jax.io.hypnograms import labels
from nap_jax.io.hypnograms.events import Event, Hints, from_events, from_list
from nap_jax.io.hypnograms.grid import within_limit


def read_edf_annotations(path: Path, hints: Hints) -> Hypnogram:
    """The stages among the annotations of an EDF+ or BDF+ file, with or without signals."""
    import edfio

    with path.open("rb") as file:
        read: Any = edfio.read_bdf if file.read(1) == b"\xff" else edfio.read_edf
    # In a folder, a recording that will not parse is passed over; a hypnogram is a failure.
    refusal = InputError if is_annotations_only(path) else labels.NoStagesError
    with (
        _parsing("EDF+", refusal),
        warnings.catch_warnings(record=True, action="always") as remarks,
    ):
        edf = read(path)
        events = [Event(at, length or 0, text.strip()) for at, length, text in edf.annotations]
        cut_short = any("truncated" in str(remark.message) for remark in remarks)
        zero = _edf_start(edf)
    if cut_short and not edf.signals:
        raise InputError("it ends in the middle of its annotations; copy it again.")
    return from_events(events, hints, zero)


def read_wfdb_notes(path: Path) -> Hypnogram:
    """PhysioNet 2018's `.arousal` file, in which each stage holds until the next."""
    beside = path.absolute().with_suffix(".hea")
    with _parsing("WFDB"):
        import wfdb

        if not beside.is_file():
            raise InputError("the .hea file that gives its rate and length must lie beside it.")
        header, notes = wfdb.read_header(beside), wfdb.read_annotations(path.absolute())
        marks = [
            (float(sample / header.fs), label)
            for sample, note in zip(notes.sample, notes.aux_note, strict=True)
            if labels.named_stage(label := note.strip("\0 ")) is not None
        ]
        marks.append((header.n_frames / header.fs, ""))
    events = [Event(at, until - at, label) for (at, label), (until, _) in pairwise(marks)]
    return from_events(events, Hints())


def read_hdf5(path: Path) -> Hypnogram:
    """The `hypnogram` of a Dreem Open Datasets recording."""
    with _parsing("HDF5"):
        import h5py

        with h5py.File(path, "r") as file:
            if "hypnogram" not in file:
                raise labels.NoStagesError("it holds no sleep stages.")
            within_limit(file["hypnogram"].size * EPOCH_SECONDS)
            entries = [f"{code:g}" for code in file["hypnogram"][()]]
    return replace(from_list(entries, Hints(codes=CODES["aasm"])), onset=0.0)


def _edf_start(edf: Any) -> datetime | None:
    """As much of the start as the header gives: a date may be anonymised or unreadable."""
    start = None
    with suppress(ValueError):
        start = undated(edf.starttime)
        start = datetime.combine(edf.startdate, edf.starttime)
    return unless_blanked(start)


@contextmanager
def _parsing(kind: str, refusal: type[InputError] = InputError) -> Iterator[None]:
    """Refuse whatever a library raises. Its text is withheld: it may quote the patient field."""
    try:
        yield
    except InputError:
        raise
    except ImportError as error:
        raise InputError(
            f"reading {kind} needs {error.name}, so run pip install '.[formats]' in your clone."
        ) from error
    except Exception as error:
        raise refusal(f"it is not a valid {kind} file; export it again.") from error
