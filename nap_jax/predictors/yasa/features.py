"""The 65 features of YASA's EEG-only classifier, under the names that its trees know them by."""

import numpy as np
from jaxtyping import Bool, Float
from numpy.lib.stride_tricks import sliding_window_view

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.descriptors import (
    DESCRIPTORS,
    Epochs,
    PerEpoch,
    describe,
    higuchi_dimension,
    ratio,
    zero_crossings,
)
from nap_jax.signals.filters import as_mne_prepares
from nap_jax.signals.spectra import band_powers, in_band, median_welch

Features = dict[str, PerEpoch]
Table = Float[np.ndarray, "epoch feature"]

RATE = 100
BROAD = (0.4, 30.0)
WELCH_SECONDS = 5
BANDS = {
    "sdelta": (0.4, 1.0),
    "fdelta": (1.0, 4.0),
    "theta": (4.0, 8.0),
    "alpha": (8.0, 12.0),
    "sigma": (12.0, 16.0),
    "beta": (16.0, 30.0),
}


def signal_features(channel: Channel) -> Features:
    """21 of each epoch, and their means over the 7.5 minutes around it and the 2 up to it."""
    epochs = as_mne_prepares(channel, RATE, *BROAD).reshape(-1, EPOCH_SECONDS * RATE)
    own = _of_waveform(epochs) | _of_spectrum(epochs)
    table = np.stack(list(own.values()), axis=1, dtype=float)
    views = {
        "": table,
        "_c7min_norm": _scaled(_moving_mean(table, 8 - abs(np.arange(-7, 8)), ahead=7)),
        "_p2min_norm": _scaled(_moving_mean(table, np.ones(4), ahead=0)),
    }
    return {
        f"eeg_{name}{suffix}": column
        for suffix, view in views.items()
        for name, column in zip(own, view.T, strict=True)
    }


def time_features(usable: Bool[np.ndarray, " epoch"]) -> Features:
    """Of the usable epochs. Those after a gap keep their true time of night."""
    epochs = np.flatnonzero(usable)
    return {
        "time_hour": epochs * EPOCH_SECONDS / 3600,
        "time_norm": epochs / max(len(usable) - 1, 1),
    }


def _of_waveform(epochs: Epochs) -> Features:
    described = dict(zip(DESCRIPTORS, describe(epochs).T, strict=True))
    n = epochs.shape[1]
    return {
        "std": described["SD"] * np.sqrt(n / (n - 1)),
        "iqr": described["IQR"],
        "skew": described["skewness"],
        "kurt": described["kurtosis"],
        "nzc": zero_crossings(epochs),
        "hmob": described["Hjorth mobility"],
        "hcomp": described["Hjorth complexity"],
        "perm": described["permutation entropy"],
        "higuchi": higuchi_dimension(epochs),
        "petrosian": described["Petrosian dimension"],
    }


def _of_spectrum(epochs: Epochs) -> Features:
    frequencies, density = median_welch(epochs, RATE, WELCH_SECONDS, highest=BROAD[1])
    total = _simpson(density[:, in_band(frequencies, BROAD)])
    shares = {
        name: ratio(_simpson(density[:, in_band(frequencies, band)]), total)
        for name, band in BANDS.items()
    }
    delta = shares["sdelta"] + shares["fdelta"]
    return shares | {
        "dt": ratio(delta, shares["theta"]),
        "ds": ratio(delta, shares["sigma"]),
        "db": ratio(delta, shares["beta"]),
        "at": ratio(shares["alpha"], shares["theta"]),
        "abspow": band_powers(frequencies, density, [BROAD])[:, 0],
    }


def _simpson(density: Float[np.ndarray, "epoch bin"]) -> PerEpoch:
    """`scipy.integrate.simpson`, without the third of a second that importing it takes."""
    n = density.shape[1]
    weights = np.zeros(n)
    for first in range(0, n - 2, 2):
        weights[first : first + 3] += np.array([1, 4, 1]) / 3
    if n % 2 == 0:  # One interval is left, under the parabola through the last three bins.
        weights[-3:] += np.array([-1, 8, 5]) / 12
    return density @ weights


def _moving_mean(table: Table, weights: Float[np.ndarray, " lag"], ahead: int) -> Table:
    """The last weight is of the epoch `ahead` later. At the ends, fewer epochs are averaged."""

    def sums(values: Table) -> Table:
        padded = np.pad(values, ((len(weights) - 1 - ahead, ahead), (0, 0)))
        return sliding_window_view(padded, len(weights), axis=0) @ weights

    return sums(table) / sums(np.ones((len(table), 1)))


def _scaled(table: Table) -> Table:
    low, median, high = np.percentile(table, [5, 50, 95], axis=0)
    return (table - median) / np.where(high - low > 1e-14, high - low, 1)
