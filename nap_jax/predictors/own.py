"""A user's own predictor: any function or object that maps a channel to stage probabilities."""

import uuid
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predict, Predictor
from nap_jax.core.recording import Channel


@dataclass(frozen=True, eq=False)
class _Completed:
    predict: Predict
    name: str
    modalities: tuple[str, ...]
    min_rate: float
    provenance: Mapping[str, Any]

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        return self.predict(channel)


def as_predictor(predict: Predict) -> Predictor:
    """Fill in what it does not say of itself: by default it stages EEG, at any rate."""
    if isinstance(predict, type):
        raise InputError(f"{predict.__name__} is a class; pass an instance of it as the predictor.")
    if not callable(predict):
        raise InputError(f"{predict!r} is no predictor; pass a name, or a function of a channel.")
    name = getattr(predict, "name", getattr(predict, "__name__", type(predict).__name__))
    modalities = getattr(predict, "modalities", ("eeg",))
    if isinstance(modalities, str):
        raise InputError(f"The predictor {name} must list its modalities, as in ['{modalities}'].")
    if isinstance(predict, Predictor):
        return predict
    # It may have been edited since an earlier run, whose results must not pass for up to date.
    provenance = getattr(predict, "provenance", {"version": f"unknown-{uuid.uuid4().hex[:8]}"})
    return _Completed(predict, name, modalities, getattr(predict, "min_rate", 0), provenance)
