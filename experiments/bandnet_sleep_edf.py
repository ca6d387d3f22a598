"""bandnet on Sleep-EDF-78, five folds by subject: whole nights, and 30-minute crops staged alone.

    python experiments/bandnet_sleep_edf.py --data DIR [--jobs N]

About 4 minutes with two jobs. The result is in docs/results.md.
"""

from dataclasses import replace
from functools import partial

import numpy as np
from _shared import ON_WORKERS, run

from nap_jax.core.stages import W
from nap_jax.evaluation.metrics import score
from nap_jax.evaluation.splits import all_but, subject_folds
from nap_jax.io.band_tables import read_band_night, sleep_edf_files
from nap_jax.predictors.bands.networks import DilatedNet, predict
from nap_jax.predictors.bands.training import BandRecipe, fit_network
from nap_jax.workflows.band_streams import per_channel
from nap_jax.workflows.workers import Workers

CROP, DAY = 60, 2880


def in_crops(predictor, night):
    crops = np.split(night.log_power, range(CROP, len(night.stages), CROP))
    return np.concatenate([per_channel(predictor, replace(night, log_power=c)) for c in crops])


def in_a_day(predictor, night):
    """The night, staged after enough of its own wake to fill 24 hours."""
    wake = np.resize(np.flatnonzero(night.stages == W), DAY - len(night.stages))
    day = np.concatenate([night.log_power[wake], night.log_power])
    return per_channel(predictor, replace(night, log_power=day))[len(wake) :]


WAYS = {"nights": per_channel, "crops": in_crops, "days": in_a_day}


def staged_fold(folds, recipe, folder, index):
    network = DilatedNet()
    params = fit_network(network, all_but(folds, index), recipe, folder / f"fold{index}")
    predictor = partial(predict, network, params)
    return {name: [way(predictor, night) for night in folds[index]] for name, way in WAYS.items()}


def experiment(data, work, quick, jobs, scheduler):
    nights = [read_band_night(path) for path in sleep_edf_files(data)[:: 20 if quick else 1]]
    folds = subject_folds(nights, 2 if quick else 5)
    one_fold = partial(
        staged_fold, folds, BandRecipe().shortened(0.01 if quick else 1), work / "bandnet"
    )
    by_fold = Workers(jobs, scheduler).map(one_fold, range(len(folds)), work)
    staged = {name: [night for fold in by_fold for night in fold[name]] for name in WAYS}

    truths, figures = [night.stages for night in all_but(folds)], {}
    print("| Pooled macro-F1 | Fpz-Cz | Pz-Oz | EOG | Voted | Voted kappa |")
    for name, outputs in staged.items():
        alone = [score(truths, [night[:, c] for night in outputs]).pooled for c in range(3)]
        voted = score(truths, [night.mean(1) for night in outputs]).pooled
        row = [*(agreement.macro_f1 for agreement in alone), voted.macro_f1, voted.kappa]
        print(f"| {name} |", *(f"{value:.3f} |" for value in row))
        figures[name] = round(voted.macro_f1, 4)
    return figures


if __name__ == "__main__":
    run(experiment, **ON_WORKERS)
