"""The scored epochs of many nights, and samples of them to learn from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Bool, Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.core.stages import N_STAGES, STAGES, UNSCORED
from nap_jax.shae.context import VIEWS, with_context
from nap_jax.shae.trees import Examples, Rows


def rows_of(table: FeatureTable, context: bool) -> Rows:
    """What the classifiers see of a night's complete epochs."""
    values = table.values[table.complete].astype(np.float32)
    if not len(values):
        raise InputError(f"{table.name}: none of its epochs has all of the features.")
    return with_context(values) if context else values


@dataclass(frozen=True, eq=False)
class Epochs:
    rows: Rows
    stages: Int[np.ndarray, " epoch"]
    subjects: np.ndarray

    @classmethod
    def of(cls, tables: Sequence[FeatureTable], context: bool) -> Self:
        stages, subjects, scored_by_night = [], [], []
        for table in tables:
            if table.stages is None or table.subject is None:
                raise InputError(f"{table.name}: to learn from it, give its stages and subject.")
            labels = table.stages[table.complete]
            scored = labels != UNSCORED
            if not scored.any():
                raise InputError(f"{table.name}: no epoch has both a stage and all features.")
            scored_by_night.append(scored)
            stages.append(labels[scored])
            subjects.append(np.full(scored.sum(), table.subject))
        # A night's rows can take 8 MB, and joining a list of them would hold each twice.
        width = len(tables[0].features) * (len(VIEWS) if context else 1)
        rows = np.empty((sum(map(len, stages)), width), np.float32)
        places = np.split(rows, np.cumsum([len(own) for own in stages[:-1]], dtype=int))
        for table, scored, place in zip(tables, scored_by_night, places, strict=True):
            place[:] = rows_of(table, context)[scored]
        return cls(rows, np.concatenate(stages), np.concatenate(subjects))

    def sample(
        self, per_stage: int, seed: int, among: Bool[np.ndarray, " epoch"] | bool = True
    ) -> Examples:
        """At most `per_stage` epochs of each stage: more of a common one would add little.

        A stage's total weight goes with the square root of its true count, whatever `per_stage`.
        So a trial classifier leans as the final one will, and the same fusion weights suit both.
        """
        rng = np.random.default_rng(seed)
        by_stage = [np.flatnonzero(among & (self.stages == stage)) for stage in range(N_STAGES)]
        counts = np.array([len(own) for own in by_stage])
        if not counts.all():
            raise InputError(
                f"Too few subjects have any {STAGES[counts.argmin()]} to both learn and validate "
                "it; add more nights."
            )
        taken = np.concatenate([rng.permutation(own)[:per_stage] for own in by_stage])
        taken = rng.permutation(taken)
        weights: Float[np.ndarray, " stage"] = np.sqrt(counts) / np.minimum(counts, per_stage)
        stages = self.stages[taken]
        return Examples(self.rows[taken], stages, weights[stages] / weights[stages].mean())
