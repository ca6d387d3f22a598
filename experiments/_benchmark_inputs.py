"""The benchmark's simulated inputs, made once and kept.

NumPy and nap-jax are imported only by the processes that make them: a measured process starts out
with the peak memory of the one that launched it.
"""

import secrets
import shutil
import zlib
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace

EEG = [
    *("C4-M1", "O2-M1", "F4-M1", "C3-M2", "O1-M2", "F3-M2"),
    *(f"{row}{site}-M1" for row in ("AF", "FC", "CP", "PO") for site in (1, 2, 3, 4, 7, 8)),
]
EOG, EMG = ["E1-M2", "E2-M1"], ["Chin"]
FILES = {"recordings": ".edf", "streams": ".npz", "hypnograms": ".hypnogram.csv"}
PREDICTORS = 3
"""Of simulated streams."""
DISTINCT = 10
"""A larger folder has these nights again under other names, as hard links."""
REPEATED_EPOCHS = 240


@dataclass(frozen=True)
class Nights:
    """A folder with `nights/`, the stages behind them in `truth/`, and `cohort.csv`."""

    kind: str = "recordings"
    count: int = 1
    hours: float = 8
    eeg: int = 6
    eog: int = 0
    emg: int = 0
    rate: int = 256
    repeating: bool = False
    """Simulate two hours and repeat them, which is quicker and no less work to stage."""
    quick_hours: float = 0.25

    def __str__(self):
        length = f"{self.hours:g} h" if self.hours >= 1 else f"{60 * self.hours:.0f} min"
        counts = {"EEG": self.eeg, "EOG": self.eog, "EMG": self.emg}
        channels = " + ".join(f"{count} {name}" for name, count in counts.items() if count)
        content = {
            "recordings": f"{channels}, {self.rate} Hz",
            "streams": f"{channels}, {PREDICTORS} predictors",
            "hypnograms": "hypnogram",
        }
        return f"{f'{self.count} x ' if self.count > 1 else ''}{length}, {content[self.kind]}"

    def tiny(self):
        return replace(self, count=min(self.count, 3 + self.count // 50), hours=self.quick_hours)

    def folder(self, inputs):
        return inputs / "-".join(map(str, vars(self).values()))

    def files(self, inputs):
        names = (f"night{number:03}{FILES[self.kind]}" for number in range(self.count))
        return [self.folder(inputs) / "nights" / name for name in names]

    def original(self, inputs, number):
        """Where a night is made. Folders that differ only in their count share their nights."""
        return replace(self, count=0).folder(inputs / "originals") / f"{number % DISTINCT}"


def make(wanted, inputs):
    """Make the folders that are missing. Returns the seed, which is new for each `inputs`."""
    inputs.mkdir(parents=True, exist_ok=True)
    if not (inputs / "seed").exists():
        (inputs / "seed").write_text(str(secrets.randbits(32)))
    seed = int((inputs / "seed").read_text())
    missing = {nights for nights in wanted if not (nights.folder(inputs) / "cohort.csv").exists()}
    originals = {own.original(inputs, n): own for own in missing for n in range(own.count)}
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(_simulate, originals.values(), originals, [seed] * len(originals)))
    for nights in missing:
        _link(nights, inputs)
    return seed


def _link(nights, inputs):
    folder, rows = nights.folder(inputs), ["recording,hypnogram,subject"]
    shutil.rmtree(folder, ignore_errors=True)
    for number, path in enumerate(nights.files(inputs)):
        truth = folder / "truth" / f"night{number:03}.txt"
        for link, name in ((path, f"night{FILES[nights.kind]}"), (truth, "truth.txt")):
            link.parent.mkdir(parents=True, exist_ok=True)
            link.hardlink_to(nights.original(inputs, number) / name)
        rows.append(f"nights/{path.name},truth/{truth.name},{number}")
    (folder / "cohort.csv").write_text("\n".join(rows))


def _simulate(nights, folder, seed):
    if (folder / "truth.txt").exists():
        return
    import numpy as np

    import nap_jax
    from nap_jax.signals.simulator.dynamics import simulate_stages

    number, path = int(folder.name), folder / f"night{FILES[nights.kind]}"
    rng = np.random.default_rng([seed, zlib.crc32(folder.parent.name.encode()), number])
    # No two real nights have the same length, so none of these has: 100%, 99%, 101%, 98%, ...
    share = 1 + (-1) ** number * ((number + 1) // 2) / 100
    stages = simulate_stages(round(120 * nights.hours * share), rng)

    def predicted(*streams):
        logits = 2.5 * np.eye(5)[stages] + rng.normal(size=(*streams, len(stages), 5))
        return np.moveaxis(np.exp(logits) / np.exp(logits).sum(-1, keepdims=True), -2, 0)

    if nights.kind == "hypnograms":
        nap_jax.write_hypnogram(nap_jax.Hypnogram.from_probabilities(predicted()), path)
    elif nights.kind == "streams":
        grids = {name: predicted(getattr(nights, name), PREDICTORS) for name in ("eeg", "eog")}
        nap_jax.write_streams(nap_jax.Streams(grids, stages=stages, subject=str(number)), path)
    else:
        once = stages[:REPEATED_EPOCHS] if nights.repeating else stages
        stages = np.resize(once, len(stages))
        names = {"eeg": EEG[: nights.eeg], "eog": EOG[: nights.eog], "emg": EMG[: nights.emg]}
        night = nap_jax.simulate_night(
            **names, rate=nights.rate, seed=rng.integers(2**32), stages=once
        )
        channels = tuple(
            replace(channel, samples=np.resize(channel.samples, len(stages) * 30 * nights.rate))
            for channel in night.recording.channels
        )
        nap_jax.write_simulated_edf(replace(night.recording, channels=channels), path)
    (folder / "truth.txt").write_text("\n".join(nap_jax.Hypnogram(stages).labels))
