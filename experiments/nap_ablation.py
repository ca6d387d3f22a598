"""What each part of NAP is worth, and how it fares as channels are removed or corrupted.

    python experiments/nap_ablation.py --data DIR

One split of Sleep-EDF-78 (the first fold of nap_sleep_edf.py), three seeds, and 600 steps of 16
segments each, with no early stopping or calibration.
About 10 minutes on two cores beyond that experiment's predictors, and it resumes.
The result is in docs/results.md.
"""

from dataclasses import replace

import numpy as np
from _shared import BUDGETED, run, shortened, sleep_edf_folds

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.nap.training import fit_nap
from nap_jax.workflows.band_streams import STRONG, nested_streams

BASE = BUDGETED["anchored"].but(steps=600, buckets=2)
VARIANTS = {
    "anchored": BASE,
    "no_channel_attention": BASE.but(pathways=("epoch", "predictor")),
    "no_temporal_attention": BASE.but(pathways=("channel", "predictor")),
    "no_predictor_attention": BASE.but(pathways=("channel", "epoch")),
    "no_attention_fusion": BASE.but(attention_fusion=False),
    "no_adaptive_sampling": BASE.but(subsets=False, lengths=(35, 35)),
    "paper": BUDGETED["paper"].but(steps=600, segments=2),
}
STRESSED = ("anchored", "no_adaptive_sampling")


def removed(night, channels):
    return np.full_like(night[:, channels], np.nan)


def corrupted(night, channels):
    """Plausible and confident, but about another part of the night."""
    return np.roll(night[:, channels], len(night) // 2, axis=0)


DAMAGE = {
    "no_eog": (removed, [2]),
    "fpz_cz_only": (removed, [1, 2]),
    "eog_only": (removed, [0, 1]),
    "fpz_cz_corrupted": (corrupted, [0]),
    "eog_corrupted": (corrupted, [2]),
}


def damaged(night, how, channels):
    grid = np.concatenate([night.probabilities["eeg"], night.probabilities["eog"]], axis=1)
    grid[:, channels] = how(grid, channels)
    grids = {"eeg": grid[:, :2], "eog": grid[:, 2:]}
    return replace(night, probabilities=grids)


def experiment(data, work, quick):
    folds, effort = sleep_edf_folds(data, quick)
    training, _, test = nested_streams(STRONG, folds, 0, work / "cache", effort)
    tests = {"all": test} | {name: [damaged(n, *how) for n in test] for name, how in DAMAGE.items()}
    figures = {
        "soft_vote": {name: [score_fusion(soft_vote, t).mean()] for name, t in tests.items()}
    }
    for variant, recipe in list(VARIANTS.items())[: 1 if quick else None]:
        fusers = []
        for seed in range(1 if quick else 3):
            folder = work / f"nap_ablation/{variant}/{seed}"
            seeded = shortened(recipe, quick).but(seed=seed, calibrate=False)
            fusers.append(fit_nap(training, [], seeded, folder=folder)[0])
        names = tests if variant in STRESSED else ["all"]
        figures[variant] = {n: [score_fusion(f, tests[n]).mean() for f in fusers] for n in names}

    print("| Mean macro-F1 (SD over seeds) |", *(f"{name} |" for name in tests))
    for variant, row in figures.items():
        print(f"| {variant} |", *(f"{np.mean(v):.3f} ({np.std(v):.3f}) |" for v in row.values()))
    return {
        v: {n: round(float(np.mean(s)), 4) for n, s in row.items()} for v, row in figures.items()
    }


if __name__ == "__main__":
    run(experiment)
