"""Agreement between a scoring and the truth. Epochs unscored on either side are left out."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.hypnogram import most_likely
from nap_jax.core.stages import N_STAGES, STAGES, UNSCORED
from nap_jax.core.streams import Fusion, Streams

Stages = Int[np.ndarray, " epoch"]
Probabilities = Float[np.ndarray, "epoch stage"]


@dataclass(frozen=True, eq=False)
class Agreement:
    """A confusion matrix and the figures that follow from it. Undefined figures are NaN."""

    confusion: Int[np.ndarray, "true predicted"]

    @property
    def accuracy(self) -> float:
        return float(_ratio(np.trace(self.confusion), self.confusion.sum()))

    @property
    def kappa(self) -> float:
        """Cohen's kappa."""
        by_chance = self.confusion.sum(0) @ self.confusion.sum(1)
        chance = _ratio(by_chance, self.confusion.sum() ** 2)
        return float(_ratio(self.accuracy - chance, 1 - chance))

    @property
    def f1(self) -> Float[np.ndarray, " stage"]:
        """NaN for a stage that is in neither scoring."""
        return _ratio(2 * np.diag(self.confusion), self.confusion.sum(0) + self.confusion.sum(1))

    @property
    def macro_f1(self) -> float:
        """The mean F1 of the stages that are in the truth or in the prediction."""
        return mean_and_sd(self.f1)[0]

    def figures(self) -> dict[str, float]:
        overall = {"accuracy": self.accuracy, "kappa": self.kappa, "macro_f1": self.macro_f1}
        return overall | {f"f1_{name}": float(f1) for name, f1 in zip(STAGES, self.f1, strict=True)}

    def as_json(self) -> dict[str, Any]:
        return {
            **{name: None if np.isnan(value) else value for name, value in self.figures().items()},
            "epochs_compared": int(self.confusion.sum()),
            "confusion": self.confusion.tolist(),
        }


def agreement(truth: Stages, predicted: Stages) -> Agreement:
    scored = (truth != UNSCORED) & (predicted != UNSCORED)
    cells = truth[scored].astype(np.int64) * N_STAGES + predicted[scored]
    return Agreement(np.bincount(cells, minlength=N_STAGES**2).reshape(N_STAGES, N_STAGES))


class Reliability(NamedTuple):
    """Sums over the epochs in each equal-width bin of confidence, so nights pool by addition."""

    epochs: Float[np.ndarray, " bin"]
    confidence: Float[np.ndarray, " bin"]
    correct: Float[np.ndarray, " bin"]

    @property
    def error(self) -> float:
        """Expected calibration error: |confidence - accuracy|, averaged over the bins' epochs."""
        return float(_ratio(np.abs(self.confidence - self.correct).sum(), self.epochs.sum()))

    def curve(self) -> Float[np.ndarray, "3 filled_bin"]:
        """The epochs, mean confidence and accuracy of each bin that is not empty."""
        epochs, confidence, correct = np.array(self)[:, self.epochs > 0]
        return np.stack([epochs, confidence / epochs, correct / epochs])

    def as_json(self) -> dict[str, Any]:
        bins = [
            {"epochs": int(epochs), "confidence": rounded(mean), "accuracy": rounded(accuracy)}
            for epochs, mean, accuracy in self.curve().T.tolist()
        ]
        return {"error": rounded(self.error), "bins": bins}


def reliability(truth: Stages, probabilities: Probabilities, bins: int = 15) -> Reliability:
    predicted = most_likely(probabilities)
    scored = (truth != UNSCORED) & (predicted != UNSCORED)
    confidence = probabilities[scored].max(-1).astype(np.float64)
    in_bin = np.clip(confidence * bins, 0, bins - 1).astype(int)
    summands = None, confidence, (predicted == truth)[scored]
    return Reliability(*(np.bincount(in_bin, summand, bins) for summand in summands))


def calibration_error(truth: Stages, probabilities: Probabilities, bins: int = 15) -> float:
    return reliability(truth, probabilities, bins).error


@dataclass(frozen=True, eq=False)
class Scores:
    """One method's agreement with the truth on many recordings."""

    recordings: tuple[Agreement, ...]
    calibration_error: float

    @property
    def pooled(self) -> Agreement:
        return Agreement(np.sum([night.confusion for night in self.recordings], axis=0))

    def per_recording(self, figure: str = "macro_f1") -> Float[np.ndarray, " recording"]:
        return np.array([own[figure] for own in self._figures])

    @cached_property
    def _figures(self) -> list[dict[str, float]]:
        return [night.figures() for night in self.recordings]

    def mean(self, figure: str = "macro_f1") -> float:
        return mean_and_sd(self.per_recording(figure))[0]

    def sd(self, figure: str = "macro_f1") -> float:
        return mean_and_sd(self.per_recording(figure))[1]

    def as_json(self) -> dict[str, Any]:
        pooled = self.pooled.figures()
        return {
            "recordings": len(self.recordings),
            "pooled": {name: rounded(value) for name, value in pooled.items()},
            "mean": {name: rounded(self.mean(name)) for name in pooled},
            "sd": {name: rounded(self.sd(name)) for name in pooled},
            "calibration_error": rounded(self.calibration_error),
            "confusion": self.pooled.confusion.tolist(),
        }


def score(truths: Sequence[Stages], probabilities: Sequence[Probabilities]) -> Scores:
    """Score one method's probabilities, recording by recording."""
    pairs = zip(truths, probabilities, strict=True)
    return Scores(
        recordings=tuple(agreement(truth, most_likely(night)) for truth, night in pairs),
        calibration_error=calibration_error(np.concatenate(truths), np.concatenate(probabilities)),
    )


def fused_with_truth(
    fuse: Callable[[Streams], Fusion], nights: Iterable[Streams]
) -> list[tuple[Any, Probabilities]]:
    """Each night's own stages, and its fused probabilities."""
    return [(night.stages, fuse(night).probabilities) for night in nights]


def score_fusion(fuse: Callable[[Streams], Fusion], nights: Iterable[Streams]) -> Scores:
    """Score a way of fusing streams against the stages that come with them."""
    return score(*zip(*fused_with_truth(fuse, nights), strict=True))


def _ratio(above: Any, below: Any) -> Any:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.true_divide(above, below)


def mean_and_sd(values: Float[np.ndarray, " value"]) -> tuple[float, float]:
    """Of the values that are not NaN; NaN themselves if those are too few."""
    defined = values[~np.isnan(values)]
    mean = defined.mean() if len(defined) else np.nan
    return float(mean), float(defined.std(ddof=1) if len(defined) > 1 else np.nan)


def rounded(value: float) -> float | None:
    """For JSON, which has no NaN."""
    return None if np.isnan(value) else round(value, 4)
