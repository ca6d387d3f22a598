"""The tables that the experiments read: Sleep-EDF's band powers, and published predictions."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Probabilities
from nap_jax.io.streams import one_hot

RESERVED = range(20)
"""Cassette subjects kept for testing the shipped models, with all of ST and DOD."""
DEVELOPMENT = range(20, 100)

SLEEP_EDF_MODELS = ("Chambon", "DeepSleepNet", "MixedNeuralNetwork", "Tsinalis")
DOD_MODELS = (*SLEEP_EDF_MODELS[:3], "SeqSleepNet", "SimpleNet", "Tsinalis")
"""Whose labels are in `model_stages`."""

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
    return [path for path in _tables(data, f"{study}????.npz") if _number(path) in subjects]


def dod_files(data: Path, cohort: str) -> list[Path]:
    """The tables of `dodh` or `dodo`: five scorers' labels and six models'."""
    return _tables(data, f"{cohort}/*.npz")


def subject_of(path: Path) -> str:
    return path.stem[:5]


def read_band_night(path: Path) -> BandNight:
    table = read_table(path)
    return BandNight(path.stem, subject_of(path), table["stages"], table["log_bandpower"])


def read_table(path: Path) -> dict[str, np.ndarray]:
    with np.load(path) as table:
        return dict(table)


def label_streams(labels: Int[np.ndarray, "epoch model"]) -> Probabilities:
    """Published models' labels. Each model saw several channels at once, so they count as one."""
    return one_hot(labels)[:, None]


def _tables(data: Path, pattern: str) -> list[Path]:
    if files := sorted(data.rglob(pattern)):
        return files
    raise InputError(f"{data}: it has no tables named {pattern}; docs/results.md describes them.")


def _number(path: Path) -> int:
    return int(subject_of(path)[3:])
