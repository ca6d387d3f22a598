"""SHAE's 204 features of a simulated 8 h night, against per-epoch SciPy and antropy calls.

    python experiments/shae_features.py

Both sides filter whole channels with the same code, and times are CPU seconds without imports or
numba's compilation. About a minute on one core. The result is in docs/shae.md.
"""

from time import process_time

import antropy
import numpy as np
from _shared import run
from scipy import signal, stats

from nap_jax import simulate_night
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.shae.features import BANDS, MEASURES, RATE, WELCH_SECONDS, features_of
from nap_jax.signals.filters import band_passed, resampled


def of_an_epoch(x, frequencies, density):
    """The twelve, given the spectrum inside the band."""
    return [
        *(np.std(x), stats.iqr(x), np.ptp(x), stats.skew(x), stats.kurtosis(x)),
        antropy.num_zerocross(x - x.mean(), normalize=True),
        *antropy.hjorth_params(x),
        antropy.perm_entropy(x, normalize=True),
        antropy.petrosian_fd(x),
        np.log(np.trapezoid(density, frequencies)),
        stats.entropy(density, base=len(density)),
    ]


def epoch_by_epoch(recording):
    columns, length = [], EPOCH_SECONDS * RATE
    for channel in recording.channels:
        samples = resampled(channel, RATE)
        spectra = [
            signal.welch(x, RATE, "hamming", WELCH_SECONDS * RATE, average="median")
            for x in samples.reshape(-1, length).astype(float)
        ]
        for low, high in BANDS[channel.modality].values():
            own = samples if channel.modality == "emg" else band_passed(samples, RATE, low, high)
            inside = (spectra[0][0] >= low) & (spectra[0][0] <= high)
            pairs = zip(own.reshape(-1, length).astype(float), spectra, strict=True)
            columns.append([of_an_epoch(x, f[inside], power[inside]) for x, (f, power) in pairs])
    return np.hstack(columns)


def night_of(hours):
    return simulate_night(hours, eeg=["C4-M1", "O2-M1"], emg=["Chin"]).recording


def timed(function, recording):
    function(night_of(0.01))
    started = process_time()
    return function(recording), process_time() - started


def experiment(data, work, quick):
    recording = night_of(0.1 if quick else 8)
    table, ours = timed(features_of, recording)
    expected, theirs = timed(epoch_by_epoch, recording)
    errors = abs(table.values - expected) / np.maximum(abs(expected), 1)
    worst = errors.reshape(-1, len(MEASURES)).max(axis=0)
    return {
        "features": len(table.features),
        "seconds": round(ours, 2),
        "per_epoch_seconds": round(theirs, 2),
        "speed_up": round(theirs / ours, 1),
        "largest_error": {name: float(f"{e:.1g}") for name, e in zip(MEASURES, worst, strict=True)},
    }


if __name__ == "__main__":
    run(experiment)
