"""A fitted SHAE, and its file."""

from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable, Input
from nap_jax.core.stages import N_STAGES
from nap_jax.io.model_file import ModelFile
from nap_jax.shae.context import view_names
from nap_jax.shae.ensemble import GLOBAL, ROLES, Classifier, stage_scores
from nap_jax.shae.epochs import rows_of
from nap_jax.shae.recipe import ShaeRecipe
from nap_jax.shae.trees import LIBRARIES, Effort, Rows

PerStage = Float[np.ndarray, "epoch stage"]

FEATURES_VERSION = 1
"""Raise it when a feature or a view changes its meaning, so that older models are refused."""


@dataclass(frozen=True, eq=False, repr=False)
class Shae:
    features: tuple[str, ...]
    """What a night's table must hold."""
    inputs: tuple[Input, ...]
    """The channels that it needs; empty if it was fitted on tables."""
    recipe: ShaeRecipe
    classifiers: tuple[Classifier, ...]
    """In the order of `ROLES`, as are `weights` and `importance`."""
    weights: Float[np.ndarray, " role"]
    importance: Float[np.ndarray, "role column"]
    """The mean absolute SHAP values that ranked `columns`."""
    history: Float[np.ndarray, " generation"]
    """The search's best validation macro-F1 so far, after each generation."""
    training_data: str = ""

    kind: ClassVar = "shae"

    @property
    def columns(self) -> tuple[str, ...]:
        """What the classifiers choose from: the features, or all their views."""
        return view_names(self.features) if self.recipe.context else self.features

    @property
    def sizes(self) -> list[int]:
        return [len(classifier.columns) for classifier in self.classifiers]

    @property
    def feature_shares(self) -> Float[np.ndarray, "role feature"]:
        """Each feature's share of a role's importance, over all its views."""
        total = self.importance.reshape(len(ROLES), -1, len(self.features)).sum(axis=1)
        return total / np.maximum(total.sum(axis=1, keepdims=True), 1e-12)

    def rows(self, table: FeatureTable) -> Rows:
        """The `columns` of a night's complete epochs."""
        if table.features != self.features:
            missing = [name for name in self.features if name not in table.features]
            cause = f"it lacks '{missing[0]}'" if missing else "it has others, or another order"
            raise InputError(f"{table.name}: its features are not the model's ({cause}).")
        return rows_of(table, self.recipe.context)

    def votes(self, table: FeatureTable) -> tuple[PerStage, PerStage]:
        """The experts' probabilities and the global classifier's; NaN on incomplete epochs."""
        rows = self.rows(table)
        votes = np.full((len(table.values), 2 * N_STAGES), np.nan, np.float32)
        votes[table.complete] = np.hstack([one.probabilities(rows) for one in self.classifiers])
        return votes[:, :GLOBAL], votes[:, GLOBAL:]

    def predict(self, table: FeatureTable) -> PerStage:
        """Stage probabilities; NaN on epochs that lack a feature."""
        return fused(self.weights, *self.votes(table))

    @cached_property
    def provenance(self) -> dict[str, str]:
        return self._file().provenance

    def save(self, path: str | Path) -> None:
        self._file().save(path)

    def _file(self) -> ModelFile:
        arrays = {"weights": self.weights, "importance": self.importance, "history": self.history}
        for role, classifier in zip(ROLES, self.classifiers, strict=True):
            arrays[f"{role}/trees"] = np.frombuffer(classifier.trees.to_bytes(), np.uint8)
            arrays[f"{role}/columns"] = classifier.columns
        features = {"version": FEATURES_VERSION, "features": self.features, "inputs": self.inputs}
        scores = {"validation_macro_f1": round(float(self.history[-1]), 4)}
        config = asdict(self.recipe)
        return ModelFile(self.kind, arrays, config, features, self.training_data, scores)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        file = ModelFile.load(path, cls.kind)
        if file.preprocessing["version"] != FEATURES_VERSION:
            raise InputError(f"{path}: another release defined its features, so fit it again.")
        efforts = {name: Effort(**file.config[name]) for name in ("trial", "final")}
        recipe, arrays = ShaeRecipe(**{**file.config, **efforts}), file.arrays
        read = LIBRARIES[recipe.classifier].from_bytes
        return cls(
            features=tuple(file.preprocessing["features"]),
            inputs=tuple(Input(*fields) for fields in file.preprocessing["inputs"]),
            recipe=recipe,
            classifiers=tuple(
                Classifier(read(arrays[f"{role}/trees"].tobytes()), arrays[f"{role}/columns"])
                for role in ROLES
            ),
            weights=arrays["weights"],
            importance=arrays["importance"],
            history=arrays["history"],
            training_data=file.training_data,
        )

    def __repr__(self) -> str:
        roles = zip(ROLES, self.sizes, self.weights, strict=True)
        parts = (f"{role}: {size} features, weight {weight:.2f}" for role, size, weight in roles)
        return f"Shae({'; '.join(parts)})"


def fused(weights: Float[np.ndarray, " role"], experts: PerStage, overall: PerStage) -> PerStage:
    """The stage scores, scaled to add up to 1."""
    scores = np.asarray(stage_scores(weights, experts.T, overall.T)).T
    return scores / scores.sum(axis=1, keepdims=True)
