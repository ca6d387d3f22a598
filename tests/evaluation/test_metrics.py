import numpy as np
import pytest
from scipy.stats import wilcoxon
from sklearn import metrics as sklearn

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Streams
from nap_jax.evaluation.consensus import consensus, soft_agreement
from nap_jax.evaluation.metrics import agreement, calibration_error, score
from nap_jax.evaluation.significance import holm, paired_tests
from nap_jax.evaluation.splits import hold_out, subject_folds


@pytest.mark.parametrize("stages", [[0, 1, 2, 3, 4], [0, 2, 4]])
def test_figures_equal_scikit_learn(stages):
    rng = np.random.default_rng(0)
    truth = rng.choice([-1, *stages], 500).astype(np.int8)
    predicted = np.where(rng.random(500) < 0.6, truth, rng.choice([-1, 1, *stages], 500))
    both = (truth >= 0) & (predicted >= 0)
    pair, found = (truth[both], predicted[both]), agreement(truth, predicted)
    assert found.accuracy == pytest.approx(sklearn.accuracy_score(*pair))
    assert found.kappa == pytest.approx(sklearn.cohen_kappa_score(*pair))
    assert found.macro_f1 == pytest.approx(sklearn.f1_score(*pair, average="macro"))
    np.testing.assert_allclose(found.f1[~np.isnan(found.f1)], sklearn.f1_score(*pair, average=None))
    np.testing.assert_array_equal(found.confusion, sklearn.confusion_matrix(*pair, labels=range(5)))


def test_pooled_and_mean_figures_differ_as_they_should():
    truths = [np.zeros(9, int), np.array([1]), np.array([-1])]
    scores = score(truths, [np.eye(5)[[0] * len(truth)] for truth in truths])
    assert scores.pooled.accuracy == 0.9
    assert (scores.mean("accuracy"), scores.sd("accuracy")) == pytest.approx((0.5, 0.5**0.5))
    assert scores.as_json()["mean"]["f1_N3"] is None


def test_calibration_error_is_the_gap_between_confidence_and_accuracy():
    probabilities = np.array([[0.9, 0.1, 0, 0, 0]] * 10 + [[0.5, 0.3, 0.2, 0, 0]] * 10)
    truth = np.array([0] * 6 + [1] * 4 + [0] * 7 + [2] * 3)
    assert calibration_error(truth, probabilities) == pytest.approx((0.3 + 0.2) / 2)


def test_a_tie_goes_to_the_scorer_who_agrees_most_with_the_others():
    scorings = np.array([[0, 0, 0, 1], [2, 3, 2, 2], [4, 4, 1, 4], [3, 3, 1, 1], [-1] * 4])
    np.testing.assert_allclose(soft_agreement(scorings), [3.5 / 4, 2.5 / 4, 2.5 / 4, 2.5 / 4])
    assert consensus(scorings).tolist() == [0, 2, 4, 3, -1]


def test_the_dod_consensus_gives_the_known_figure(real_data):
    nights = [np.load(path) for path in sorted((real_data / "dod" / "dodh").glob("*.npz"))]
    simplenet = [agreement(consensus(n["scorers"]), n["model_stages"][:, 4]) for n in nights]
    assert np.mean([night.macro_f1 for night in simplenet]) == pytest.approx(0.812, abs=0.001)
    for night in nights:
        night.close()


def test_holm():
    np.testing.assert_allclose(holm(np.array([0.04, 0.01, 0.03, 0.6])), [0.09, 0.04, 0.09, 0.6])
    ours = np.random.default_rng(0).random(12)
    worse = ours - np.linspace(-0.01, 0.1, 12)
    expected = {"worse": 2 * wilcoxon(ours, worse).pvalue, "same": 1.0}
    assert paired_tests(ours, {"worse": worse, "same": ours}) == pytest.approx(expected)


def test_no_subject_is_on_two_sides():
    nights = [Streams({}, subject=f"s{index % 11}") for index in range(25)]
    folds = [{night.subject for night in fold} for fold in subject_folds(nights, 4)]
    assert sorted(map(len, folds)) == [2, 3, 3, 3]
    assert len(set().union(*folds)) == 11
    kept, held = hold_out(nights, 5)
    assert len(kept) + len(held) == 25
    assert not {night.subject for night in kept} & {night.subject for night in held}
    with pytest.raises(InputError, match="at least 12 subjects"):
        subject_folds(nights, 12)
