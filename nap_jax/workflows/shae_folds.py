"""Cross-validating SHAE, with its ablations and a tuned global model from the same fits."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.feature_table import FeatureTable
from nap_jax.core.stages import STAGES
from nap_jax.evaluation.metrics import Scores, agreement, score
from nap_jax.evaluation.splits import all_but
from nap_jax.io.model_file import ModelFile
from nap_jax.nap.calibration import Calibration, search_offsets
from nap_jax.shae.ensemble import GLOBAL, ROLES
from nap_jax.shae.fitting import Fit, fit, fit_final, top
from nap_jax.shae.model import PerStage, Shae, fused
from nap_jax.shae.recipe import ShaeRecipe
from nap_jax.shae.search import Cache, search
from nap_jax.workflows.workers import HERE, Workers

ABLATIONS = {"experts_alone": GLOBAL} | {f"without_{name}": r for r, name in enumerate(STAGES)}
"""The role that each leaves out."""
METHODS = ("shae", "global", "equal_weights", "global_alone", *ABLATIONS)
"""`global` is a rival, tuned on its own; `global_alone` is SHAE's global classifier."""


@dataclass(frozen=True, eq=False)
class CrossValidation:
    models: list[Shae]
    """One for each fold."""
    scores: dict[str, Scores]
    """Of each of `METHODS`, on the test nights."""


def cross_validate(
    folds: Sequence[Sequence[FeatureTable]],
    recipe: ShaeRecipe,
    work: Path,
    workers: Workers = HERE,
) -> CrossValidation:
    """Test on each fold what was fitted on the others. `work` keeps the folds that are done."""
    stems = [work / _fingerprint(recipe, all_but(folds, n), test) for n, test in enumerate(folds)]
    undone = [fold for fold in enumerate(stems) if not fold[1].with_suffix(".staged").exists()]
    workers.map(partial(_run_fold, folds, recipe), undone, work)
    models = [Shae.load(stem.with_suffix(".model")) for stem in stems]
    outputs = [ModelFile.load(stem.with_suffix(".staged"), "SHAE fold").arrays for stem in stems]

    truths = [np.asarray(night.stages) for night in all_but(folds)]
    ends = np.cumsum([len(stages) for stages in truths])[:-1]
    joined = {name: np.concatenate([fold[name] for fold in outputs]) for name in METHODS}
    return CrossValidation(models, {n: score(truths, np.split(joined[n], ends)) for n in METHODS})


def _run_fold(
    folds: Sequence[Sequence[FeatureTable]], recipe: ShaeRecipe, fold: tuple[int, Path]
) -> None:
    index, stem = fold
    fitted = fit(all_but(folds, index), recipe)
    fitted.model.save(stem.with_suffix(".model"))
    staged = dict(_staged(fitted, folds[index]))
    ModelFile("SHAE fold", staged, {}).save(stem.with_suffix(".staged"))


def _staged(fitted: Fit, test: Sequence[FeatureTable]) -> Iterator[tuple[str, PerStage]]:
    """Each method's probabilities on the test nights, end to end."""
    model = fitted.model
    experts, overall = map(np.concatenate, zip(*map(model.votes, test), strict=True))
    yield "shae", fused(model.weights, experts, overall)
    yield "equal_weights", fused(np.ones(len(ROLES)), experts, overall)
    yield "global_alone", overall
    for name, role in ABLATIONS.items():
        yield name, fused(_weights_without(role, fitted), experts, overall)

    size, calibration = _tuned_global(fitted.cache)
    rival = model.classifiers[GLOBAL]
    if size != len(rival.columns):
        rival = fit_final(fitted.epochs, GLOBAL, top(model.importance[GLOBAL], size), model.recipe)
    tuned = overall.copy()
    tuned[np.concatenate([night.complete for night in test])] = calibration(
        rival.probabilities(np.concatenate([model.rows(night) for night in test]))
    )
    yield "global", tuned


def _weights_without(role: int, fitted: Fit) -> Float[np.ndarray, " role"]:
    """The weights searched anew, so that the others can make up for the one left out."""
    cache, kept = fitted.cache, np.arange(len(ROLES)) != role
    chosen = np.searchsorted(cache.sizes, fitted.model.sizes)
    experts = cache.experts[chosen[:GLOBAL], np.arange(GLOBAL)] * kept[:GLOBAL, None]
    overall = cache.overall[chosen[GLOBAL]] * kept[GLOBAL]
    fixed = Cache(cache.sizes[:1], experts[None], overall[None], cache.stages)
    return search(fixed, fitted.model.recipe).weights * kept


def _tuned_global(cache: Cache) -> tuple[int, Calibration]:
    """The subset size and class weights that suit one five-class model best on validation."""
    stages: Int[np.ndarray, " epoch"] = np.asarray(cache.stages)
    trials = []
    for size, probabilities in zip(cache.sizes, np.asarray(cache.overall), strict=True):
        calibration = search_offsets([(stages, probabilities.T)])
        merit = agreement(stages, calibration(probabilities.T).argmax(axis=1)).macro_f1
        trials.append((merit, int(size), calibration))
    return max(trials, key=lambda trial: trial[0])[1:]


def _fingerprint(recipe: ShaeRecipe, *sides: Sequence[FeatureTable]) -> str:
    digest = hashlib.sha256(repr((asdict(recipe), list(map(len, sides)))).encode())
    for night in all_but(sides):
        digest.update(night.values.tobytes() + np.asarray(night.stages).tobytes())
    return digest.hexdigest()[:16]
