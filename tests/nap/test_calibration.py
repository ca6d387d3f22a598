import numpy as np
import pytest

from nap_jax.evaluation.metrics import agreement, score
from nap_jax.nap.calibration import Calibration, mean_macro_f1, search_offsets


def honest_night(seed):
    """The stages are drawn from the probabilities themselves."""
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(5, 0.3), 5000)
    return rng.multinomial(1, probabilities).argmax(-1), probabilities


def test_a_bias_is_undone():
    biased = Calibration((0, -1.2, 0, 0, 0))
    offsets = search_offsets(
        [(truth, biased(p)) for truth, p in map(honest_night, range(4))]
    ).offsets
    assert offsets[1] - np.median(offsets) == pytest.approx(1.2, abs=0.3)


def test_the_searchs_merit_is_the_reported_figure():
    nights = [honest_night(0), tuple(part[:3] for part in honest_night(1))]
    confusions = np.array([agreement(truth, p.argmax(-1)).confusion for truth, p in nights])
    assert mean_macro_f1(confusions) == pytest.approx(score(*zip(*nights, strict=True)).mean())
