"""How often the noise rules reject real EEG, and how much simulated noise they catch.

    python experiments/signal_quality.py --data DIR [--quick]

Real EEG is the band powers of both EEG channels of the 153 Sleep-EDF cassette nights, on which the
rules' thresholds were set. Takes about 5 s. Result: see docs/recordings.md.
"""

import argparse
import json
from pathlib import Path

import numpy as np

from nap_jax.signals.noise import is_noise
from nap_jax.signals.profile import measure

TABLE_BAND_WIDTHS = np.array([3.5, 4, 4, 4, 14])
RATE, N_EPOCHS = 128, 240


def rejected_real_eeg(paths: list[Path]) -> dict[str, object]:
    rejected, n_epochs = {}, 0
    for path in paths:
        density = np.exp(np.load(path)["log_bandpower"].astype(float)) / TABLE_BAND_WIDTHS
        for channel, name in enumerate(("Fpz-Cz", "Pz-Oz")):
            n_epochs += len(density)
            if count := int(is_noise(density[:, channel]).sum()):
                rejected[f"{path.stem} {name}"] = count
    return {"real_channels": 2 * len(paths), "real_epochs": n_epochs, "real_rejected": rejected}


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
    nights = sorted(options.data.glob("sleep-edf/nights/SC*.npz"))[: 5 if options.quick else None]
    caught = {
        colour: caught_share(exponent, 1 if options.quick else 20)
        for exponent, colour in enumerate(("white", "pink", "red"))
    }
    print(json.dumps({**rejected_real_eeg(nights), "noise_caught": caught}))


if __name__ == "__main__":
    main()
