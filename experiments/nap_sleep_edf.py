"""NAP against the vote and three harder baselines on Sleep-EDF-78, five folds by subject.

    python experiments/nap_sleep_edf.py --data DIR

The streams are two EEG channels and one EOG by three band-power predictors. No predictor, NAP or
baseline sees a test subject, and each fold chooses its preset on its own validation subjects.
About 30 minutes on two cores, and it resumes. The result is in docs/results.md.
"""

from collections import defaultdict

from _shared import BUDGETED, run, shortened, sleep_edf_fold

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import fused_with_truth, score, score_fusion
from nap_jax.nap.baselines import fit_best_single, fit_harder_baselines
from nap_jax.nap.training import fit_nap


def fit_methods(training, validation, folder, quick):
    naps = {
        preset: fit_nap(training, validation, shortened(recipe, quick), folder=folder / preset)[0]
        for preset, recipe in BUDGETED.items()
    }
    preset = max(naps, key=lambda name: score_fusion(naps[name], validation).mean())
    known = [*training, *validation]
    methods = {"best_single": fit_best_single(known), "soft_vote": soft_vote}
    return {**methods, **fit_harder_baselines(known), "nap": naps[preset]}, preset


def experiment(data, work, quick):
    outputs, presets = defaultdict(list), []
    for fold in range(1 if quick else 5):
        training, validation, test = sleep_edf_fold(data, work, quick, fold)
        methods, preset = fit_methods(training, validation, work / f"nap_sleep_edf/{fold}", quick)
        presets.append(preset)
        for name, fuse in methods.items():
            outputs[name] += fused_with_truth(fuse, test)

    comparison = Comparison({name: score(*zip(*own, strict=True)) for name, own in outputs.items()})
    print(comparison)
    means = {name: round(scores.mean(), 4) for name, scores in comparison.scores.items()}
    return {**means, "presets": presets, "details": comparison.as_json()}


if __name__ == "__main__":
    run(experiment)
