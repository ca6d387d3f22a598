"""The sleep statistics of one night. A figure that the night does not define is None."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from jaxtyping import Bool, Int

from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, N1, N_STAGES, REM, STAGES, UNSCORED, W
from nap_jax.evaluation.metrics import agreement

MINUTES_PER_EPOCH = EPOCH_SECONDS / 60
PERSISTENT_SLEEP_MINUTES = 10

DEFINITIONS = {
    "time_in_bed": "lights off to lights on; unless marked, the first to the last scored epoch",
    "total_sleep_time": "N1, N2, N3 and REM",
    "sleep_period_time": "the first to the last epoch of sleep",
    "sleep_efficiency": "total sleep time as a percentage of time in bed",
    "sleep_onset_latency": "lights off to the first epoch of sleep",
    "persistent_sleep_latency": f"lights off to {PERSISTENT_SLEEP_MINUTES} minutes of sleep on end",
    "rem_latency": "the first epoch of sleep to the first of REM",
    "wake_after_sleep_onset": "wake within the sleep period",
    "awakenings": "the number of runs of wake within the sleep period",
    "unscored": "time in bed without a stage, which is neither sleep nor wake",
}
_UNITS = {"sleep_efficiency": " (%)", "awakenings": ""}


def title_of(name: str) -> str:
    """A statistic's name for a reader, with its unit.

    >>> title_of("rem_latency"), title_of("minutes_N2")
    ('REM latency (min)', 'N2 (min)')
    """
    words = name.removeprefix("minutes_").replace("_", " ").replace("rem ", "REM ")
    return words[0].upper() + words[1:] + _UNITS.get(name, " (min)")


@dataclass(frozen=True)
class SleepStatistics:
    """See `DEFINITIONS`. Times are in minutes, and all but `epochs` concern the time in bed."""

    epochs: dict[str, int]
    """The count of each label in the whole hypnogram."""
    time_in_bed: float
    total_sleep_time: float
    sleep_period_time: float | None
    sleep_efficiency: float | None
    sleep_onset_latency: float | None
    persistent_sleep_latency: float | None
    rem_latency: float | None
    wake_after_sleep_onset: float | None
    awakenings: int | None
    unscored: float
    minutes: dict[str, float]
    percent_of_sleep: dict[str, float | None]
    transitions: dict[str, dict[str, int]]
    """From a stage, to a stage: how often an epoch of one is followed by one of the other."""
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return asdict(self)

    def as_row(self) -> dict[str, float | None]:
        """One row of a table of nights."""
        return {
            **{name: getattr(self, name) for name in DEFINITIONS},
            **{f"minutes_{stage}": value for stage, value in self.minutes.items()},
            **{f"percent_{stage}": value for stage, value in self.percent_of_sleep.items()},
            **{f"{a}_to_{b}": n for a, row in self.transitions.items() for b, n in row.items()},
        }

    def of_staging(self) -> dict[str, float | None]:
        """The figures on which two scorings of the same epochs can differ."""
        names = [name for name in DEFINITIONS if name not in ("time_in_bed", "unscored")]
        names += [f"minutes_{stage}" for stage in STAGES[N1:]]
        row = self.as_row()
        return {name: row[name] for name in names}


def sleep_statistics(hypnogram: Hypnogram) -> SleepStatistics:
    """The statistics between lights off and lights on.

    >>> night = sleep_statistics(Hypnogram(np.array([0, 0, 1, 2, 0, 2, 0, 0])))
    >>> night.sleep_onset_latency, night.wake_after_sleep_onset, night.rem_latency
    (1.0, 0.5, None)
    """
    first, stop = hypnogram.in_bed()
    stages = hypnogram.window(first, stop)
    beyond = max(-first, 0) + max(stop - len(hypnogram), 0)
    overhang = f"{beyond} epochs in bed lie beyond the hypnogram's ends and count as unscored."
    asleep = stages > W
    sleep = np.flatnonzero(asleep)
    slept = len(sleep) > 0
    period = stages[sleep[0] : sleep[-1] + 1] if slept else stages[:0]
    scored_period = period[period != UNSCORED]
    counts = np.bincount(stages[stages != UNSCORED], minlength=N_STAGES)
    persistent = round(PERSISTENT_SLEEP_MINUTES / MINUTES_PER_EPOCH)

    return SleepStatistics(
        epochs=hypnogram.counts(),
        time_in_bed=_minutes(len(stages)),
        total_sleep_time=_minutes(len(sleep)),
        sleep_period_time=_minutes(len(period)) if slept else None,
        sleep_efficiency=_percent(len(sleep), len(stages)),
        sleep_onset_latency=_latency(asleep),
        persistent_sleep_latency=_latency(asleep, persistent),
        rem_latency=_latency(period == REM),
        wake_after_sleep_onset=_minutes((period == W).sum()) if slept else None,
        awakenings=int(_transitions(scored_period)[N1:, W].sum()) if slept else None,
        unscored=_minutes((stages == UNSCORED).sum()),
        minutes=dict(zip(STAGES, map(_minutes, counts), strict=True)),
        percent_of_sleep={STAGES[s]: _percent(counts[s], len(sleep)) for s in range(N1, N_STAGES)},
        transitions={
            stage: dict(zip(STAGES, row, strict=True))
            for stage, row in zip(STAGES, _transitions(stages).tolist(), strict=True)
        },
        warnings=(*hypnogram.warnings, overhang) if beyond else hypnogram.warnings,
    )


def _minutes(epochs: int | np.integer) -> float:
    return float(epochs * MINUTES_PER_EPOCH)


def _percent(part: int | np.integer, whole: int) -> float | None:
    return round(float(100 * part / whole), 4) if whole else None


def _latency(mask: Bool[np.ndarray, " epoch"], run: int = 1) -> float | None:
    """Minutes until the mask first holds for `run` epochs on end."""
    so_far = np.concatenate([[0], np.cumsum(mask)])
    starts = np.flatnonzero(so_far[run:] - so_far[:-run] == run)
    return _minutes(starts[0]) if len(starts) else None


def _transitions(stages: Int[np.ndarray, " epoch"]) -> Int[np.ndarray, "before after"]:
    return agreement(stages[:-1], stages[1:]).confusion
