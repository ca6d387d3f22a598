from datetime import datetime, time, timedelta

import numpy as np
import pytest

from nap_jax import Hypnogram, InputError
from nap_jax.core.hypnogram import undated
from nap_jax.evaluation.alignment import align

START = datetime(2020, 1, 1, 23, 59, 30)
PREDICTED = Hypnogram(np.zeros(5, int), start=START)


def truth(n=5, **fields):
    return Hypnogram(np.arange(n) % 5, **fields)


@pytest.mark.parametrize(
    ("expert", "basis", "expected", "warning"),
    [
        (truth(onset=None), "position", [0, 1, 2, 3, 4], None),
        (truth(6, onset=None), "position", [0, 1, 2, 3, 4], "1 true epochs lie outside"),
        (truth(2, onset=60), "onset", [-1, -1, 0, 1, -1], "3 predicted epochs lie outside"),
        (truth(9, start=START - timedelta(seconds=60)), "clock", [2, 3, 4, 0, 1], "4 true epochs"),
        (truth(start=START + timedelta(seconds=13)), "clock", [0, 1, 2, 3, 4], "13 s out of step"),
        (truth(start=START + timedelta(seconds=17)), "clock", [-1, 0, 1, 2, 3], "13 s out of step"),
        (truth(3, start=undated(time(0, 0, 30))), "clock", [-1, -1, 0, 1, 2], "2 predicted"),
        (truth(lights_off=30, lights_on=120), "onset", [-1, 1, 2, 3, -1], "2 epochs lie before"),
    ],
)
def test_epochs_are_paired_by_time_and_every_loss_is_told(expert, basis, expected, warning):
    aligned = align(PREDICTED, expert)
    assert (aligned.basis, aligned.truth.tolist()) == (basis, expected)
    assert warning in " ".join(aligned.warnings) if warning else not aligned.warnings


def test_epochs_that_the_prediction_leaves_unscored_are_told():
    (warning,) = align(Hypnogram(np.array([0, -1, -1, 0, 0])), truth()).warnings
    assert warning.startswith("2 true epochs are unscored in the prediction")


@pytest.mark.parametrize(
    ("expert", "cause"),
    [
        (truth(3, onset=None), "has 5 epochs and the truth 3"),
        (truth(9), "runs past the prediction"),
        (truth(start=START + timedelta(days=1)), "24.00 hours apart"),
    ],
)
def test_a_mismatch_that_time_cannot_explain_is_refused(expert, cause):
    with pytest.raises(InputError, match=cause):
        align(PREDICTED, expert)
