"""Running each predictor on each channel that it suits."""

import os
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
from nap_jax.signals.overview import most_telling
from nap_jax.workflows.load import Named, load_recording, scan_recording
from nap_jax.workflows.threads import in_threads

Row = list[Float[np.ndarray, "epoch stage"]]
"""One channel's streams, from each predictor of its modality."""


def load_stageable(
    source: Any, predictors: Sequence[Suitability], named: Named, rate: Rates | None = None
) -> Recording:
    """The channels that the predictors can use."""
    if not isinstance(source, Recording):
        modalities = _modalities(predictors, named)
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


def predict_recording(
    source: Any, predictors: Sequence[Predictor], named: Named, rate: Rates | None
) -> tuple[Recording, Streams]:
    """The channels that the predictors can use, and their streams: NaN where a predictor skips.

    A file's channels are let go as they are staged. Only the `most_telling` keeps its samples.
    """
    if not isinstance(source, str | os.PathLike):
        recording = load_stageable(source, predictors, named, rate)
        return recording, _streams(recording, predictors, _rows(recording.channels, predictors))

    rows: list[Row] = []
    shown: list[Channel] = []

    def stage_some(channels: Sequence[Channel]) -> None:
        if stageable := [c for c in channels if any(_suits(p, c) for p in predictors)]:
            rows.extend(_rows(stageable, predictors))
            shown[:] = [most_telling([*shown, *stageable])]

    account = scan_recording(source, named, _modalities(predictors, named), rate, stage_some)
    recording = keep_stageable(account, predictors)
    channels = tuple(shown[0] if c.name == shown[0].name else c for c in recording.channels)
    return replace(recording, channels=channels), _streams(recording, predictors, rows)


def _modalities(predictors: Sequence[Suitability], named: Named) -> list[str]:
    """Those to read. A named channel that nothing stages is read too, and dropped by name."""
    staged = {modality for predictor in predictors for modality in predictor.modalities}
    return [modality for modality in MODALITIES if modality in staged or named.get(modality)]


def _rows(channels: Sequence[Channel], predictors: Sequence[Predictor]) -> list[Row]:
    # Predictor by predictor, so that the jobs which run side by side take equally long.
    jobs = [(p, c) for p in predictors for c in channels if c.modality in p.modalities]
    threaded = [(p, c) for p, c in jobs if _is_thread_safe(p)]
    ready = iter(in_threads(lambda job: _stream(*job), threaded))
    streams = [(c, next(ready) if _is_thread_safe(p) else _stream(p, c)) for p, c in jobs]
    return [[stream for c, stream in streams if c is channel] for channel in channels]


def _is_thread_safe(predictor: Predictor) -> bool:
    """Any other, such as a user's, is called from the caller's thread, a channel at a time."""
    return type(predictor).__module__ in ("nap_jax.predictors.bandnet", "nap_jax.predictors.yasa")


def _streams(recording: Recording, predictors: Sequence[Predictor], rows: Sequence[Row]) -> Streams:
    probabilities, channel_names, predictor_names = {}, {}, {}
    for modality in dict.fromkeys(channel.modality for channel in recording.channels):
        own = [n for n, channel in enumerate(recording.channels) if channel.modality == modality]
        probabilities[modality] = np.moveaxis(np.array([rows[n] for n in own]), 2, 0)
        channel_names[modality] = tuple(recording.channels[n].name for n in own)
        predictor_names[modality] = tuple(p.name for p in predictors if modality in p.modalities)
    return Streams(probabilities, channel_names, predictor_names)


def _suits(predictor: Suitability, channel: Channel) -> bool:
    return channel.modality in predictor.modalities and channel.rate > predictor.min_rate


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
