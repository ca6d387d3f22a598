"""Why one epoch got its stage."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.core.stages import STAGES
from nap_jax.shae.ensemble import GLOBAL
from nap_jax.shae.model import Shae


@dataclass(frozen=True)
class Account:
    """One classifier's margin for the stage: its base value plus a SHAP value a feature."""

    probability: float
    base: float
    shap: dict[str, float]
    """The largest first, whatever their sign."""
    values: dict[str, float]


@dataclass(frozen=True)
class Reasons:
    epoch: int
    stage: str
    probabilities: dict[str, float]
    accounts: dict[str, Account]
    """Of the two classifiers that make up the stage's score: its expert, and the global one."""


def reasons_for(model: Shae, table: FeatureTable, epoch: int) -> Reasons:
    if not 0 <= epoch < len(table.values):
        raise InputError(f"{table.name}: its epochs are 0 to {len(table.values) - 1}, not {epoch}.")
    if not table.complete[epoch]:
        raise InputError(f"{table.name}: epoch {epoch} has no stage, since it lacks features.")
    row = model.rows(table)[[table.complete[:epoch].sum()]]
    probabilities = model.predict(table)[epoch]
    stage = int(probabilities.argmax())
    return Reasons(
        epoch=epoch,
        stage=STAGES[stage],
        probabilities=dict(zip(STAGES, probabilities.tolist(), strict=True)),
        accounts={
            f"{STAGES[stage]} expert": _account(model, row, role=stage, output=0),
            "global classifier": _account(model, row, role=GLOBAL, output=stage),
        },
    )


def _account(model: Shae, row: Float[np.ndarray, "1 column"], role: int, output: int) -> Account:
    classifier, names = model.classifiers[role], model.columns
    *shap, base = classifier.shap(row)[0, output].tolist()
    pairs = sorted(zip(classifier.columns, shap, strict=True), key=lambda pair: -abs(pair[1]))
    return Account(
        probability=float(classifier.probabilities(row)[0, output]),
        base=base,
        shap={names[column]: value for column, value in pairs},
        values={names[column]: float(row[0, column]) for column, _ in pairs},
    )
