"""Twelve features for each band of each channel: 204 for two EEG, one EOG and one EMG."""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from jaxtyping import Float

from nap_jax.core.feature_table import FeatureTable, Input
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.descriptors import DESCRIPTORS, Epochs, describe, normalised_entropy
from nap_jax.signals.filters import band_passed, resampled
from nap_jax.signals.spectra import band_powers, in_band, median_welch

RATE = 100
"""Signals are brought to this rate, so that a model suits recordings at any other."""
WELCH_SECONDS = 4
BANDS = {
    "eeg": {
        "delta": (0.5, 4.0),
        "sawtooth": (2.0, 6.0),
        "theta": (4.0, 8.0),
        "alpha": (8.0, 13.0),
        "spindle": (12.0, 14.0),
        "beta": (13.0, 30.0),
    },
    "eog": {
        "0.5-2 Hz": (0.5, 2.0),
        "2-5 Hz": (2.0, 5.0),
        "5-10 Hz": (5.0, 10.0),
        "10-30 Hz": (10.0, 30.0),
    },
    "emg": {"full-band": (0.5, 49.5)},
}
MEASURES = (*DESCRIPTORS, "log power", "spectral entropy")
LEAST_POWER = 1e-12

Measures = Float[np.ndarray, "epoch measure"]


def features_of(
    recording: Recording, each: Callable[..., Iterable[np.ndarray]] = map
) -> FeatureTable:
    """Of all its channels, in their order. `each` is `map`, or the same on several cores."""
    inputs = tuple(map(Input.of, recording.channels))
    values = np.hstack(list(each(channel_features, recording.channels)))
    names = feature_names(inputs)
    return FeatureTable(recording.name, names, values, inputs=inputs, warnings=recording.warnings)


def feature_names(inputs: Sequence[Input]) -> tuple[str, ...]:
    """
    >>> feature_names([Input("C4-M1", "eeg")])[-2:]
    ('C4-M1 beta log power', 'C4-M1 beta spectral entropy')
    """
    return tuple(
        f"{name} {band} {measure}"
        for name, modality, _ in inputs
        for band in BANDS[modality]
        for measure in MEASURES
    )


def channel_features(channel: Channel) -> Float[np.ndarray, "epoch feature"]:
    """NaN on the epochs that are not usable."""
    bands = [_of_envelope(channel)] if channel.is_envelope else list(_of_bands(channel))
    return np.where(channel.usable[:, None], np.hstack(bands), np.nan).astype(np.float32)


def _of_bands(channel: Channel) -> Iterator[Measures]:
    samples = resampled(channel, RATE)
    shape = (len(channel.usable), EPOCH_SECONDS * RATE)
    frequencies, density = median_welch(samples.reshape(shape), RATE, WELCH_SECONDS)
    for band in BANDS[channel.modality].values():
        own = samples if channel.modality == "emg" else band_passed(samples, RATE, *band)
        power = band_powers(frequencies, density, [band])[:, 0]
        yield _measures(own.reshape(shape), power, density[:, in_band(frequencies, band)])


def _of_envelope(channel: Channel) -> Measures:
    """An envelope's level is the muscle's amplitude, so its power keeps the mean."""
    epochs = channel.samples[: len(channel.usable) * EPOCH_SECONDS].reshape(-1, EPOCH_SECONDS)
    _, density = median_welch(epochs, channel.rate, EPOCH_SECONDS)
    return _measures(epochs, (epochs**2).mean(axis=1), density[:, 1:-1])


def _measures(
    epochs: Epochs, power: Float[np.ndarray, " epoch"], density: Float[np.ndarray, "epoch bin"]
) -> Measures:
    log_power = np.log(np.maximum(power, LEAST_POWER))
    return np.column_stack([describe(epochs), log_power, normalised_entropy(density)])
