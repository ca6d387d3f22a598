"""The command line, the last line and the data that the experiments have in common."""

import argparse
import json
import os
import sys
from pathlib import Path

import jax

from nap_jax.core.errors import InputError
from nap_jax.evaluation.splits import subject_folds
from nap_jax.io.band_tables import read_band_night, sleep_edf_files
from nap_jax.nap.presets import PRESETS
from nap_jax.training.devices import use_every_core

BUDGETED = {
    "anchored": PRESETS["anchored"].but(steps=1200, check_every=600),
    "paper": PRESETS["paper"].but(steps=1000, accumulate=1, check_every=500, buckets=4),
}
"""The presets, cut to runs that two cores can repeat."""

ON_WORKERS = {
    "jobs": {"type": int, "default": 1, "help": "how many folds to run at once"},
    "scheduler": {"help": "the address of a Dask scheduler, to run the folds on its cluster"},
}
"""Options for `run`. A cluster has no `_shared`, so what runs there must not name it."""


def run(experiment, **options):
    """Call `experiment(data, work, quick, **options)`, and print its figures as one JSON line."""
    parser = argparse.ArgumentParser(
        description=sys.modules["__main__"].__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--data", type=Path, default=Path("data"), help="the folder of real data")
    parser.add_argument("--work", type=Path, default=Path("runs"), help="kept, to resume from")
    parser.add_argument("--quick", action="store_true", help="a smoke test, with no real figures")
    for name, how in options.items():
        parser.add_argument(f"--{name}", **how)
    arguments = parser.parse_args()
    # Folds and seeds run the same shapes again and again, here and in worker processes.
    compiled = os.environ["JAX_COMPILATION_CACHE_DIR"] = str(arguments.work / "compiled")
    jax.config.update("jax_compilation_cache_dir", compiled)
    use_every_core()
    if arguments.quick:
        arguments.work /= "quick"
    try:
        print(json.dumps(experiment(**vars(arguments))))
    except InputError as error:
        sys.exit(f"Error: {error}")


def shortened(recipe, quick):
    """For `--quick`: a few steps of one small shape."""
    small = {"steps": 10, "check_every": 10, "buckets": 1, "accumulate": 1, "layers": 1}
    return recipe.but(**small) if quick else recipe


def sleep_edf_folds(data, quick):
    """Sleep-EDF-78 by subject, and the share of their training that its predictors get."""
    nights = [read_band_night(path) for path in sleep_edf_files(data)[:: 18 if quick else 1]]
    return (subject_folds(nights, 3), 0.01) if quick else (subject_folds(nights, 5), 1.0)
