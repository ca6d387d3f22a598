"""What the fuzzers share: the command line, the caps, the loop and the tally. Needs POSIX."""

import argparse
import json
import random
import resource
import signal
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path

SECONDS_CAP = 5
MEMORY_CAP = 2 << 30
N_INPUTS = 100_000


def run(mutator, outcome, quick_inputs):
    """Fuzz, print the tally as one JSON line, and exit with 1 if anything was found.

    `mutator(folder, data)` gives a function from a random generator to a file's suffix and bytes.
    `outcome(path, rng)` says `read` or `refused`; whatever it raises is a finding.
    """
    parser = argparse.ArgumentParser(description=sys.modules["__main__"].__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, help="also mutate the real files under DIR")
    parser.add_argument("--quick", action="store_true", help=f"{quick_inputs:,} inputs")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("fuzz-findings"))
    given = parser.parse_args()

    tally, slowest = Counter(read=0, refused=0, findings=0), 0.0
    with tempfile.TemporaryDirectory() as folder:
        mutant = mutator(Path(folder), given.data)
        warnings.simplefilter("error")
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        signal.signal(signal.SIGALRM, _out_of_time)
        for index in range(quick_inputs if given.quick else N_INPUTS):
            rng = random.Random(f"{given.seed}/{index}")
            suffix, content = mutant(rng)
            path = Path(folder) / f"{index}{suffix}"
            path.write_bytes(content)
            began = time.process_time()
            signal.alarm(SECONDS_CAP)
            try:
                tally[outcome(path, rng)] += 1
            except Exception as finding:
                tally["findings"] += 1
                print(f"{path.name}: {finding!r:.200}", file=sys.stderr)
                given.keep.mkdir(exist_ok=True)
                (given.keep / path.name).write_bytes(content)
            signal.alarm(0)
            slowest = max(slowest, time.process_time() - began)
            path.unlink()
    print(json.dumps({"inputs": tally.total(), **tally, "slowest_seconds": round(slowest, 3)}))
    sys.exit(tally["findings"] > 0)


def check_refusal(error, path):
    """A refusal is one line that names the file, and is not a cap in disguise."""
    cause = error
    while cause := cause.__cause__:
        assert not isinstance(cause, MemoryError | TimeoutError), "reached a cap"
    assert str(error).startswith(str(path)), "the refusal does not name the file"
    assert str(error).isprintable(), "the refusal is not one line"


def _out_of_time(*_):
    raise TimeoutError
