"""Time and peak memory of every feature, by command and in Python, beside YASA and GSSC.

    python experiments/benchmark.py --data DIR                       # 12 minutes on two cores
    python experiments/benchmark.py --data DIR --sections headline   # 4

It needs Linux, a quiet machine and 6 GB of disk in --work. The nights are simulated; of DIR it
takes only RobustSleepNet's weights, in `robustsleepnet/`. The method and the result are in
docs/speed.md.
"""

import argparse
import json
import shutil
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from _benchmark_cases import SECTIONS, SMOKE_TEST, neural
from _benchmark_figures import cases_table, figures, hardware, targets_table
from _benchmark_inputs import make
from _benchmark_runs import Bench


def benchmark(data, work, quick, sections, models):
    def sized(case):
        return replace(case, nights=case.nights.tiny()) if quick else case

    usual = [name for name in SECTIONS if name != "device" or shutil.which("nvidia-smi")]
    cases = [case for name in sections or usual for case in SECTIONS[name]]
    if quick and not sections:
        cases = SMOKE_TEST
    cases = cases + [case for model in models for case in neural(model)]
    weights, inputs = data / "robustsleepnet", work / "benchmark"
    present = {"robustsleepnet": weights.is_dir(), "gssc": find_spec("gssc")}
    skipped = [case for case in cases if not all(map(present.get, case.needs))]
    for case in skipped:
        print(f"Skipped {case.title}: it needs {' and '.join(case.needs)}.", file=sys.stderr)
    cases = [case for case in cases if case not in skipped]

    print(f"Making the inputs that {inputs} lacks.", file=sys.stderr)
    seed = make([sized(case).nights for case in cases], inputs)
    measured, failed = {}, []
    with tempfile.TemporaryDirectory(dir=inputs) as scratch:
        bench = Bench(inputs, Path(scratch), weights)
        for case in cases:
            print(f"{case.title}: {sized(case).nights}", flush=True)
            try:
                measured[case] = bench.measure(sized(case))
            except ChildProcessError as error:  # The other cases are still worth having.
                print(f"Failed: {error}", file=sys.stderr)
                failed.append(case.title)

    found = figures(measured, sized)
    print(f"\n{hardware()}. Times are wall seconds; the inputs' seed is {seed}.\n")
    print(*[targets_table(found)] if found else [], cases_table(measured, sized), sep="\n\n")
    return {
        **{figure.name: float(f"{figure.value:.3g}") for figure in found},
        "missed": [figure.name for figure in found if figure.met is False],
        "measured": len(measured),
        "skipped": [case.title for case in skipped],
        "failed": failed,
    }


if __name__ == "__main__":
    # Not `_shared.run`, whose JAX would count towards the peak memory of each measured process.
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=Path("data"))
    parser.add_argument("--work", type=Path, default=Path("runs"), help="keeps the inputs")
    parser.add_argument("--quick", action="store_true", help="tiny inputs, and only a few cases")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, help="by default, all")
    parser.add_argument(
        "--models", nargs="+", type=Path, default=[], help="trained predictors, for both devices"
    )
    result = benchmark(**vars(parser.parse_args()))
    print(f"\n{json.dumps(result)}")
    sys.exit(bool(result["failed"]))
