"""What the shipped NAP learns from, and the sets that are reserved for testing it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Probabilities, Streams
from nap_jax.evaluation.consensus import consensus
from nap_jax.evaluation.splits import subject_folds
from nap_jax.io import band_tables
from nap_jax.io.band_tables import BandNight
from nap_jax.io.streams.checks import as_probabilities
from nap_jax.nap.presets import PRESETS
from nap_jax.workflows.band_streams import KINDS, Predictions, as_streams, out_of_fold

RECIPE = PRESETS["anchored"].but(
    steps=4000,
    check_every=4000,
    recordings=12,
    most_predictors=3,
    temperature=0.25,
    offset=0.3,
    hard=0.15,
    astray=0.02,
    trust=0.4,
)
"""The anchored preset, for predictors that it has never met: it trains on disguised ones, and
keeps only part of its correction, which gains as much on average and loses far less at worst.
"""


@dataclass(frozen=True, eq=False)
class Pool:
    """The development subjects of Sleep-EDF, with every out-of-fold stream that we have of them."""

    nights: Sequence[BandNight]
    predicted: Mapping[str, Predictions]
    labels: Mapping[str, Probabilities]
    """By night, the hard labels of four published networks, where its table has them."""

    @classmethod
    def build(cls, data: Path, cache: Path, quick: bool = False) -> Self:
        """Fit the predictors, unless `cache` has their outputs. `quick` is for smoke tests."""
        effort, every = (0.01, 12) if quick else (1.0, 1)
        files = band_tables.sleep_edf_files(data, "SC", band_tables.DEVELOPMENT)[::every]
        nights = [band_tables.read_band_night(path) for path in files]
        folds = subject_folds(nights, 3)
        labels = {
            path.stem: band_tables.label_streams(table["model_stages"])
            for path in files
            if "model_stages" in (table := band_tables.read_table(path))
        }
        predicted = {kind: out_of_fold(kind, folds, cache, effort) for kind in KINDS}
        return cls(nights, predicted, labels)

    def soft(self, night: BandNight, kinds: Sequence[str]) -> Streams:
        """Two EEG channels and one EOG, by these kinds of predictor."""
        return as_streams(night, {kind: self.predicted[kind] for kind in kinds})

    def one_lead(self, night: BandNight, kinds: Sequence[str]) -> Streams:
        """The first EEG channel alone."""
        return _of_eeg(night, self.soft(night, kinds).probabilities["eeg"][:, :1])

    def hard(self, night: BandNight, models: Sequence[int]) -> Streams:
        if night.name not in self.labels:
            raise InputError(f"{night.name}: its table has no model_stages; see docs/cohorts.md.")
        return _of_eeg(night, self.labels[night.name][:, :, models])

    def assorted(
        self, nights: Sequence[BandNight], kinds: Sequence[str], models: Sequence[int]
    ) -> list[Streams]:
        """Each night twice: in full; and as labels, by turns alone or beside soft predictors.

        A night without labels comes the second time as its first EEG channel alone.
        """
        streams = []
        for index, night in enumerate(nights):
            second = self.one_lead(night, kinds)
            if night.name in self.labels:
                labels = self.hard(night, models).probabilities["eeg"]
                soft = second.probabilities["eeg"][:, :, : len(kinds) * (index % 2)]
                second = _of_eeg(night, np.concatenate([labels, soft], 2))
            streams += [self.soft(night, kinds), second]
        return streams


def _of_eeg(night: BandNight, grid: Probabilities) -> Streams:
    return Streams({"eeg": grid}, stages=night.stages, subject=night.subject)


def reserved_sets(data: Path) -> dict[str, list[Streams]]:
    """Other people's predictions for the subjects that the shipped models never saw."""

    def labelled(path: Path, names: tuple[str, ...]) -> Streams:
        table = band_tables.read_table(path)
        truth = consensus(table["scorers"]) if "scorers" in table else table["stages"]
        return _reserved(path, band_tables.label_streams(table["model_stages"]), truth, names)

    cassette = band_tables.sleep_edf_files(data, "SC", band_tables.RESERVED)
    four, six = band_tables.SLEEP_EDF_MODELS, band_tables.DOD_MODELS
    return {
        "sc_probabilities": list(map(by_unseen_stager, cassette)),
        "sc_labels": [labelled(path, four) for path in cassette],
        "st_labels": [labelled(path, four) for path in band_tables.sleep_edf_files(data, "ST")],
        "dod_h": [labelled(path, six) for path in band_tables.dod_files(data, "dodh")],
        "dod_o": [labelled(path, six) for path in band_tables.dod_files(data, "dodo")],
    }


def by_unseen_stager(path: Path) -> Streams:
    """The `probabilities` in a reserved cassette night's table."""
    table = band_tables.read_table(path)
    grid = as_probabilities(table["probabilities"][:, :, None], str(path))
    return _reserved(path, grid, table["stages"], ("stager",))


def _reserved(path: Path, grid: Probabilities, stages: np.ndarray, names: tuple) -> Streams:
    return Streams({"eeg": grid}, predictors={"eeg": names}, stages=stages, subject=path.stem)
