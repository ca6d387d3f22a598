"""The shipped NAP's recipe on kinds of predictor, and subjects, that were left out of its training.

    python experiments/nap_left_out.py --data DIR

Sleep-EDF's cassette subjects 20 and up are dealt into five groups. The recipe was chosen on the
first, which `--design` scores instead; the second is the test; the rest train. Each half of the
predictors is left out in turn. About 4 minutes on two cores beyond the predictors of
build_models.py, and it resumes. The result is in docs/results.md.
"""

import numpy as np
from _shared import run, shortened

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.evaluation.splits import all_but, subject_folds
from nap_jax.io.band_tables import SLEEP_EDF_MODELS
from nap_jax.nap.training import fit_nap
from nap_jax.workflows.shipped import RECIPE, Pool

HALVES = [(["bandnet", "trees", "epochwise"], [2, 3]), (["gru", "short"], [0, 1])]
"""Kinds of soft predictor, and published models whose labels we have."""


def unseen_sets(pool, nights, kinds, models):
    sets = {f"{kind}, 3 channels": [pool.soft(n, [kind]) for n in nights] for kind in kinds}
    sets[f"{' + '.join(kinds)}, 1 channel"] = [pool.one_lead(n, kinds) for n in nights]
    names = " + ".join(SLEEP_EDF_MODELS[model] for model in models)
    return sets | {f"{names}, labels": [pool.hard(n, models) for n in nights]}


def experiment(data, work, quick, design, trust):
    pool = Pool.build(data, work / "cache", quick)
    groups = subject_folds(pool.nights, 5, seed=1)
    rows = {}
    for half, (seen, unseen) in enumerate([HALVES, HALVES[::-1]][: 1 if quick else 2]):
        training = pool.assorted(all_but(groups, 0, 1), *seen)
        folder = work / f"nap_left_out/{half}"
        fuser, _ = fit_nap(training, [], shortened(RECIPE.but(trust=trust), quick), folder=folder)
        for name, nights in unseen_sets(pool, groups[0 if design else 1], *unseen).items():
            vote, nap = score_fusion(soft_vote, nights), score_fusion(fuser, nights)
            rows[name] = [vote.mean(), nap.mean(), vote.calibration_error, nap.calibration_error]

    rows["mean"] = np.mean(list(rows.values()), axis=0).tolist()
    print("| Left out | Vote, mean macro-F1 | NAP | Vote, ECE | NAP |")
    for name, row in rows.items():
        print(f"| {name} |", *(f"{value:.3f} |" for value in row))
    names = ["soft_vote", "nap", "soft_vote_calibration_error", "calibration_error"]
    return {name: round(value, 4) for name, value in zip(names, rows["mean"], strict=True)}


if __name__ == "__main__":
    run(
        experiment,
        design={"action": "store_true", "help": "score the validation subjects"},
        trust={"type": float, "default": RECIPE.trust, "help": "see Recipe.trust"},
    )
