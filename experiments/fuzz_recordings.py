"""Feed mutated EDF and BDF files to `load_recording`, under a cap on time and memory.

Each must end in a sound recording or in a one-line refusal that names the file, and neither may
carry the patient's name. Inputs that do otherwise are saved in `--keep`. Needs a POSIX system.

    python experiments/fuzz_recordings.py [--data DIR] [--quick]

100,000 inputs take about six minutes on one core. Result: no finding.
"""

import io
import random
from pathlib import Path

import edfio
import numpy as np
from _fuzz import check_refusal, run

from nap_jax.core.errors import InputError
from nap_jax.workflows.load import load_recording

PATIENT = "Quixote"
NUMBERS = [
    *("", "0", "-1", "1", "2", "30", "0.001", "0,5", "1e-99", "1e99", "-1e38", "1e308", "nan"),
    *("inf", "255", "512", "513", "768", "9999", "32767", "604800", "99999999", "-9999999", "."),
]
TEXTS = [
    *("EDF Annotations", "BDF Annotations", "EDF+D", "EDF+C", "C4", "M1", "A2", "E1", "EEG", "EMG"),
    *("C4-M1", "EEG #2", "V", "mV", "Ohm", "\x1b[2J", "00.00.00", "31.12.84", "23.59.59"),
    "Startdate 31-DEC-9999",
]
MAIN_WIDTHS = (8, 80, 80, 8, 8, 8, 44, 8, 8, 4)
SIGNAL_WIDTHS = (16, 80, 8, 8, 8, 8, 8, 80, 8, 32)


def generated_seeds() -> list[bytes]:
    rng = np.random.default_rng(0)
    seeds = []
    for container, lead in ((edfio.Edf, edfio.EdfSignal), (edfio.Bdf, edfio.BdfSignal)):
        for labels in (["C4-M1", "EOG"], ["C4", "M1", "EMG"]):
            for notes in (None, [edfio.EdfAnnotation(0, 30, "Sleep stage W")]):
                leads = [
                    lead(
                        rng.normal(0, 4, 64 * 40).cumsum(), 64, label=name, physical_dimension="uV"
                    )
                    for name in labels
                ]
                file = io.BytesIO()
                container(leads, patient=edfio.Patient(name=PATIENT), annotations=notes).write(file)
                seeds.append(file.getvalue())
    return seeds + [seed.replace(b"DF+C", b"DF+D") for seed in seeds if b"DF+C" in seed]


def mutate(seed: bytes, rng: random.Random) -> bytes:
    """Mostly whole header fields and record onsets, where a random byte would rarely parse."""
    n_signals = int(seed[252:256])
    widths = [*MAIN_WIDTHS, *(width for width in SIGNAL_WIDTHS for _ in range(n_signals))]
    data = bytearray(seed)
    for _ in range(rng.randint(1, 4)):
        kind = rng.random()
        anywhere = rng.randrange(len(data) + 1)
        if kind < 0.6:
            field = rng.randrange(len(widths))
            at, width = sum(widths[:field]), widths[field]
            text = rng.choice(NUMBERS if width <= 8 and rng.random() < 0.8 else TEXTS)
            data[at : at + width] = text.encode().ljust(width)[:width]
        elif kind < 0.7:
            end = data.rfind(b"\x14\x14", 0, rng.choice((anywhere, len(data))))
            if (at := data.rfind(b"+", 0, max(end, 0))) > 0:
                onset = f"+{rng.choice(NUMBERS)}\x14\x14".encode()
                data[at : at + len(onset)] = onset
        elif kind < 0.85:
            at = rng.choice((anywhere, rng.randrange(sum(widths))))
            data[at : at + 2] = rng.randbytes(2)
        elif kind < 0.9:
            del data[anywhere:]
        else:
            at = rng.choice((anywhere, rng.randrange(sum(widths))))
            data[at : at + rng.randrange(300)] = rng.randbytes(1) * rng.randrange(300)
    return bytes(data)


def outcome(path: Path, _: random.Random) -> str:
    """`read` or `refused`. Raises if the input ends in any other way."""
    try:
        recording = load_recording(path, modalities=("eeg", "eog", "emg"))
    except InputError as error:
        check_refusal(error, path)
        shown, result = [str(error)], "refused"
    else:
        for channel in recording.channels:
            assert np.isfinite(channel.samples).all(), "samples are not finite"
            assert len(channel.samples) >= round(recording.n_epochs * 30 * channel.rate), "short"
        names = [channel.name for channel in recording.channels]
        assert len(set(names)) == len(names), "two channels have one name"
        accounts = {**recording.dropped, **recording.unused}
        shown, result = [*names, *recording.warnings, *accounts, *accounts.values()], "read"
    assert all(text.isprintable() and PATIENT not in text for text in shown), "unsafe text"
    return result


def mutator(_: Path, data: Path | None):
    generated = generated_seeds()
    real = [path.read_bytes() for path in sorted(data.glob("files/*/*.[eb]df"))] if data else []

    def mutant(rng: random.Random) -> tuple[str, bytes]:
        return ".edf", mutate(rng.choice(real if real and rng.random() < 0.03 else generated), rng)

    return mutant


if __name__ == "__main__":
    run(mutator, outcome, quick_inputs=1_000)
