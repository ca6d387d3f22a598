from fractions import Fraction

import mne
import numpy as np
import pytest
from scipy import signal

from nap_jax.core.recording import Channel
from nap_jax.signals.filters import as_mne_prepares, band_passed, resampled


def noise(n_epochs, rate, extra=0):
    samples = np.random.default_rng(0).normal(40, 1, round(n_epochs * 30 * rate) + extra)
    return Channel("C4", "eeg", rate, samples.astype(np.float32), np.ones(n_epochs, bool))


@pytest.mark.parametrize(
    ("n_epochs", "old", "new"),
    [(40, 256, 100), (3, 100, 256), (1, 50, 100), (2, 1, 100), (9, 99.99, 100), (2, 2048, 60)],
)
def test_resampling_equals_scipy(n_epochs, old, new):
    channel = noise(n_epochs, old, extra=7)
    ratio = Fraction(new / old).limit_denominator(10_000).as_integer_ratio()
    theirs = signal.resample_poly(channel.samples - channel.samples.mean(), *ratio)
    ours = resampled(channel, new)
    assert ours.dtype == np.float32
    np.testing.assert_allclose(ours, theirs[: n_epochs * 30 * new], atol=1e-5)


@pytest.mark.parametrize("n_epochs", [1, 100])
@pytest.mark.parametrize("band", [(0.4, 30), (12, 14)])
def test_the_band_pass_equals_mne(n_epochs, band):
    samples = noise(n_epochs, 100).samples
    theirs = mne.filter.filter_data(samples.astype(float), 100, *band, verbose=False)
    np.testing.assert_allclose(band_passed(samples, 100, *band), theirs, atol=1e-4)


@pytest.mark.parametrize(("n_epochs", "rate"), [(4, 200), (4, 250), (130, 256), (130, 250)])
def test_a_channel_is_prepared_as_by_mne(n_epochs, rate):
    channel = noise(n_epochs, rate, extra=rate)
    theirs = mne.filter.resample(channel.samples.astype(float), 100, rate, npad="auto")
    theirs = mne.filter.filter_data(theirs, 100, 0.4, 30, verbose=False)[: n_epochs * 3000]
    errors = abs(as_mne_prepares(channel, 100, 0.4, 30) - theirs)
    if n_epochs > 4:
        assert errors[3000:-3000].max() < 0.01
    else:
        assert errors.max() < 1e-5
