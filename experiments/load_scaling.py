"""Time and peak memory of `load_recording` on 8 h and on 80 h of four channels at 256 Hz.

    python experiments/load_scaling.py [--quick]

Takes about 15 s and 600 MB of disk. Result: ten times the length costs ten times as much of each.
The nights are simulated, so `--data` is accepted but not needed.
"""

import argparse
import json
import tempfile
import time
import tracemalloc
from pathlib import Path

import edfio

from nap_jax.signals.simulator import simulate_night
from nap_jax.workflows.load import load_recording


def write_night(path: Path, hours: int) -> None:
    """One simulated hour, again and again."""
    channels = simulate_night(1, eeg=["F4-M1", "C4-M1", "O2-M1"], rate=256).recording.channels
    hour = edfio.Edf(
        [
            edfio.EdfSignal(c.samples, c.rate, label=c.name, physical_dimension="uV")
            for c in channels
        ]
    )
    stored, size = hour.to_bytes(), hour.bytes_in_header_record
    with path.open("wb") as file:
        file.write(stored[:236] + f"{hours * hour.num_data_records:<8}".encode() + stored[244:size])
        file.writelines([stored[size:]] * hours)


def cost(hours: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "night.edf"
        write_night(path, hours)
        began = time.process_time()
        load_recording(path)
        seconds = time.process_time() - began
        tracemalloc.start()  # In a second run, because tracing takes time.
        load_recording(path)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    return {"hours": hours, "cpu_seconds": round(seconds, 2), "peak_mb": round(peak / 1e6)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path)
    parser.add_argument("--quick", action="store_true", help="1 h and 10 h")
    hours = 1 if parser.parse_args().quick else 8
    print(json.dumps({"short": cost(hours), "long": cost(10 * hours)}))


if __name__ == "__main__":
    main()
