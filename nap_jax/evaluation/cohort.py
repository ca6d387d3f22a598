"""The evaluations of many nights, taken together."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float

from nap_jax.evaluation.metrics import Agreement, Reliability, Scores, mean_and_sd, rounded
from nap_jax.evaluation.night import Evaluation, Paired, Scorer

HEADLINE = {"accuracy": "Accuracy", "kappa": "Kappa", "macro_f1": "Macro-F1"}
"""The overall figures, and their titles."""


@dataclass(frozen=True, eq=False)
class BlandAltman:
    """How one statistic agrees over the nights that define it. What too few leave open is NaN."""

    means: Float[np.ndarray, " night"]
    differences: Float[np.ndarray, " night"]
    """Predicted minus true."""

    @property
    def bias(self) -> float:
        return mean_and_sd(self.differences)[0]

    @property
    def limits(self) -> tuple[float, float]:
        """95% of differences lie between these, if they are normally distributed."""
        bias, sd = mean_and_sd(self.differences)
        return bias - 1.96 * sd, bias + 1.96 * sd

    def as_json(self) -> dict[str, Any]:
        limits = [rounded(limit) for limit in self.limits]
        return {"nights": len(self.means), "bias": rounded(self.bias), "limits": limits}


def bland_altman(pairs: Iterable[Paired]) -> BlandAltman:
    both = np.array([pair for pair in pairs if pair.difference is not None], float).reshape(-1, 2)
    return BlandAltman(both.mean(1), both[:, 0] - both[:, 1])


@dataclass(frozen=True, eq=False)
class Cohort:
    """One method's evaluations, by the night's name."""

    nights: Mapping[str, Evaluation]

    @cached_property
    def scores(self) -> Scores:
        error = self.reliability.error if self.reliability else math.nan
        return Scores(tuple(night.agreement for night in self.nights.values()), error)

    @cached_property
    def reliability(self) -> Reliability | None:
        """Pooled; None unless every prediction has probabilities."""
        known = [night.reliability for night in self.nights.values() if night.reliability]
        return Reliability(*np.sum(known, axis=0)) if len(known) == len(self.nights) else None

    @cached_property
    def statistics(self) -> dict[str, BlandAltman]:
        nights = [night.statistics for night in self.nights.values()]
        return {name: bland_altman(night[name] for night in nights) for name in nights[0]}

    @cached_property
    def scorers(self) -> dict[str, Scorer]:
        """Pooled over the nights that each shares with another."""
        confusions = defaultdict(list)
        for night in self.nights.values():
            for name, scorer in night.scorers.items():
                confusions[name].append([result.confusion for result in scorer])
        return {name: Scorer(*map(Agreement, np.sum(own, 0))) for name, own in confusions.items()}

    def as_json(self) -> dict[str, Any]:
        """The figures at the top are pooled over all epochs."""
        spread = self.scores.as_json()
        return {
            **self.scores.pooled.as_json(),
            "mean": spread["mean"],
            "sd": spread["sd"],
            "calibration": self.reliability and self.reliability.as_json(),
            "bland_altman": {name: found.as_json() for name, found in self.statistics.items()},
            "scorers": {name: scorer.as_json() for name, scorer in self.scorers.items()},
        }


class PairedTest(NamedTuple):
    """One figure of two methods, over the nights on which both define it."""

    nights: int
    mean: float
    mean_versus: float
    wins: int
    losses: int
    p_value: float

    def as_json(self) -> dict[str, Any]:
        means = {"mean": rounded(self.mean), "mean_versus": rounded(self.mean_versus)}
        return self._asdict() | means


def compare_methods(pairs: Sequence[tuple[Evaluation, Evaluation]]) -> dict[str, PairedTest]:
    """Wilcoxon's signed-rank test of each overall figure, given each night by two methods."""
    from nap_jax.evaluation.significance import paired_tests  # SciPy is slow to import.

    tests = {}
    for name in HEADLINE:
        values = np.array([[getattr(night.agreement, name) for night in pair] for pair in pairs])
        ours, theirs = values[~np.isnan(values).any(1)].T
        tests[name] = PairedTest(
            nights=len(ours),
            mean=mean_and_sd(ours)[0],
            mean_versus=mean_and_sd(theirs)[0],
            wins=int((ours > theirs).sum()),
            losses=int((ours < theirs).sum()),
            p_value=paired_tests(ours, {"versus": theirs})["versus"],
        )
    return tests
