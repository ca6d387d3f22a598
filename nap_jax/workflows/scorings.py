"""Reading the hypnograms in files and folders, and telling which night each belongs to."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.folders import files_under
from nap_jax.io.hypnograms import (
    HYPNOGRAM_SUFFIXES,
    RESULT_TAG,
    Moment,
    NoStagesError,
    read_hypnogram,
    with_lights,
)
from nap_jax.io.results import REVIEW_TAG

_ROLE_WORDS = re.compile(
    r"hypno(gram)?(aasm)?|(?<![a-z])(psg|eeg|events|stag(es?|ing)|(sleep)?scoring|nsrr|profusion|"
    r"expert|truth|labels|pred(icted)?|raw)(?![a-z])"
)
# Sleep-EDF's recording and hypnogram differ in the letter after the night: SC4001E0, SC4001EC.
_SLEEP_EDF = re.compile(r"(s[ct][47]\d{3})[a-z][a-z0-9](?![a-z0-9])")


@dataclass(frozen=True)
class Reading:
    """How to read each file; see `read_hypnogram` and `with_lights`."""

    codes: str | None = None
    column: str | None = None
    epoch_seconds: float | None = None
    lights_off: Moment | None = None
    lights_on: Moment | None = None

    def __call__(self, path: Path) -> Hypnogram:
        hypnogram = read_hypnogram(
            path, codes=self.codes, column=self.column, epoch_seconds=self.epoch_seconds
        )
        try:
            return with_lights(hypnogram, self.lights_off, self.lights_on)
        except InputError as error:
            raise InputError(f"{path}: {error}") from error


@dataclass(frozen=True)
class Scorings:
    hypnograms: dict[Path, Hypnogram] = field(default_factory=dict)
    failed: dict[Path, str] = field(default_factory=dict)
    passed_over: list[Path] = field(default_factory=list)
    """Files in a folder that hold no stages, such as recordings and checksums."""


def read_scorings(
    inputs: Sequence[Path], reading: Reading, wanted: Callable[[Path], bool] = lambda path: True
) -> Scorings:
    """Read each file, and each `wanted` hypnogram at any depth in a folder.

    A bad one stops no other.
    """
    found = Scorings()
    for given in inputs:
        paths = files_under(given, HYPNOGRAM_SUFFIXES) if given.is_dir() else [given]
        for path in paths:
            if given.is_dir() and (_is_part_of_a_result(path) or not wanted(path)):
                continue
            try:
                found.hypnograms[path] = reading(path)
            except InputError as error:
                if given.is_dir() and isinstance(error, NoStagesError):
                    found.passed_over.append(path)
                else:
                    found.failed[path] = str(error)
        if not any(path in found.hypnograms or path in found.failed for path in paths):
            found.failed[given] = f"{given}: it holds no hypnogram."
    return found


def night_names(path: Path) -> tuple[str, str]:
    """What a file's night is called, by its name alone and with its folder's.

    Words that only say what kind of file it is are left out, so `night1-PSG.hypnogram.csv` and
    `night1_stages.txt` are both `night1`.
    """

    def cleaned(name: str) -> str:
        name = _ROLE_WORDS.sub(" ", _SLEEP_EDF.sub(r"\1", name.casefold()))
        return "_".join(re.findall(r"[^\W_]+", name))

    return cleaned(path.stem), cleaned(f"{path.absolute().parent.name}_{path.stem}")


def _is_part_of_a_result(path: Path) -> bool:
    """Whether it is the JSON, review list or an export of a result, which its CSV stands for."""
    name = path.stem.removesuffix(RESULT_TAG).removesuffix(REVIEW_TAG)
    csv = path.with_name(f"{name}{RESULT_TAG}.csv")
    ours = path.suffix == ".json" or name != path.stem
    return ours and path != csv and csv.is_file()
