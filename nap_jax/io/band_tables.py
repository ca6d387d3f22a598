"""The tables that the experiments read: Sleep-EDF's band powers, and published predictions."""

from dataclasses import dataclass
from pathlib import Path
from typing import NoReturn
from zipfile import BadZipFile

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Probabilities
from nap_jax.io.atomic import atomic_write
from nap_jax.io.streams import one_hot

FORMAT_VERSION = 1

RESERVED = range(20)
"""Cassette subjects kept for testing the shipped models, with all of ST and DOD."""
DEVELOPMENT = range(20, 100)

SLEEP_EDF_MODELS = ("Chambon", "DeepSleepNet", "MixedNeuralNetwork", "Tsinalis")
DOD_MODELS = (*SLEEP_EDF_MODELS[:3], "SeqSleepNet", "SimpleNet", "Tsinalis")
"""Whose labels are in `model_stages`."""

CHANNELS = ("EEG Fpz-Cz", "EEG Pz-Oz", "EOG horizontal")
MODALITIES = ("eeg", "eeg", "eog")
"""Of those channels."""


@dataclass(frozen=True, eq=False)
class BandNight:
    name: str
    subject: str
    stages: Int[np.ndarray, " epoch"]
    log_power: Float[np.ndarray, "epoch channel band"]
    modalities: tuple[str, ...] = MODALITIES


class _Table(dict[str, np.ndarray]):
    def __init__(self, path: Path) -> None:
        self.path = path
        with path.open("rb") as file, np.load(file) as arrays:
            self.update(arrays)

    def __missing__(self, key: str) -> NoReturn:
        raise InputError(f"{self.path}: it has no {key}; docs/cohorts.md says which tables do.")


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
    """The arrays by name. Asking for one that the table lacks is an `InputError`."""
    try:
        table = _Table(path)
    except (OSError, ValueError, EOFError, BadZipFile) as error:
        raise InputError(
            f"{path}: it is no readable table; remove it and run nap tables."
        ) from error
    if table.get("format_version", 1) > FORMAT_VERSION:
        raise InputError(f"{path}: a newer nap-jax wrote it, so upgrade.")
    return table


def write_band_night(night: BandNight, path: Path, first_epoch: int, source: str) -> None:
    """`first_epoch` is where it starts in the recording; `source` stands for all it is made of."""
    with atomic_write(path) as temporary, temporary.open("wb") as file:
        np.savez(
            file,
            format_version=FORMAT_VERSION,
            source=source,
            first_epoch=first_epoch,
            stages=night.stages.astype(np.int8),
            log_bandpower=night.log_power,
        )


def label_streams(labels: Int[np.ndarray, "epoch model"]) -> Probabilities:
    """Published models' labels. Each model saw several channels at once, so they count as one."""
    return one_hot(labels)[:, None]


def _tables(data: Path, pattern: str) -> list[Path]:
    if files := sorted(data.rglob(pattern)):
        return files
    raise InputError(f"{data}: it has no tables named {pattern}; docs/cohorts.md describes them.")


def _number(path: Path) -> int:
    return int(subject_of(path)[3:])
