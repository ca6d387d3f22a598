"""The course of a simulated night: sleep cycles, brief awakenings, and the day after."""

import numpy as np
from jaxtyping import Int

from nap_jax.core.stages import EPOCH_SECONDS, N1, N2, N3, REM, W

EPOCHS_PER_MINUTE = 60 // EPOCH_SECONDS
EPOCHS_PER_DAY = 24 * 60 * EPOCHS_PER_MINUTE
CYCLES_PER_NIGHT = 5
AWAKENINGS_PER_NIGHT = 12


def simulate_stages(n_epochs: int, rng: np.random.Generator) -> Int[np.ndarray, " epoch"]:
    """Stages from bedtime on. A recording longer than a day holds a night for each day."""
    days = [_day(rng) for _ in range(n_epochs // EPOCHS_PER_DAY + 1)]
    return np.concatenate(days)[:n_epochs]


def _day(rng: np.random.Generator) -> Int[np.ndarray, " epoch"]:
    bouts = [(W, 10.0), *(bout for index in range(CYCLES_PER_NIGHT) for bout in _cycle(index))]
    stages, minutes = np.array(bouts).T
    epochs = np.ceil(minutes * EPOCHS_PER_MINUTE * rng.lognormal(0, 0.2, len(bouts)))
    night = np.repeat(stages.astype(int), epochs.astype(int))

    # Light sleep and REM break easily, and the way back leads through N1.
    for epoch in rng.choice(np.flatnonzero(np.isin(night, (N2, REM))), AWAKENINGS_PER_NIGHT):
        awake = rng.geometric(0.5)
        night[epoch : epoch + awake] = W
        night[epoch + awake : epoch + awake + rng.integers(1, 4)] = N1
    return np.pad(night, (0, EPOCHS_PER_DAY - len(night)), constant_values=W)


def _cycle(index: int) -> list[tuple[int, float]]:
    """Typical minutes of each bout. Deep sleep fades over the night as REM grows."""
    deep, rem = 38 * 0.55**index, 10 + 5 * index
    light = 82 - deep - rem
    return [(N1, 4), (N2, 0.6 * light), (N3, deep), (N2, 0.4 * light), (REM, rem), (W, 2)]
