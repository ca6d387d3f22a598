"""Boosted trees behind one small interface: XGBoost, or the paper's CatBoost."""

import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol, Self

import numpy as np
import xgboost
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError

Rows = Float[np.ndarray, "epoch feature"]
Weights = Float[np.ndarray, " epoch"]
Margins = Float[np.ndarray, "epoch output"]
Shap = Float[np.ndarray, "epoch output feature+1"]

DEPTH = 4
BINS = 32
_ROWS_FOR_BIN_EDGES = 1000


@dataclass(frozen=True)
class Effort:
    """How much goes into one classifier."""

    epochs_per_stage: int
    rounds: int
    step: float


class Examples(NamedTuple):
    """What trees learn from, in random order. Every label from 0 up occurs."""

    rows: Rows
    labels: Int[np.ndarray, " epoch"]
    weights: Weights


class Task(NamedTuple):
    """One thing to learn of some rows."""

    labels: Int[np.ndarray, " epoch"]
    seed: int

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1


class Trees(Protocol):
    """Two classes have one output, the log-odds; more have an output each."""

    @classmethod
    def fit(
        cls, rows: Rows, weights: Weights, tasks: Sequence[Task], effort: Effort
    ) -> Iterator[Self]:
        """Trees for each task. Several come at once so that they can share work on the rows."""

    @classmethod
    def from_bytes(cls, data: bytes) -> Self: ...

    def to_bytes(self) -> bytes:
        """In the library's own format, which holds no code."""

    def margins(self, rows: Rows) -> Margins: ...

    def shap(self, rows: Rows) -> Shap:
        """Exact TreeSHAP values, then the base value. They add up to the margin."""


@dataclass(frozen=True, eq=False)
class XGBoost:
    booster: xgboost.Booster

    @classmethod
    def fit(
        cls, rows: Rows, weights: Weights, tasks: Sequence[Task], effort: Effort
    ) -> Iterator[Self]:
        # Binning takes longer than a short fit: so it is done once, with edges from a few rows.
        edges = xgboost.QuantileDMatrix(rows[:_ROWS_FOR_BIN_EDGES], max_bin=BINS)
        table = xgboost.QuantileDMatrix(rows, weight=weights, ref=edges, max_bin=BINS)
        for task in tasks:
            settings: dict[str, Any] = {
                "objective": "binary:logistic",
                "eta": effort.step,
                "max_depth": DEPTH,
                "max_bin": BINS,
                "min_child_weight": 5,
                "colsample_bynode": 0.3,
                "seed": task.seed,
            }
            if task.n_classes > 2:
                settings |= {"objective": "multi:softprob", "num_class": task.n_classes}
            table.set_label(task.labels)
            yield cls(xgboost.train(settings, table, effort.rounds))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(xgboost.Booster(model_file=bytearray(data)))

    def to_bytes(self) -> bytes:
        return bytes(self.booster.save_raw("ubj"))

    def margins(self, rows: Rows) -> Margins:
        return self.booster.inplace_predict(rows, predict_type="margin").reshape(len(rows), -1)

    def shap(self, rows: Rows) -> Shap:
        return self.booster.predict(xgboost.DMatrix(rows), pred_contribs=True, strict_shape=True)


@dataclass(frozen=True, eq=False)
class CatBoost:
    model: Any

    @classmethod
    def fit(
        cls, rows: Rows, weights: Weights, tasks: Sequence[Task], effort: Effort
    ) -> Iterator[Self]:
        for task in tasks:
            # Symmetric trees, one for all classes, each learn less: so they are deeper, and more.
            model = _catboost().CatBoostClassifier(
                iterations=2 * effort.rounds,
                learning_rate=effort.step,
                depth=DEPTH + 2,
                border_count=BINS - 1,
                rsm=0.3,
                random_seed=task.seed,
                verbose=False,
                allow_writing_files=False,
            )
            yield cls(model.fit(rows, task.labels, sample_weight=weights))

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return cls(_catboost().CatBoostClassifier().load_model(blob=data))

    def to_bytes(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "model.cbm"
            self.model.save_model(str(path))
            return path.read_bytes()

    def margins(self, rows: Rows) -> Margins:
        return self.model.predict(rows, prediction_type="RawFormulaVal").reshape(len(rows), -1)

    def shap(self, rows: Rows) -> Shap:
        values = self.model.get_feature_importance(_catboost().Pool(rows), type="ShapValues")
        return values.reshape(len(rows), -1, rows.shape[1] + 1)


LIBRARIES: dict[str, type[Trees]] = {"xgboost": XGBoost, "catboost": CatBoost}


def _catboost() -> Any:
    try:
        import catboost
    except ImportError as error:
        raise InputError(
            "CatBoost is not installed; in nap-jax's folder, run pip install '.[catboost]'."
        ) from error
    return catboost
