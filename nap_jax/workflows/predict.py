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

_THREADED = ("nap_jax.predictors.bandnet", "nap_jax.predictors.yasa")
"""Where the predictors are that can stage several channels at once. Any other, such as a user's,
is called from the caller's own thread, on one channel after another."""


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
    by_name = {predictor.name: predictor for predictor in predictors}

    def stream(job: tuple[str, Channel]) -> Float[np.ndarray, "epoch stage"]:
        return _stream(by_name[job[0]], job[1])

    jobs = [[(p.name, c) for p in predictors if c.modality in p.modalities] for c in channels]
    shared = [job for row in jobs for job in row if type(by_name[job[0]]).__module__ in _THREADED]
    done = dict(zip(shared, in_threads(stream, shared), strict=True))
    return [[done[job] if job in done else stream(job) for job in row] for row in jobs]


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
