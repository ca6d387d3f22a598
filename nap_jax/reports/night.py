"""What there is to show of one night."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from jaxtyping import Bool, Float

from nap_jax.core.hypnogram import SECONDS_PER_DAY, Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED
from nap_jax.evaluation.night import Evaluation
from nap_jax.reports.review import Stretch, review_list
from nap_jax.reports.text import elapsed, since_midnight
from nap_jax.signals.overview import Overview

PerEpoch = Float[np.ndarray, " epoch"]


@dataclass(frozen=True, eq=False)
class Night:
    """Only the hypnogram is needed: what is absent is left out of figures and pages."""

    hypnogram: Hypnogram
    signals: Overview | None = None
    dropped: Mapping[str, str] = field(default_factory=dict)
    weights: Mapping[tuple[str, str], PerEpoch] = field(default_factory=dict)
    """By channel and predictor."""
    evaluation: Evaluation | None = None
    """Against an expert."""

    @cached_property
    def review(self) -> list[Stretch]:
        return review_list(self.hypnogram)

    @property
    def disagreement(self) -> Bool[np.ndarray, " epoch"]:
        """Where both the model and an expert give a stage, and not the same one."""
        ours = self.hypnogram.stages
        theirs = self.evaluation.alignment.truth if self.evaluation else ours
        return (ours != theirs) & (ours != UNSCORED) & (theirs != UNSCORED)

    def weights_by(self, axis: str) -> dict[str, PerEpoch]:
        """The share of each `channel`, or of each `predictor`; NaN on unscored epochs."""
        nothing = np.where(self.hypnogram.stages == UNSCORED, np.nan, 0)
        totals: dict[str, PerEpoch] = {}
        for (channel, predictor), weights in self.weights.items():
            name = channel if axis == "channel" else predictor
            totals[name] = totals.get(name, nothing) + weights
        return totals

    def when(self, epoch: int) -> str:
        """The time at which an epoch begins: on the clock if it is known, and else elapsed."""
        if self.hypnogram.start is None:
            return elapsed(self.hypnogram.onsets[epoch])
        seconds = since_midnight(self.hypnogram.start) + epoch * EPOCH_SECONDS
        day, rest = divmod(seconds, SECONDS_PER_DAY)
        clock = elapsed(rest).zfill(len("HH:MM:SS"))
        return f"day {day + 1}, {clock}" if self.spans_days else clock

    @property
    def spans_days(self) -> bool:
        """Whether a time of day alone would be ambiguous."""
        return len(self.hypnogram) * EPOCH_SECONDS > SECONDS_PER_DAY
