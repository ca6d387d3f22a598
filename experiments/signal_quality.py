"""How often the noise rules reject real EEG, and how much simulated noise they catch.

    python experiments/signal_quality.py --data DIR [--quick]

Real EEG is the band powers of both EEG channels of the Sleep-EDF cassette nights. The rules'
durations follow from the longest spells in the development subjects; the reserved subjects are
only counted. Takes about 10 s. Result: see docs/recordings.md.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from nap_jax.io.band_tables import DEVELOPMENT, RESERVED, read_band_night, sleep_edf_files
from nap_jax.signals.noise import is_noise, is_pure, is_steady, is_white
from nap_jax.signals.profile import measure
from nap_jax.signals.runs import runs

TABLE_BAND_WIDTHS = np.array([3.5, 4, 4, 4, 14])
RATE, N_EPOCHS = 128, 240


def real_eeg(paths: list[Path]) -> dict[str, np.ndarray]:
    """Each channel's power density."""
    channels = {}
    for night in map(read_band_night, paths):
        density = np.exp(night.log_power.astype(float)) / TABLE_BAND_WIDTHS
        channels |= {f"{night.name} Fpz-Cz": density[:, 0], f"{night.name} Pz-Oz": density[:, 1]}
    return channels


def rejections(channels: dict[str, np.ndarray]) -> dict[str, object]:
    counts = {name: int(is_noise(density).sum()) for name, density in channels.items()}
    return {
        "channels": len(channels),
        "epochs": sum(map(len, channels.values())),
        "rejected": {name: count for name, count in counts.items() if count},
    }


def longest_spells(channels: dict[str, np.ndarray]) -> dict[str, dict[str, int]]:
    """For each rule, the three channels that resemble noise for the most epochs on end."""
    longest = {"white": {}, "pure": {}, "steady": {}}
    for name, density in channels.items():
        white = [density[first:stop] for first, stop in runs(is_white(density))]
        steady = [length for length in range(10, 250, 10) if is_steady(density, length).any()]
        longest["white"][name] = max(map(len, white), default=0)
        longest["pure"][name] = max(map(len, filter(is_pure, white)), default=0)
        longest["steady"][name] = max(steady, default=0)
    return {
        rule: dict(sorted(spells.items(), key=lambda spell: -spell[1])[:3])
        for rule, spells in longest.items()
    }


def caught_share(exponent: float, n_trials: int) -> float:
    """Of the epochs of two hours of noise whose power falls as 1 / frequency ** exponent."""
    rng = np.random.default_rng(0)
    hertz = np.fft.rfftfreq(N_EPOCHS * 30 * RATE, 1 / RATE).clip(0.1)
    shares = []
    for _ in range(n_trials):
        spectrum = np.fft.rfft(rng.normal(0, 20, N_EPOCHS * 30 * RATE)) / hertz ** (exponent / 2)
        profile = measure(np.fft.irfft(spectrum).astype(np.float32), RATE, N_EPOCHS)
        shares.append(is_noise(profile.density).mean())
    return float(np.mean(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--quick", action="store_true")
    options = parser.parse_args()
    development, reserved = (
        real_eeg(sleep_edf_files(options.data, "SC", subjects)[: 3 if options.quick else None])
        for subjects in (DEVELOPMENT, RESERVED)
    )
    caught = {
        colour: caught_share(exponent, 1 if options.quick else 20)
        for exponent, colour in enumerate(("white", "pink", "red"))
    }
    figures = {
        "development": {**rejections(development), "longest_spells": longest_spells(development)},
        "reserved": rejections(reserved),
        "noise_caught": caught,
    }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
