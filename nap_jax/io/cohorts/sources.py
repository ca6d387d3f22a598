"""From a manifest, or a folder in any known layout, to its nights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.cohorts import named
from nap_jax.io.cohorts.bids import bids
from nap_jax.io.cohorts.dod import dod
from nap_jax.io.cohorts.manifest import from_manifest
from nap_jax.io.cohorts.nights import ScoredRecording, Survey, first_of
from nap_jax.io.folders import files_under
from nap_jax.io.hypnograms import HYPNOGRAM_SUFFIXES
from nap_jax.io.recordings import RECORDING_SUFFIXES
from nap_jax.io.spreadsheet import read_sheet

LAYOUTS: dict[str, Callable[[Sequence[Path]], Survey]] = {
    "Sleep-EDF": named.SLEEP_EDF,
    "DREAMS": named.DREAMS,
    "NSRR": named.NSRR,
    "DOD": dod,
    "DCSM": named.DCSM,
    "PhysioNet 2018": named.PHYSIONET_2018,
    "ISRUC": named.ISRUC,
    "HMC": named.HMC,
    "BIDS": bids,
}

Warn = Callable[[str], object]


def unheeded(note: str) -> None:
    """The default `Warn`."""


def read_cohort(
    source: str | Path, codes: str | None = None, warn: Warn = unheeded
) -> list[ScoredRecording]:
    """Each recording of a cohort, with its hypnogram and its subject.

    Args:
        source: A CSV with the columns recording, hypnogram and subject, or a folder that holds a
            public cohort as it is published, at any depth.
        codes: The convention of integer stages, where the layout has none of its own.
        warn: Is told what is left out, such as a hypnogram whose recording is missing.

    Raises:
        InputError: If it is neither, or a recording's hypnogram is missing or ambiguous.
    """
    source = Path(source)
    if not source.is_dir():
        return from_manifest(read_sheet(source, "subject"), codes)
    found = survey(source)
    if not (nights := _unless_faulty(found)):
        refusal = (
            f"{source}: it holds no whole night of a known layout ({', '.join(LAYOUTS)}), so "
            "list its nights in a CSV with the columns recording, hypnogram and subject."
        )
        raise InputError(" ".join([refusal, *found.notes]))
    for note in found.notes:
        warn(note)
    return [replace(night, codes=night.codes or codes) for night in nights]


def find_cohort(folder: Path) -> list[ScoredRecording]:
    """As `read_cohort`, but a folder of no known layout has no nights and is no error."""
    return _unless_faulty(survey(folder))


def survey(folder: Path) -> Survey:
    """The nights of every known layout, at any depth, and what is wrong with the rest."""
    files = files_under(folder, {*RECORDING_SUFFIXES, *HYPNOGRAM_SUFFIXES})
    parts = [layout(files) for layout in LAYOUTS.values()]
    faults = [fault for part in parts for fault in part.faults]
    nights: dict[tuple[str, str], ScoredRecording] = {}
    for night in (night for part in parts for night in part.nights):
        key = night.subject, night.recording.stem.lower()
        if broken := [path for path in (night.recording, night.hypnogram) if not path.exists()]:
            faults.append(f"{broken[0]}: it is a link to a file that is not there.")
        elif (first := nights.setdefault(key, night)) is not night:
            faults.append(
                f"{night.recording}: its name and subject ({night.subject}) are those of "
                f"{first.recording} too."
            )
    notes = [note for part in parts for note in part.notes]
    return Survey([*nights.values()], faults, notes, [p for part in parts for p in part.declined])


def _unless_faulty(found: Survey) -> list[ScoredRecording]:
    if found.faults:
        raise InputError(
            f"{first_of(found.faults)[0]} Finish the download, move such nights out of the "
            "folder, or list the nights to use in a manifest."
        )
    return list(found.nights)
