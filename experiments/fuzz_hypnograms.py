"""Feed mutated hypnogram files to `read_hypnogram`, under a cap on time and memory.

Each must end in a sound hypnogram that has statistics, or in a one-line refusal
that names the file. Inputs that do otherwise are saved in `--keep`. Needs a POSIX system.

    python experiments/fuzz_hypnograms.py [--data DIR] [--quick]

100,000 inputs take about three minutes on one core. Result: no finding.
"""

import json
import random
import re
from datetime import datetime
from pathlib import Path

import numpy as np
from _fuzz import check_refusal, run

import nap_jax

TEXTS = {
    "list.txt": "stage\nW\nW\nN1\n2\n?\nREM\n",
    "codes.txt": "[HypnogramAASM]\n" + "5\n" * 6 + "2\n" * 6 + "4\n" * 7,
    "counted.csv": "Night 1\nEpoch;Stage;Scorer\n1;W;ab\n2;N1;ab\n4;;ab\n5;N3;ab\n",
    "dcsm.ids": "0,60,W\n60,30,N1\n90,300,N2\n390,30,REM\n",
    "luna.annot": "W\t.\t.\t0\t30\t.\nN1\t.\t.\t30\t+30\t.\narousal\t.\tC3\t35\t39\t.\n",
    "domino.txt": "Rate: 30 s\n\n23:59:30,000; Wake\n00:00:00,000; Wake\n00:00:30,000; N1\n",
    "hmc.txt": "Date, Time, Recording onset, Duration, Annotation\n"
    "01.01.01, 23.59.30, 0, 30, Sleep stage W\n01.01.01, 23.59.40, 10, 0, Lights off\n"
    "02.01.01, 00.00.00, 30, 30, Sleep stage N1\n02.01.01, 00.00.25, 55, 0, Lights on\n",
    "nox.csv": "Heure de début,Heure de fin,Événement,Durée,\n[],[],[],[s],\n"
    "15/01/2016 23:59:30,16/01/2016 00:00:00,Éveil,30,\n"
    "16/01/2016 00:00:00,16/01/2016 00:00:30,N2,30,\n",
    "scorer.json": "[0, 0, 1, 2, -1, 3, 4]",
    "profusion.xml": "<C><EpochLength>30</EpochLength><SleepStages><SleepStage>0</SleepStage>"
    "<SleepStage>5</SleepStage></SleepStages></C>",
    "nsrr.xml": '<?xml version="1.0" encoding="UTF-8"?><P><ScoredEvent><EventType>Stages|Stages'
    "</EventType><EventConcept>Wake|0</EventConcept><Start>0</Start><Duration>90.0</Duration>"
    "</ScoredEvent></P>",
}
WORDS = [
    *("", "0", "-1", "5", "30", "-30", "0.001", "0,5", "1,020", "604800", "1e308", "1e-320", "nan"),
    *("9" * 400, "23:59:59", "99:59:59", "12:00:00 AM", "31/12/2200", "0000-00-00", "+30", "²"),
    *("W", "N2", "?", "Sleep stage X", "Lights on", "Lights off", "onset", "stage", "end", "epoch"),
    *("time", "event", "duration", "date", '"', ",", ";", "\t", "\n", "\0", "\x1b[2J", "[" * 2000),
    *("\x14", "\x15", '<!DOCTYPE a [<!ENTITY b "c">]>', "&b;", "\ufeff", "=1+1"),
]
TOKEN = re.compile(rb"[\w.:/+-]+")


def seeds(folder: Path, data: Path | None) -> list[tuple[str, bytes]]:
    """Small files of each layout, with their suffixes."""
    beliefs = np.random.default_rng(0).dirichlet(np.ones(5), 6)
    night = nap_jax.Hypnogram.from_probabilities(beliefs, datetime(2020, 1, 1, 23))
    night = nap_jax.with_lights(night, 10, 170)
    paths = [nap_jax.write_hypnogram(night, folder / f"ours.{s}") for s in ("csv", "tsv", "edf")]
    found = [(path.suffix, path.read_bytes()) for path in paths]
    found += [(Path(name).suffix, text.encode()) for name, text in TEXTS.items()]
    if data:
        # Only their first rows, so that most mutations land on structure.
        for pattern in ("files/nox/*.csv", "files/remlogic/*", "files/bids/*events.tsv"):
            found += [(path.suffix, path.read_bytes()[:1400]) for path in data.glob(pattern)]
        found.append((".edf", (data / "sleep-edf/hypnograms/SC4001EC-Hypnogram.edf").read_bytes()))
    return sorted(found)


def mutate(seed: bytes, keep_length: bool, rng: random.Random) -> bytes:
    """Mostly whole words and lines, where a random byte would rarely get past the decoder."""
    data = seed
    for _ in range(rng.randint(1, 3)):
        kind, at = rng.random(), rng.randrange(len(data) + 1)
        lines = data.splitlines(keepends=True)
        if kind < 0.6 and (token := TOKEN.search(data, at) or TOKEN.search(data)):
            word = rng.choice(WORDS).encode()
            stop = token.start() + max(len(word), len(token[0])) if keep_length else token.end()
            word = word.ljust(stop - token.start()) if keep_length else word
            data = data[: token.start()] + word + data[stop:]
        elif kind < 0.75 and len(lines) > 1:
            lines[rng.randrange(len(lines))] = rng.choice(lines) * rng.randrange(3)
            data = b"".join(lines)
        elif kind < 0.85:
            data = data[:at] + rng.choice(WORDS).encode() + data[at:]
        elif kind < 0.95:
            data = data[:at] + rng.randbytes(1) + data[at + 1 :]
        else:
            data = data[:at]
    return data


def outcome(path: Path, rng: random.Random) -> str:
    """`read` or `refused`. Raises if the input ends in any other way."""
    try:
        hypnogram = nap_jax.read_hypnogram(path, codes=rng.choice([None, "aasm", "dreams-rk"]))
    except nap_jax.InputError as error:
        check_refusal(error, path)
        assert len(str(error)) < 1000, "the refusal is too long"
        return "refused"
    assert len(hypnogram) and -1 <= hypnogram.stages.min() <= hypnogram.stages.max() <= 4
    assert all(warning.isprintable() for warning in hypnogram.warnings), "unsafe text"
    json.dumps(nap_jax.sleep_statistics(hypnogram).as_json(), allow_nan=False)
    return "read"


def mutator(folder: Path, data: Path | None):
    originals = seeds(folder, data)

    def mutant(rng: random.Random) -> tuple[str, bytes]:
        suffix, original = rng.choice(originals)
        return suffix, mutate(original, suffix == ".edf", rng)

    return mutant


if __name__ == "__main__":
    run(mutator, outcome, quick_inputs=2_000)
