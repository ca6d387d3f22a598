"""One night's prediction against one scorer, or against the consensus of several."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import UNSCORED
from nap_jax.evaluation.alignment import Alignment, align
from nap_jax.evaluation.consensus import Scorings, consensus
from nap_jax.evaluation.metrics import Agreement, Reliability, Stages, agreement, reliability
from nap_jax.evaluation.statistics import sleep_statistics


class Scorer(NamedTuple):
    """Where one of several scorers stands. The last two face the same truth, so they compare."""

    prediction_vs_scorer: Agreement
    scorer_vs_others: Agreement
    """Against the consensus of the other scorers."""
    prediction_vs_others: Agreement

    def as_json(self) -> dict[str, Any]:
        return {name: result.as_json() for name, result in self._asdict().items()}


class Paired(NamedTuple):
    """One sleep statistic by both scorings."""

    predicted: float | None
    truth: float | None

    @property
    def difference(self) -> float | None:
        return None if self.predicted is None or self.truth is None else self.predicted - self.truth


@dataclass(frozen=True, eq=False)
class Evaluation:
    """How one night's prediction agrees with the truth, and how the two were aligned."""

    predicted: Hypnogram
    alignment: Alignment
    """Its truth is the consensus, where there are several scorers."""
    warnings: tuple[str, ...]
    scorers: Mapping[str, Scorer] = field(default_factory=dict)
    """Empty unless there are several."""

    @cached_property
    def agreement(self) -> Agreement:
        return agreement(self.alignment.truth, self.predicted.stages)

    @cached_property
    def reliability(self) -> Reliability | None:
        """None for a prediction without probabilities."""
        probabilities = self.predicted.probabilities
        return None if probabilities is None else reliability(self.alignment.truth, probabilities)

    @cached_property
    def statistics(self) -> dict[str, Paired]:
        """Over the epochs that both score, so that a difference is one of staging alone."""
        sides = np.stack([self.predicted.stages, self.alignment.truth])
        shared = np.where((sides != UNSCORED).all(0), sides, UNSCORED)
        ours, theirs = (sleep_statistics(Hypnogram(stages)).of_staging() for stages in shared)
        return {name: Paired(ours[name], theirs[name]) for name in ours}

    def as_json(self) -> dict[str, Any]:
        return {
            **self.agreement.as_json(),
            "calibration": self.reliability and self.reliability.as_json(),
            "statistics": {name: pair._asdict() for name, pair in self.statistics.items()},
            "scorers": {name: scorer.as_json() for name, scorer in self.scorers.items()},
            "aligned_by": self.alignment.basis,
            "offset_seconds": self.alignment.offset,
            "warnings": list(self.warnings),
        }

    def __repr__(self) -> str:
        found = self.agreement
        return (
            f"Evaluation({found.confusion.sum()} epochs: accuracy {found.accuracy:.3f}, "
            f"kappa {found.kappa:.3f}, macro-F1 {found.macro_f1:.3f})"
        )


def evaluate(predicted: Hypnogram, truth: Hypnogram | Mapping[str, Hypnogram]) -> Evaluation:
    """Compare the epochs that both score, between the truth's lights off and lights on.

    Args:
        predicted: The hypnogram to judge.
        truth: An expert's hypnogram; or several by name, whose consensus is then the truth.

    Raises:
        InputError: If they cannot be aligned without guessing.
    """
    truths = {"Truth": truth} if isinstance(truth, Hypnogram) else truth
    warnings = [f"Prediction: {warning}" for warning in predicted.warnings]
    alignments = []
    for name, scoring in truths.items():
        whose = f"{name}: " if len(truths) > 1 else ""
        try:
            alignments.append(align(predicted, scoring))
        except InputError as error:
            raise InputError(f"{whose}{error}") from error
        warnings += [f"{whose or 'Truth: '}{warning}" for warning in scoring.warnings]
        warnings += [f"{whose}{warning}" for warning in alignments[-1].warnings]
    if len(truths) == 1:
        return Evaluation(predicted, alignments[0], tuple(warnings))

    scorings = np.stack([alignment.truth for alignment in alignments], axis=1)
    scorers = {name: _scorer(predicted.stages, scorings, n) for n, name in enumerate(truths)}
    agreed = replace(alignments[0], truth=consensus(scorings))
    return Evaluation(predicted, agreed, tuple(warnings), scorers)


def _scorer(predicted: Stages, scorings: Scorings, index: int) -> Scorer:
    own, others = scorings[:, index], consensus(np.delete(scorings, index, axis=1))
    others = np.where((own != UNSCORED) & (predicted != UNSCORED), others, UNSCORED)
    return Scorer(agreement(own, predicted), agreement(others, own), agreement(others, predicted))
