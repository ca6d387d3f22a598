"""Predicted hypnograms against an expert's, for one night or for two folders."""

import math
import os
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.evaluation.alignment import Alignment, align
from nap_jax.evaluation.metrics import Agreement, Scores, agreement
from nap_jax.workflows.scorings import Reading, Scorings, night_names, read_scorings


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How one night's prediction agrees with the truth, and how the two were aligned."""

    agreement: Agreement
    alignment: Alignment
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return {
            **_figures(self.agreement),
            "aligned_by": self.alignment.basis,
            "offset_seconds": self.alignment.offset,
            "warnings": list(self.warnings),
        }


@dataclass(frozen=True)
class Comparison:
    """The evaluations of many nights."""

    nights: Mapping[tuple[Path, Path], Evaluation]
    """By predicted and true file."""
    failed: Mapping[Path, str]
    warnings: tuple[str, ...] = ()

    @property
    def scores(self) -> Scores:
        return Scores(tuple(night.agreement for night in self.nights.values()), math.nan)

    def as_json(self) -> dict[str, Any]:
        """The figures at the top are pooled over all epochs."""
        spread = self.scores.as_json()
        return {
            **_figures(self.scores.pooled),
            "mean": spread["mean"],
            "sd": spread["sd"],
            "nights": [
                {"predicted": str(predicted), "truth": str(truth), **night.as_json()}
                for (predicted, truth), night in self.nights.items()
            ],
            "failed": {str(path): error for path, error in self.failed.items()},
            "warnings": list(self.warnings),
        }


def evaluate(predicted: Hypnogram, truth: Hypnogram) -> Evaluation:
    """Compare the epochs that both score, between the truth's lights off and lights on.

    Raises:
        InputError: If the two cannot be aligned without guessing.
    """
    alignment = align(predicted, truth)
    warnings = (
        *(f"Prediction: {warning}" for warning in predicted.warnings),
        *(f"Truth: {warning}" for warning in truth.warnings),
        *alignment.warnings,
    )
    return Evaluation(agreement(alignment.truth, predicted.stages), alignment, warnings)


def evaluate_files(predicted: Path, truth: Path, reading: Reading) -> Evaluation:
    """`reading` is for the truth; only its codes hold for the prediction too."""
    return _evaluate_named(predicted, Reading(reading.codes)(predicted), truth, reading(truth))


def evaluate_folders(predicted: Path, truth: Path, reading: Reading) -> Comparison:
    """Evaluate each prediction against the truth whose name says that it is of the same night."""
    if os.path.realpath(predicted) == os.path.realpath(truth):
        raise InputError(f"{predicted}: predictions and truths must be in different folders.")
    predictions = _outside(read_scorings([predicted], Reading(reading.codes)), predicted, truth)
    truths = _outside(read_scorings([truth], reading), truth, predicted)
    by_name = defaultdict(list)
    for path in [*truths.hypnograms, *truths.failed]:
        for name in set(night_names(path)) - {""}:
            by_name[name].append(path)

    nights, failed, claimed = {}, dict(predictions.failed), set()
    namesakes = Counter(name for path in predictions.hypnograms for name in set(night_names(path)))
    for path, hypnogram in predictions.hypnograms.items():
        names = [name for name in night_names(path) if namesakes[name] == 1 and name in by_name]
        matches = min((by_name[name] for name in names), key=len, default=[])
        claimed.update(matches)
        try:
            match = _only_truth(path, matches, truths)
            nights[path, match] = _evaluate_named(path, hypnogram, match, truths.hypnograms[match])
        except InputError as error:
            failed[path] = str(error)
    if not nights:
        reasons = [*failed.values(), f"{predicted}: it holds no hypnogram."]
        raise InputError(f"No night could be evaluated. {reasons[0]}")
    unclaimed = sorted({*truths.hypnograms, *truths.failed} - claimed)
    return Comparison(nights, failed, tuple(f"{path} has no prediction." for path in unclaimed))


def _outside(scorings: Scorings, folder: Path, other: Path) -> Scorings:
    """Where the other folder lies within this one, as `data/out` may, leave its files to it."""
    inner = other.resolve()
    if not inner.is_relative_to(folder.resolve()):
        return scorings
    return Scorings(
        {p: h for p, h in scorings.hypnograms.items() if not p.resolve().is_relative_to(inner)},
        {p: e for p, e in scorings.failed.items() if not p.resolve().is_relative_to(inner)},
    )


def _only_truth(predicted: Path, matches: list[Path], truths: Scorings) -> Path:
    """The one truth among the matches. Copies of it in other formats do not count."""
    if not matches:
        raise InputError(
            f"{predicted}: no truth is named after this night alone; rename one to match."
        )
    for path in matches:
        if path in truths.failed:
            raise InputError(truths.failed[path])
    first, *others = (truths.hypnograms[path].stages for path in matches)
    if not all(np.array_equal(first, other) for other in others):
        listed = ", ".join(map(str, matches))
        raise InputError(f"{predicted}: several truths have its name ({listed}); keep one.")
    return matches[0]


def _evaluate_named(
    predicted_path: Path, predicted: Hypnogram, truth_path: Path, truth: Hypnogram
) -> Evaluation:
    try:
        return evaluate(predicted, truth)
    except InputError as error:
        raise InputError(f"{predicted_path} and {truth_path}: {error}") from error


def _figures(result: Agreement) -> dict[str, Any]:
    return {
        **{name: None if math.isnan(value) else value for name, value in result.figures().items()},
        "epochs_compared": int(result.confusion.sum()),
        "confusion": result.confusion.tolist(),
    }
