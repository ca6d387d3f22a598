"""The six classifiers, and the sum that fuses them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from jaxtyping import Float, Int
from scipy.special import expit, softmax

from nap_jax.core.stages import N_STAGES, STAGES
from nap_jax.shae.recipe import ShaeRecipe
from nap_jax.shae.trees import LIBRARIES, Effort, Examples, Rows, Shap, Task, Trees

ROLES = (*STAGES, "global")
"""An expert for each stage against the rest, then one classifier of all five."""
GLOBAL = N_STAGES

AnyArray = Any
"""NumPy's or JAX's. To name the latter would load JAX, which staging does without."""


@dataclass(frozen=True, eq=False)
class Classifier:
    """Trees on a subset of the features. Its methods take rows with all of them."""

    trees: Trees
    columns: Int[np.ndarray, " chosen"]

    @classmethod
    def fit(
        cls,
        examples: Examples,
        roles: Iterable[int],
        columns: Int[np.ndarray, " chosen"],
        effort: Effort,
        recipe: ShaeRecipe,
    ) -> list[Self]:
        """One for each role, all on the same columns."""
        rows, stages, weights = examples
        tasks = [
            Task(stages if role == GLOBAL else (stages == role).astype(int), recipe.seed + role)
            for role in roles
        ]
        fitted = LIBRARIES[recipe.classifier].fit(
            rows.take(columns, axis=1), weights, tasks, effort
        )
        return [cls(trees, columns) for trees in fitted]

    def probabilities(self, rows: Rows) -> Float[np.ndarray, "epoch output"]:
        """An expert has one output, its stage; the global classifier has five."""
        margins = self.trees.margins(rows.take(self.columns, axis=1)).astype(np.float32)
        return expit(margins) if margins.shape[1] == 1 else softmax(margins, axis=1)

    def shap(self, rows: Rows) -> Shap:
        return self.trees.shap(rows.take(self.columns, axis=1))


def stage_scores(
    weights: Float[AnyArray, " role"],
    experts: Float[AnyArray, "stage epoch"],
    overall: Float[AnyArray, "stage epoch"],
) -> Float[AnyArray, "stage epoch"]:
    """The score of stage c is `w_c p_c + w_global g_c`. For NumPy and JAX arrays alike."""
    return weights[:GLOBAL, None] * experts + weights[GLOBAL] * overall
