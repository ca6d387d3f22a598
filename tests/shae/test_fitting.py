import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from scipy.special import logit

from nap_jax import STAGES, FeatureTable, InputError, Shae, ShaeRecipe, explain_shae, fit_shae
from nap_jax.core.stages import N2, N3
from nap_jax.evaluation.metrics import agreement
from nap_jax.shae.ensemble import Classifier
from nap_jax.shae.epochs import Epochs
from nap_jax.shae.fitting import fit, top
from nap_jax.shae.model import fused
from nap_jax.shae.search import decode
from nap_jax.shae.trees import Effort
from nap_jax.workflows.shae_folds import cross_validate

EFFORT = Effort(epochs_per_stage=200, rounds=8, step=0.5)
RECIPE = ShaeRecipe(
    context=False, sizes=3, generations=10, trial=EFFORT, final=EFFORT, validation_epochs=600
)
FEATURES = (*(f"noise {n}" for n in range(4)), *(f"sign of {stage}" for stage in STAGES))


def night(seed):
    """Noise, and for each stage one feature that is higher during it."""
    rng = np.random.default_rng(seed)
    stages = rng.integers(5, size=200)
    values = rng.normal(size=(200, len(FEATURES))).astype(np.float32)
    values[np.arange(200), 4 + stages] += 3
    return FeatureTable(f"night {seed}", FEATURES, values, stages, f"subject {seed}")


NIGHTS, UNSEEN = list(map(night, range(6))), night(99)


@pytest.fixture(scope="module", params=["xgboost", "catboost"])
def model(request):
    pytest.importorskip(request.param)
    return fit_shae(NIGHTS, replace(RECIPE, classifier=request.param))


def test_each_expert_ranks_its_planted_feature_first(model):
    first = [model.columns[expert.columns[0]] for expert in model.classifiers[:5]]
    assert first == [f"sign of {stage}" for stage in STAGES]
    assert set(top(model.importance[-1], 5)) == set(range(4, 9))
    assert agreement(UNSEEN.stages, model.predict(UNSEEN).argmax(1)).macro_f1 > 0.85


def test_shap_values_add_up_to_the_margin(model):
    for classifier in model.classifiers:
        margins = classifier.trees.margins(UNSEEN.values[:, classifier.columns])
        np.testing.assert_allclose(classifier.shap(UNSEEN.values).sum(-1), margins, atol=1e-4)


def test_a_saved_model_predicts_the_same(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    loaded = Shae.load(tmp_path / "model.safetensors")
    np.testing.assert_array_equal(loaded.predict(UNSEEN), model.predict(UNSEEN))
    assert (loaded.recipe, loaded.features) == (model.recipe, model.features)


def test_a_saved_model_and_the_stager_load_without_jax(model, tmp_path):
    model.save(tmp_path / "model.safetensors")
    script = """
import sys, nap_jax
nap_jax.Stager, nap_jax.Shae.load("model.safetensors")
assert "jax" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


def test_classifiers_that_share_their_binning_equal_those_fitted_alone():
    examples, columns = Epochs.of(NIGHTS, context=False).sample(200, seed=0), np.arange(9)
    for role, shared in enumerate(Classifier.fit(examples, range(6), columns, EFFORT, RECIPE)):
        (alone,) = Classifier.fit(examples, [role], columns, EFFORT, RECIPE)
        assert shared.trees.to_bytes() == alone.trees.to_bytes()


def test_an_epoch_is_explained_by_its_planted_feature_also_after_a_gap(model):
    values = UNSEEN.values.copy()
    values[:3, 0], values[7, 4:] = np.nan, [0, 0, 4, 0, 0]
    table = replace(UNSEEN, values=values)
    reasons = explain_shae(model, table, 7).reasons
    expert = reasons.accounts["N2 expert"]
    assert (reasons.stage, next(iter(expert.values.items()))) == ("N2", ("sign of N2", 4))
    margin = logit(model.votes(table)[0][7, N2])
    assert expert.base + sum(expert.shap.values()) == pytest.approx(margin, abs=1e-3)
    assert np.isnan(model.predict(table)[:3]).all()
    with pytest.raises(InputError, match="epoch 2 has no stage"):
        explain_shae(model, table, 2)


def test_the_search_scores_what_the_metrics_do():
    fitted = fit(NIGHTS, RECIPE)
    cache, model = fitted.cache, fitted.model
    chosen = np.searchsorted(cache.sizes, model.sizes)
    votes = cache.experts[chosen[:5], range(5)].T, cache.overall[chosen[5]].T
    predicted = fused(model.weights, *votes).argmax(1)
    assert agreement(cache.stages, predicted).macro_f1 == pytest.approx(model.history[-1], abs=1e-5)


def test_the_corners_of_the_cube_are_the_extreme_sizes_with_valid_weights():
    for corner, index in [(0.0, 0), (1.0, 199)]:
        choices, weights = decode(np.full(12, corner), np.arange(1, 201))
        assert choices.tolist() == [index] * 6
        assert weights.tolist() == pytest.approx([1 / 6] * 6)


def test_the_labels_of_test_subjects_change_no_fitted_model(tmp_path):
    folds = [NIGHTS[:3], NIGHTS[3:]]
    relabelled = [[replace(one, stages=one.stages[::-1]) for one in folds[0]], folds[1]]
    right, wrong = (cross_validate(own, RECIPE, tmp_path) for own in (folds, relabelled))
    assert right.models[0].provenance == wrong.models[0].provenance
    assert right.models[1].provenance != wrong.models[1].provenance
    for method, scores in right.scores.items():
        assert scores.pooled.macro_f1 > 0.6
        stages = (own.scores[method].recordings[0].confusion.sum(0) for own in (right, wrong))
        np.testing.assert_array_equal(*stages)


@pytest.mark.parametrize(
    ("nights", "message"),
    [
        (NIGHTS[:1], "at least 2 subjects"),
        ([replace(n, stages=np.where(n.stages == N3, N2, n.stages)) for n in NIGHTS], "any N3"),
        ([*NIGHTS, replace(UNSEEN, features=FEATURES[::-1])], "night 99: its features"),
        ([*NIGHTS, replace(UNSEEN, stages=None)], "night 99: .* its stages"),
        ([*NIGHTS, replace(UNSEEN, stages=np.full(200, -1))], "night 99: no epoch has"),
    ],
)
def test_nights_that_cannot_teach_are_refused(nights, message):
    with pytest.raises(InputError, match=message):
        fit_shae(nights, RECIPE)
