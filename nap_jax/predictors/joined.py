"""Hiding failed stretches from the predictors that judge each epoch against the others."""

from dataclasses import replace

import numpy as np
from jaxtyping import Float

from nap_jax.core.predictor import Predict
from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS, N_STAGES
from nap_jax.signals.runs import runs


def on_usable_epochs(predict: Predict, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
    """Stage the usable epochs as if they were recorded end to end. The others are NaN."""
    probabilities = np.full((len(channel.usable), N_STAGES), np.nan, np.float32)
    if channel.usable.any():
        edges = np.round(runs(channel.usable) * EPOCH_SECONDS * channel.rate).astype(int)
        samples = np.concatenate([channel.samples[first:stop] for first, stop in edges])
        joined = replace(channel, samples=samples, usable=channel.usable[channel.usable])
        probabilities[channel.usable] = predict(joined)
    return probabilities
