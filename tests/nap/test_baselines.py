import itertools

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from nap_jax.core.streams import Streams, soft_vote
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.nap import baselines


def nights(seed, bias=0.0):
    """Long runs of each stage, a predictor that sees them through noise, and one that is blind."""
    rng = np.random.default_rng(seed)
    for _ in range(3):
        stages = np.repeat(rng.integers(5, size=30), 15)
        logits = rng.normal(size=(len(stages), 1, 2, 5)) * [[1.0], [2.0]]
        logits[:, 0, 0] += 2 * np.eye(5)[stages]
        logits[..., 1] -= bias
        grid = softmax(logits, -1)
        grid[7] = np.nan
        yield Streams({"eeg": grid}, predictors={"eeg": ("sighted", "blind")}, stages=stages)


@pytest.mark.parametrize(
    ("fit", "bias"),
    [
        (baselines.fit_best_single, 0),
        (baselines.fit_offsets, 4),
        (baselines.fit_hmm, 0),
        (baselines.fit_stacker, 0),
    ],
)
def test_each_mends_the_fault_that_it_is_for(fit, bias):
    fuse, test = fit(list(nights(0, bias))), list(nights(1, bias))
    assert score_fusion(fuse, test).mean() > score_fusion(soft_vote, test).mean() + 0.05
    assert np.isnan(fuse(test[0]).probabilities).any(-1).nonzero()[0].tolist() == [7]


def test_smoothing_equals_a_sum_over_all_paths():
    rng = np.random.default_rng(0)
    evidence, moves, prior = rng.random((4, 5)), rng.dirichlet(np.ones(5), 5), rng.random(5)
    expected = np.zeros((4, 5))
    for path in map(list, itertools.product(range(5), repeat=4)):
        chance = (
            prior[path[0]] * moves[path[:-1], path[1:]].prod() * evidence[range(4), path].prod()
        )
        expected[range(4), path] += chance
    found = baselines._forward_backward(evidence, moves, prior)
    np.testing.assert_allclose(found, expected / expected.sum(1, keepdims=True))


def test_the_stacker_solves_what_scikit_learn_does():
    rng = np.random.default_rng(0)
    stages = rng.integers(5, size=2000)
    rows = (np.eye(5)[stages] + rng.normal(size=(2000, 5))).astype("f4")
    theirs = LogisticRegression(C=5, fit_intercept=False, tol=1e-8).fit(rows, stages)
    ours = softmax(rows @ baselines._logistic(rows, stages, balance=0), -1)
    np.testing.assert_allclose(ours, theirs.predict_proba(rows), atol=5e-3)
