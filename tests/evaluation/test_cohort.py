import numpy as np
import pytest
from sklearn.calibration import calibration_curve

from nap_jax import Cohort, Hypnogram, evaluate


def scored(*stages):
    return Hypnogram(np.array(stages))


def test_pooled_calibration_equals_scikit_learns():
    rng = np.random.default_rng(0)
    beliefs, truths = rng.dirichlet(np.ones(5), (3, 200)), rng.integers(5, size=(3, 200))
    nights = map(evaluate, map(Hypnogram.from_probabilities, beliefs), map(Hypnogram, truths))
    cohort = Cohort(dict(zip("abc", nights, strict=True)))
    right = (beliefs.argmax(-1) == truths).ravel()
    accuracy, confidence = calibration_curve(right, beliefs.max(-1).ravel(), n_bins=15)
    np.testing.assert_allclose(cohort.reliability.curve()[1:], [confidence, accuracy])
    assert Cohort({**cohort.nights, "labels": evaluate(scored(0), scored(0))}).reliability is None


def test_bland_altman_leaves_out_the_nights_that_lack_a_statistic():
    predictions = {"a": scored(2, 4, 2, 2), "b": scored(2, 2, 2, 4), "no REM": scored(2, 2, 2, 0)}
    cohort = Cohort({name: evaluate(p, scored(2, 4, 4, 4)) for name, p in predictions.items()})
    latency = cohort.statistics["rem_latency"]
    assert (latency.differences.tolist(), latency.means.tolist()) == ([0, 1], [0.5, 1])
    assert latency.limits == pytest.approx(0.5 + 1.96 * np.sqrt(0.5) * np.array([-1, 1]))


def test_statistics_are_compared_on_the_epochs_that_both_score():
    found = evaluate(scored(2, 2, 2, -1), scored(-1, 2, 2, 2)).statistics
    assert found["total_sleep_time"] == (1, 1)


def test_a_scorer_is_judged_by_the_others_alone():
    scorers = {"a": scored(0, 1, 2, 2), "b": scored(0, 1, 2, 2), "odd": scored(3, 3, 3, 2)}
    found = evaluate(scored(0, 1, 3, 2), scorers)
    assert found.alignment.truth.tolist() == [0, 1, 2, 2]
    assert [result.accuracy for result in found.scorers["odd"]] == [0.5, 0.25, 0.75]
    pair = evaluate(scored(0, 1, 3, 2), {name: scorers[name] for name in ("a", "odd")})
    assert [scorer.scorer_vs_others.accuracy for scorer in pair.scorers.values()] == [0.25, 0.25]
