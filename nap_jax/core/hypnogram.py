"""A night's stages on a grid of 30 s epochs."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from typing import Self

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.stages import EPOCH_SECONDS, STAGES, UNSCORED, UNSCORED_LABEL

UNKNOWN_DATE = date(1985, 1, 1)
"""Stands in where only the time of day is known, as it does in anonymised EDF+ files."""
SECONDS_PER_DAY = 24 * 3600


def seconds_between(first: datetime, second: datetime) -> float:
    """From one clock time to another; the shorter way round the clock if a date is unknown."""
    seconds = (second.replace(tzinfo=None) - first.replace(tzinfo=None)).total_seconds()
    if min(first.year, second.year) > UNKNOWN_DATE.year:
        return seconds
    return (seconds + SECONDS_PER_DAY / 2) % SECONDS_PER_DAY - SECONDS_PER_DAY / 2


def undated(clock: time) -> datetime:
    return datetime.combine(UNKNOWN_DATE, clock)


def unless_blanked(start: datetime | None) -> datetime | None:
    """None for midnight on the unknown date, which is how EDF+ writers leave out the time too."""
    return None if start == undated(time()) else start


def nearest_epoch(seconds: float) -> int:
    """The epoch boundary nearest to a time; the earlier one, if it lies halfway."""
    return int(np.ceil(seconds / EPOCH_SECONDS - 0.5))


def most_likely(probabilities: Float[np.ndarray, "*epoch stage"]) -> Int[np.ndarray, "*epoch"]:
    """The likeliest stage of each epoch; `UNSCORED` where its probabilities are NaN."""
    return np.where(np.isnan(probabilities).any(-1), UNSCORED, probabilities.argmax(-1))


@dataclass(frozen=True, eq=False, repr=False)
class Hypnogram:
    """One stage per epoch, from an expert or from a model."""

    stages: Int[np.ndarray, " epoch"]
    probabilities: Float[np.ndarray, "epoch stage"] | None = None
    """A model's belief in each stage; NaN on unscored epochs."""
    start: datetime | None = None
    """The clock time of the first epoch."""
    onset: float | None = 0.0
    """Seconds from the recording's start to the first epoch; None if the source does not say."""
    lights_off: float | None = None
    """Seconds from the first epoch, as is `lights_on`."""
    lights_on: float | None = None
    warnings: tuple[str, ...] = ()
    """What had to be converted, skipped or assumed to read it."""

    @classmethod
    def from_probabilities(
        cls, probabilities: Float[np.ndarray, "epoch stage"], start: datetime | None = None
    ) -> Self:
        return cls(most_likely(probabilities), probabilities, start)

    @property
    def labels(self) -> list[str]:
        return [UNSCORED_LABEL if stage == UNSCORED else STAGES[stage] for stage in self.stages]

    @property
    def onsets(self) -> Float[np.ndarray, " epoch"]:
        """Seconds from the recording's start to each epoch's."""
        return (self.onset or 0.0) + EPOCH_SECONDS * np.arange(len(self))

    @property
    def confidence(self) -> Float[np.ndarray, " epoch"]:
        """The probability of each epoch's stage; NaN where there is none."""
        if self.probabilities is None:
            return np.full(len(self), np.nan)
        own = self.probabilities[np.arange(len(self)), self.stages]
        return np.where(self.stages == UNSCORED, np.nan, own)

    @property
    def recording_start(self) -> datetime | None:
        if self.start is None or self.onset is None:
            return None
        return self.start - timedelta(seconds=self.onset)

    def counts(self) -> dict[str, int]:
        """The number of epochs under each label."""
        labels = self.labels
        return {label: labels.count(label) for label in (*STAGES, UNSCORED_LABEL)}

    def window(self, first: int, stop: int) -> Int[np.ndarray, " window"]:
        """The stages of epochs `first` to `stop - 1`; those beyond either end are unscored."""
        padded = np.pad(self.stages, 1, constant_values=UNSCORED)
        return padded[np.clip(np.arange(first, stop), -1, len(self)) + 1]

    def in_bed(self) -> tuple[int, int]:
        """The first epoch in bed, and the one after the last.

        That is from lights off to lights on or, where they are not marked, from the first scored
        epoch to the last.
        """
        scored = np.flatnonzero(self.stages != UNSCORED)
        first, stop = (int(scored[0]), int(scored[-1]) + 1) if len(scored) else (0, 0)
        if self.lights_off is not None:
            first = nearest_epoch(self.lights_off)
        if self.lights_on is not None:
            stop = nearest_epoch(self.lights_on)
        return first, max(first, stop)

    def __len__(self) -> int:
        return len(self.stages)

    def __repr__(self) -> str:
        counts = ", ".join(f"{label} {count}" for label, count in self.counts().items() if count)
        return f"Hypnogram({len(self)} epochs: {counts})"
