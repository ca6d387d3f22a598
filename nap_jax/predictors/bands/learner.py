"""Training bandnet on a cohort on disk."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import PyTree

from nap_jax.io.band_tables import BandNight
from nap_jax.io.prepared_nights import PreparedNight
from nap_jax.predictors.bandnet import Bandnet, log_band_powers
from nap_jax.predictors.bands.networks import DilatedNet
from nap_jax.predictors.bands.training import BandRecipe, band_task
from nap_jax.training.loop import Schedule, Task


@dataclass(frozen=True)
class BandLearner:
    network: DilatedNet
    preprocessing: Mapping[str, Any]
    schedule: Schedule
    batch: int = BandRecipe.segments

    prepare = staticmethod(log_band_powers)

    def task(self, nights: Sequence[PreparedNight]) -> tuple[Task, PyTree]:
        return band_task(self.network, nights, BandRecipe(self.schedule, self.batch), _unbroken)

    def model(self, params: PyTree, nights: Sequence[PreparedNight]) -> Bandnet:
        return Bandnet(self.network, params, preprocessing=self.preprocessing)


def _unbroken(night: PreparedNight, rng: np.random.Generator) -> BandNight:
    """The usable epochs of a random channel, on every channel that has them all."""
    epochs = rng.choice(night.usable[night.usable.any(1)])
    channels = np.flatnonzero(night.usable[:, epochs].all(1)).tolist()
    log_power = np.stack([night.inputs(channel)[epochs] for channel in channels], axis=1)
    modalities = tuple(night.modalities[channel] for channel in channels)
    return BandNight(night.name, night.subject, night.stages[epochs], log_power, modalities)
