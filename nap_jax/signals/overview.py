"""What a result keeps of its signals: which were used and when, and one spectrogram."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool, Float

from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.filters import resampled
from nap_jax.signals.spectra import median_welch

RATE = 100
LOWEST, HIGHEST = 0.5, 25.0
"""In Hz. The slowest channel that is ever staged reaches that high."""


@dataclass(frozen=True, eq=False)
class ChannelUse:
    """A `Channel` without its samples."""

    modality: str
    rate: float
    origin: str
    usable: Bool[np.ndarray, " epoch"]


@dataclass(frozen=True, eq=False)
class Spectrogram:
    channel: str
    frequencies: Float[np.ndarray, " frequency"]
    decibels: Float[np.ndarray, "epoch frequency"]
    """Relative to 1 uV^2/Hz; NaN where the channel is not usable."""


@dataclass(frozen=True, eq=False)
class Overview:
    channels: Mapping[str, ChannelUse]
    spectrogram: Spectrogram


def overview(recording: Recording) -> Overview:
    uses = {c.name: ChannelUse(c.modality, c.rate, c.origin, c.usable) for c in recording.channels}
    return Overview(uses, spectrogram(most_telling(recording.channels)))


def most_telling(channels: Sequence[Channel]) -> Channel:
    """The one whose spectrogram is shown."""
    return max(channels, key=_merit)


def spectrogram(channel: Channel) -> Spectrogram:
    epochs = resampled(channel, RATE).reshape(-1, EPOCH_SECONDS * RATE)
    frequencies, density = median_welch(epochs, RATE, seconds=4, highest=HIGHEST)
    shown = frequencies >= LOWEST
    decibels = 10 * np.log10(np.maximum(density[:, shown], 1e-6))
    decibels[~channel.usable] = np.nan
    return Spectrogram(channel.name, frequencies[shown], decibels)


def _merit(channel: Channel) -> tuple[bool, int, bool]:
    """EEG that lasts the night; among those a central lead, where spindles are clearest."""
    is_central = any(site in channel.name.upper() for site in ("C3", "C4", "CZ"))
    return channel.modality == "eeg", int(channel.usable.sum()), is_central
