"""Cohorts: which hypnogram and subject go with each recording. A layout is one function."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.folders import files_under
from nap_jax.io.spreadsheet import Sheet, read_sheet


@dataclass(frozen=True)
class ScoredRecording:
    recording: Path
    hypnogram: Path
    subject: str
    codes: str | None = None
    """The convention, if the hypnogram's stages are bare integers."""
    wake_margin: int | None = None
    """How many epochs of wake count on each side of sleep; None for all."""


def from_manifest(sheet: Sheet, codes: str | None = None) -> list[ScoredRecording]:
    """The rows of a table of `recording`, `hypnogram` and `subject`. Paths start at its folder."""
    recordings, hypnograms = _files(sheet, "recording"), _files(sheet, "hypnogram")
    # `s1` and `S1` as two people would put one person on both sides of a split.
    subjects = [subject.casefold() for subject in sheet.filled("subject")]
    first_line: dict[Path, int] = {}
    for line, recording in zip(sheet.lines, recordings, strict=True):
        if (first := first_line.setdefault(recording.resolve(), line)) != line:
            raise InputError(f"{sheet.path}: lines {first} and {line} name the same recording.")
    rows = zip(recordings, hypnograms, subjects, strict=True)
    return [ScoredRecording(*row, codes) for row in rows]


def sleep_edf(folder: Path) -> Iterator[ScoredRecording]:
    """`SC4001E0-PSG.edf` with `SC4001EC-Hypnogram.edf`, and the benchmarks' 30 minutes of wake."""
    for path, name in _named(folder, r"((S[CT][47]\d\d)\d)\w\w-PSG"):
        hypnogram = _beside(path, f"{name[1]}??-Hypnogram.edf")
        yield ScoredRecording(path, hypnogram, subject=name[2], wake_margin=60)


def dreams(folder: Path) -> Iterator[ScoredRecording]:
    """`subject1.edf` or `patient1.edf` with `HypnogramAASM_subject1.txt`."""
    # Recordings with such plain names are DREAMS only beside its hypnograms.
    for path, name in _named(folder, r"(subject|patient)\d+"):
        if any(path.parent.glob("HypnogramAASM_*.txt")):
            hypnogram = _beside(path, f"HypnogramAASM_{name[0]}.txt")
            yield ScoredRecording(path, hypnogram, subject=name[0], codes="dreams-aasm")


LAYOUTS: dict[str, Callable[[Path], Iterator[ScoredRecording]]] = {
    "Sleep-EDF": sleep_edf,
    "DREAMS": dreams,
}


def find_cohort(folder: Path) -> list[ScoredRecording]:
    """The scored recordings of every known layout, at any depth."""
    return [night for layout in LAYOUTS.values() for night in layout(folder)]


def read_cohort(source: Path, codes: str | None = None) -> list[ScoredRecording]:
    """The nights of a manifest, or of a folder in a known layout."""
    if not source.is_dir():
        return from_manifest(read_sheet(source, "subject"), codes)
    if cohort := find_cohort(source):
        return cohort
    raise InputError(
        f"{source}: it is no {' or '.join(LAYOUTS)} folder, so list its nights in a CSV "
        "with the columns recording, hypnogram and subject."
    )


def _files(sheet: Sheet, title: str) -> list[Path]:
    paths = [sheet.path.parent / cell.replace("\\", "/") for cell in sheet.filled(title)]
    for line, path in zip(sheet.lines, paths, strict=True):
        if not path.is_file():
            raise InputError(f"{sheet.path}: line {line} names {path}, which is not a file.")
    return paths


def _named(folder: Path, stem: str) -> list[tuple[Path, re.Match[str]]]:
    paths = files_under(folder, [".edf"])
    return [(path, name) for path in paths if (name := re.fullmatch(stem, path.stem))]


def _beside(recording: Path, pattern: str) -> Path:
    found = list(recording.parent.glob(pattern))
    if len(found) != 1:
        raise InputError(f"{recording}: it needs one {pattern} beside it, not {len(found)}.")
    return found[0]
