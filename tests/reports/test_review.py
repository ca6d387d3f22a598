from datetime import datetime

import edfio
import numpy as np
import pytest

from nap_jax import Hypnogram
from nap_jax.reports.night import Night
from nap_jax.reports.review import least_certain, review_list


def night(confidence, length=60):
    """N2 throughout, with N3 second; sure except at the epochs given."""
    sure = np.array([confidence.get(epoch, 0.99) for epoch in range(length)])
    return Hypnogram.from_probabilities(np.outer(sure, [0, 0, 1, -1, 0]) + np.eye(5)[3])


def test_stretches_are_joined_and_ranked_by_expected_errors():
    found = review_list(night({5: 0.51, 20: 0.7, 22: 0.7, 40: 0.6, 41: 0.6, 42: 0.6}))
    assert [(s.rank, s.first, s.stop) for s in found] == [(1, 40, 43), (2, 20, 23), (3, 5, 6)]
    assert (found[0].between, found[0].confidence) == (("N2", "N3"), pytest.approx(0.6))


def test_unscored_epochs_are_never_listed():
    gapped = night({1: 0.6, 2: np.nan, 3: 0.6}, length=21)
    assert np.flatnonzero(least_certain(gapped, 0.1)).tolist() == [1, 3]
    assert [(s.first, s.stop) for s in review_list(gapped)] == [(1, 2), (3, 4)]


def test_the_annotations_hold_the_list_at_the_recordings_times(result, tmp_path):
    result.save(tmp_path, "night")
    edf = edfio.read_edf(tmp_path / "night.review.edf")
    stretches = sorted(result.review_list(), key=lambda stretch: stretch.first)
    assert stretches
    assert edf.startdatetime == result.hypnogram.start
    assert [(a.onset, a.duration, a.text.partition(":")[0]) for a in edf.annotations] == [
        (30 * s.first, 30 * (s.stop - s.first), f"Review {s.rank}") for s in stretches
    ]


@pytest.mark.parametrize(
    ("start", "length", "expected"),
    [
        (None, 200, "1:00:30"),
        (datetime(2020, 1, 1, 23, 30, 10), 200, "00:30:40"),
        (datetime(2020, 1, 1, 23, 30, 10), 3000, "day 2, 00:30:40"),
    ],
)
def test_times_are_on_the_clock_where_it_is_known(start, length, expected):
    assert Night(Hypnogram(np.zeros(length, int), start=start)).when(121) == expected
