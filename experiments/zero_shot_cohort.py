"""From nothing to the zero-shot table: each pretrained predictor, their vote and NAP on a cohort.

    python experiments/zero_shot_cohort.py --data DIR [--subset st] [--nights N]
    python experiments/zero_shot_cohort.py --cohort FOLDER_OR_MANIFEST

Downloads Sleep-EDF into DIR/sleep-edf-raw, unless --cohort names one that is on disk. Needs the
gssc extra. About 12 CPU seconds for each 8 h of a channel; a rerun keeps the finished downloads and
nights. It has no published result: docs/predictors.md says how to read the table.
"""

import csv
import sys
from functools import partial

from _shared import run
from _weights import use_weights_in

from nap_jax import Stager
from nap_jax.evaluation.metrics import rounded
from nap_jax.io.cohorts import read_cohort
from nap_jax.workflows.fetch import CREDIT, PHYSIONET, SUBSETS, fetch_sleep_edf
from nap_jax.workflows.zero_shot import zero_shot

tell = partial(print, file=sys.stderr)


def experiment(data, work, quick, cohort, codes, subset, nights, mirror, predictors, jobs):
    use_weights_in(data)
    if cohort or quick:
        chosen = read_cohort(cohort or excerpt(data, work), codes, tell)[:nights]
    else:
        Stager.load(predictors)  # What is missing is said now, rather than after the download.
        tell(CREDIT)
        folder = data / "sleep-edf-raw"
        fetched = fetch_sleep_edf(folder, subset, nights, mirror, tell)
        chosen = [night for night in read_cohort(folder) if night.recording in fetched]

    result = zero_shot(chosen, work / "zero_shot_cohort", predictors, jobs, tell)
    n_scored = len(chosen) - len(result.left_out)
    print(f"Nights scored: {n_scored} of {len(chosen)}\n\n{result.comparison}\n")
    for name, flag in result.flags.items():
        print(f"Not surely zero-shot: {name}. {flag}")
    print("Cohorts are known by their files' published names. For renamed files, see nap models.")
    figures = {name: rounded(scores.mean()) for name, scores in result.comparison.scores.items()}
    return {**figures, "nights": n_scored, "flags": result.flags, "left_out": result.left_out}


def excerpt(data, work):
    """For `--quick`: a cohort of two hours of one real night."""
    folder, manifest = data.absolute() / "sleep-edf", work / "excerpt.csv"
    night = folder / "SC4001-excerpt.edf", folder / "hypnograms" / "SC4001EC-Hypnogram.edf", "SC400"
    work.mkdir(parents=True, exist_ok=True)
    with manifest.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("recording", "hypnogram", "subject"), night])
    return manifest


if __name__ == "__main__":
    run(
        experiment,
        cohort={"help": "a cohort on disk, in place of the download"},
        codes={"help": "the convention of its integer stages, if its layout has none"},
        subset={"choices": SUBSETS, "default": "st", "help": "no model is known to have seen st"},
        nights={"type": int, "help": "only so many of the first nights"},
        mirror={"default": PHYSIONET, "help": "the address of a copy of Sleep-EDF"},
        predictors={"default": "best", "help": "as for nap stage"},
        jobs={"type": int, "default": 1, "help": "how many nights to stage at once"},
    )
