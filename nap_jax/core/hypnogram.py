"""A night's stages on a grid of 30 s epochs."""

from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.stages import STAGES, UNSCORED, UNSCORED_LABEL


def most_likely(probabilities: Float[np.ndarray, "*epoch stage"]) -> Int[np.ndarray, "*epoch"]:
    """The likeliest stage of each epoch; `UNSCORED` where its probabilities are NaN."""
    return np.where(np.isnan(probabilities).any(-1), UNSCORED, probabilities.argmax(-1))


@dataclass(frozen=True, eq=False)
class Hypnogram:
    """One stage per epoch, from an expert or from a model."""

    stages: Int[np.ndarray, " epoch"]
    probabilities: Float[np.ndarray, "epoch stage"] | None = None
    """A model's belief in each stage; NaN on unscored epochs."""
    start: datetime | None = None
    """The clock time of the first epoch."""

    @classmethod
    def from_probabilities(
        cls, probabilities: Float[np.ndarray, "epoch stage"], start: datetime | None = None
    ) -> Self:
        return cls(most_likely(probabilities), probabilities, start)

    @property
    def labels(self) -> list[str]:
        return [UNSCORED_LABEL if stage == UNSCORED else STAGES[stage] for stage in self.stages]

    def __len__(self) -> int:
        return len(self.stages)
