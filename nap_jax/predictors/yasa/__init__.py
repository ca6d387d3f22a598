"""YASA's pretrained classifier (Vallat and Walker 2021): its trees, on features computed here."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from typing import Any

import numpy as np
from jaxtyping import Float

from nap_jax.core.recording import Channel
from nap_jax.predictors.joined import on_usable_epochs
from nap_jax.predictors.needs import YASA
from nap_jax.predictors.yasa.classifier import load_forest
from nap_jax.predictors.yasa.features import signal_features, time_features
from nap_jax.predictors.yasa.forest import Forest


@dataclass(frozen=True)
class Yasa:
    """Boosted trees on 65 features of one EEG channel, trained on NSRR cohorts."""

    name: str = YASA.name
    modalities: tuple[str, ...] = YASA.modalities
    min_rate: float = YASA.min_rate
    forest: Forest = field(default_factory=load_forest, repr=False)

    @property
    def provenance(self) -> Mapping[str, Any]:
        return {"version": version("yasa"), "classifier": "EEG only, no age or sex"}

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        def predict(joined: Channel) -> Float[np.ndarray, "kept stage"]:
            return self.forest(signal_features(joined) | time_features(channel.usable))

        # YASA scales features by the whole night's, so it must never see a failed stretch.
        return predict(channel) if channel.usable.all() else on_usable_epochs(predict, channel)
