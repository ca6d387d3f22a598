"""NAP against the vote and three harder baselines on Sleep-EDF-78, five folds by subject.

    python experiments/nap_sleep_edf.py --data DIR [--unweighted] [--jobs N]

The streams are two EEG channels and one EOG by three band-power predictors. No predictor, NAP or
baseline sees a test subject, and each fold chooses its preset on its own validation subjects.
About 20 minutes with two jobs, and it resumes. The result is in docs/results.md.
"""

from functools import partial
from itertools import combinations

from _shared import BUDGETED, ON_WORKERS, run, shortened, sleep_edf_folds

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import fused_with_truth, score, score_fusion
from nap_jax.nap.baselines import fit_best_single, fit_harder_baselines
from nap_jax.nap.training import fit_nap
from nap_jax.workflows.band_streams import STRONG, UNWEIGHTED, nested_streams, of_pair
from nap_jax.workflows.workers import Workers


def tested_fold(streams_of, recipes, folder, fold):
    """Each method's outputs on the fold's test nights, and the preset that NAP took."""
    training, validation, test = streams_of(fold)
    naps = {
        preset: fit_nap(training, validation, recipe, folder=folder / f"{fold}/{preset}")[0]
        for preset, recipe in recipes.items()
    }
    preset = max(naps, key=lambda name: score_fusion(naps[name], validation).mean())
    known = [*training, *validation]
    methods = {"best_single": fit_best_single(known), "soft_vote": soft_vote}
    methods |= {**fit_harder_baselines(known), "nap": naps[preset]}
    return {name: fused_with_truth(fuse, test) for name, fuse in methods.items()}, preset


def experiment(data, work, quick, unweighted, jobs, scheduler):
    workers, kinds = Workers(jobs, scheduler), list(UNWEIGHTED if unweighted else STRONG)
    folds, effort = sleep_edf_folds(data, quick)
    tests = range(1 if quick else len(folds))
    # Two folds share each set of predictors, so these go first, or both would fit them.
    pairs = [pair for pair in combinations(range(len(folds)), 2) if pair[0] in tests]
    workers.map(partial(of_pair, kinds, folds, work / "cache", effort), pairs, work)

    streams_of = partial(nested_streams, kinds, folds, cache=work / "cache", effort=effort)
    recipes = {preset: shortened(recipe, quick) for preset, recipe in BUDGETED.items()}
    folder = work / ("nap_unweighted" if unweighted else "nap_sleep_edf")
    by_fold, presets = zip(
        *workers.map(partial(tested_fold, streams_of, recipes, folder), tests, work), strict=True
    )
    outputs = {name: [night for fold in by_fold for night in fold[name]] for name in by_fold[0]}
    comparison = Comparison({name: score(*zip(*own, strict=True)) for name, own in outputs.items()})
    print(comparison)
    means = {name: round(scores.mean(), 4) for name, scores in comparison.scores.items()}
    return {**means, "presets": presets, "details": comparison.as_json()}


if __name__ == "__main__":
    run(
        experiment,
        unweighted={"action": "store_true", "help": "train the predictors without stage weights"},
        **ON_WORKERS,
    )
