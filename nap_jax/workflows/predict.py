"""Running each predictor on each channel that it suits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor, Suitability
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import N_STAGES
from nap_jax.core.streams import Streams
from nap_jax.io.arrays import Rates
from nap_jax.io.montage import MODALITIES
from nap_jax.workflows.load import Named, load_recording


def load_stageable(
    source: Any, predictors: Sequence[Suitability], named: Named, rate: Rates | None = None
) -> Recording:
    """The channels that the predictors can use. Other kinds are not read, unless they are named."""
    if not isinstance(source, Recording):
        staged = {modality for predictor in predictors for modality in predictor.modalities}
        modalities = [m for m in MODALITIES if m in staged or named.get(m)]
        source = load_recording(source, modalities=modalities, rate=rate, **named)
    return keep_stageable(source, predictors)


def keep_stageable(recording: Recording, predictors: Sequence[Suitability]) -> Recording:
    """Drop the channels that no predictor can use, and warn of those that only some can."""
    channels, dropped, warnings = [], dict(recording.dropped), list(recording.warnings)
    for channel in recording.channels:
        candidates = [p for p in predictors if channel.modality in p.modalities]
        obstacles = [
            f"{p.name} needs a rate above {p.min_rate:g} Hz, not {channel.rate:g} Hz"
            for p in candidates
            if not _suits(p, channel)
        ]
        if len(obstacles) < len(candidates):
            channels.append(channel)
            warnings += [f"{channel.name}: {obstacle}, and skips it." for obstacle in obstacles]
        else:
            unwanted = f"none of the chosen predictors stages {channel.modality.upper()}"
            dropped[channel.name] = ", and ".join(obstacles) or unwanted
    if not channels:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in dropped.items())
        raise InputError(f"{recording.name}: the predictors can use no channel ({reasons}).")
    return replace(recording, channels=tuple(channels), dropped=dropped, warnings=tuple(warnings))


def predict_streams(recording: Recording, predictors: Sequence[Predictor]) -> Streams:
    """The streams of a recording that `keep_stageable` has passed; NaN where a predictor skips."""
    probabilities, channel_names, predictor_names = {}, {}, {}
    for modality in dict.fromkeys(channel.modality for channel in recording.channels):
        channels = [channel for channel in recording.channels if channel.modality == modality]
        suited = [predictor for predictor in predictors if modality in predictor.modalities]
        grid = np.array([[_stream(predictor, c) for predictor in suited] for c in channels])
        probabilities[modality] = np.moveaxis(grid, 2, 0)
        channel_names[modality] = tuple(channel.name for channel in channels)
        predictor_names[modality] = tuple(predictor.name for predictor in suited)
    return Streams(probabilities, channel_names, predictor_names)


def _suits(predictor: Suitability, channel: Channel) -> bool:
    return channel.rate > predictor.min_rate


def _stream(predictor: Predictor, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
    shape = (len(channel.usable), N_STAGES)
    if not _suits(predictor, channel):
        return np.full(shape, np.nan, np.float32)
    stream = np.asarray(predictor(channel), np.float32)
    if stream.shape != shape:
        raise InputError(f"The predictor {predictor.name} gave shape {stream.shape}, not {shape}.")
    stream = np.where((channel.usable & np.isfinite(stream).all(axis=1))[:, None], stream, np.nan)
    if (stream < 0).any() or (np.abs(stream.sum(axis=1) - 1) > 1e-2).any():
        raise InputError(f"The predictor {predictor.name} gave rows that are not probabilities.")
    return stream
