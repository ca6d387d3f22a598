"""Sleep-EDF as tables of band powers, which the experiments train and test on."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError

MODALITIES = ("eeg", "eeg", "eog")
"""Of the tables' channels: Fpz-Cz, Pz-Oz and the horizontal EOG."""


@dataclass(frozen=True, eq=False)
class BandNight:
    name: str
    subject: str
    stages: Int[np.ndarray, " epoch"]
    log_power: Float[np.ndarray, "epoch channel band"]
    modalities: tuple[str, ...] = MODALITIES


def sleep_edf_files(data: Path, study: str = "SC", subjects: range = range(100)) -> list[Path]:
    """The tables of these subjects in the cassette (`SC`) or telemetry (`ST`) study."""
    folder = data / "sleep-edf" / "nights"
    files = [path for path in sorted(folder.glob(f"{study}*.npz")) if _number(path) in subjects]
    if not files:
        raise InputError(f"{folder}: it has no {study}*.npz tables; see docs/results.md.")
    return files


def subject_of(path: Path) -> str:
    return path.stem[:5]


def read_band_night(path: Path) -> BandNight:
    with np.load(path) as table:
        return BandNight(path.stem, subject_of(path), table["stages"], table["log_bandpower"])


def _number(path: Path) -> int:
    return int(subject_of(path)[3:])
