"""Writing hypnograms for spreadsheets, viewers, BIDS and Luna."""

import os
from collections.abc import Callable, Iterable
from datetime import datetime, time
from itertools import groupby
from pathlib import Path

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import UNKNOWN_DATE, Hypnogram, nearest_epoch, undated
from nap_jax.core.stages import EPOCH_SECONDS, N_STAGES, STAGES, UNSCORED, UNSCORED_LABEL
from nap_jax.io.atomic import atomic_write, write_text
from nap_jax.io.edf_header import is_annotations_only
from nap_jax.io.hypnograms.events import Event
from nap_jax.io.hypnograms.tables import PROBABILITY_TITLES

LAST_EDF_YEAR = 2084
# The EDF+ standard's own texts, which viewers draw as a hypnogram.
EDF_TEXTS = {label: f"Sleep stage {label}" for label in (*STAGES, UNSCORED_LABEL)} | {
    "REM": "Sleep stage R"
}


def write_hypnogram(hypnogram: Hypnogram, path: str | os.PathLike[str]) -> Path:
    """Write the hypnogram, whole or not at all, in the format that the file's suffix names.

    `.csv` is our own table, `.edf` EDF+ annotations, `.tsv` BIDS events and `.eannot` Luna's list.
    """
    path = Path(path)
    suffix = path.suffix.lower()
    if suffix not in WRITERS:
        raise InputError(f"{path}: the name must end in one of {', '.join(WRITERS)}.")
    if hypnogram.start is not None and hypnogram.onset is None and suffix != ".edf":
        raise InputError(
            f"{path}: this format counts from the recording's start, which the hypnogram does "
            "not state; give it with --recording-start."
        )
    if (hypnogram.onset or 0) < 0 and suffix in (".edf", ".eannot"):
        raise InputError(f"{path}: this format cannot hold epochs from before the recording began.")
    WRITERS[suffix](hypnogram, path)
    return path


def losses(hypnogram: Hypnogram, path: Path) -> list[str]:
    """What the format of `path` cannot hold of this hypnogram's times."""
    suffix = path.suffix.lower()
    onset = hypnogram.onset or 0
    notes = {
        "This format has no place for lights off and on.": (
            suffix in (".csv", ".eannot") and _lights(hypnogram)
        ),
        "This format has no clock time; it counts from the start of the scored recording.": (
            suffix != ".edf" and hypnogram.start
        ),
        "Each stage is moved to the nearest epoch of the recording's own grid.": (
            suffix == ".eannot" and round(onset) % EPOCH_SECONDS
        ),
    }
    return [note for note, applies in notes.items() if applies]


def _write_csv(hypnogram: Hypnogram, path: Path) -> None:
    def numbers(epoch: int) -> list[str]:
        if hypnogram.probabilities is None or hypnogram.stages[epoch] == UNSCORED:
            return [""] * (1 + N_STAGES)
        belief = hypnogram.probabilities[epoch]
        values = (belief[hypnogram.stages[epoch]], *belief)
        return ["" if np.isnan(value) else f"{value:.6f}" for value in values]

    rows = (
        (str(epoch), _seconds(event.onset), event.label, *numbers(epoch))
        for epoch, event in enumerate(_epochs(hypnogram))
    )
    _write_rows(path, ",", [("epoch", "onset", "stage", "confidence", *PROBABILITY_TITLES), *rows])


def _write_bids(hypnogram: Hypnogram, path: Path) -> None:
    events = sorted(_epochs(hypnogram) + _lights(hypnogram))
    rows = ((_seconds(onset), _seconds(duration), label) for onset, duration, label in events)
    _write_rows(path, "\t", [("onset", "duration", "trial_type"), *rows])


def _write_eannot(hypnogram: Hypnogram, path: Path) -> None:
    # Luna gives the first line to the recording's first epoch.
    before = [UNSCORED_LABEL] * nearest_epoch(hypnogram.onset or 0)
    _write_rows(path, "", ([label] for label in before + hypnogram.labels))


def _write_edf(hypnogram: Hypnogram, path: Path) -> None:
    runs = [list(run) for _, run in groupby(_epochs(hypnogram), lambda event: event.label)]
    stages = [
        Event(run[0].onset, len(run) * EPOCH_SECONDS, EDF_TEXTS[run[0].label]) for run in runs
    ]
    write_annotations(stages + _lights(hypnogram), hypnogram, path)


def write_annotations(events: Iterable[Event], hypnogram: Hypnogram, path: Path) -> None:
    """Write an EDF+ file of events alone, which starts when the hypnogram's recording does."""
    import pyedflib

    if path.exists() and not is_annotations_only(path):
        raise InputError(f"{path}: a recording has that name, so choose another for the output.")
    with (
        atomic_write(path) as temporary,
        pyedflib.EdfWriter(str(temporary), 0, pyedflib.FILETYPE_EDFPLUS) as writer,
    ):
        writer.setStartdatetime(_edf_start(hypnogram))
        for onset, duration, label in sorted(events):
            writer.writeAnnotation(max(onset, 0), duration, label)


def _edf_start(hypnogram: Hypnogram) -> datetime:
    start = hypnogram.recording_start or hypnogram.start or undated(time())
    if not UNKNOWN_DATE.year <= start.year <= LAST_EDF_YEAR:
        start = undated(start.time())
    # pyedflib scales fractions of a second wrongly.
    return start.replace(microsecond=0)


def _epochs(hypnogram: Hypnogram) -> list[Event]:
    epochs = zip(hypnogram.onsets.tolist(), hypnogram.labels, strict=True)
    return [Event(onset, EPOCH_SECONDS, label) for onset, label in epochs]


def _lights(hypnogram: Hypnogram) -> list[Event]:
    markers = {"Lights off": hypnogram.lights_off, "Lights on": hypnogram.lights_on}
    onset = hypnogram.onset or 0
    return [Event(onset + at, 0, label) for label, at in markers.items() if at is not None]


def _seconds(value: float) -> str:
    return f"{value:.3f}".rstrip("0").removesuffix(".")


def _write_rows(path: Path, separator: str, rows: Iterable[Iterable[str]]) -> None:
    """Every cell is a number or one of our own labels, so none needs quoting."""
    write_text(path, "".join(separator.join(row) + "\n" for row in rows))


WRITERS: dict[str, Callable[[Hypnogram, Path], None]] = {
    ".csv": _write_csv,
    ".edf": _write_edf,
    ".tsv": _write_bids,
    ".eannot": _write_eannot,
}
