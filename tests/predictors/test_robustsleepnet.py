from dataclasses import replace

import numpy as np
import pytest
from scipy.signal import resample_poly

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.predictors.robustsleepnet.checkpoints import CHECKPOINTS
from nap_jax.predictors.robustsleepnet.predictor import RobustSleepNet, _probabilities, log_spectra


@pytest.fixture(scope="module")
def model(real_data):
    return RobustSleepNet.load(folder=real_data / "robustsleepnet")


@pytest.fixture(scope="module")
def excerpt(real_data):
    return nap_jax.load_recording(real_data / "sleep-edf" / "SC4001-excerpt.edf").channels[0]


def first(n_epochs, channel):
    samples = channel.samples[: round(n_epochs * 30 * channel.rate)]
    return replace(channel, samples=samples, usable=channel.usable[:n_epochs])


@pytest.mark.parametrize("name", CHECKPOINTS)
def test_it_gives_the_probabilities_of_the_authors_model(real_data, name):
    folder = real_data / "robustsleepnet"
    channel = nap_jax.load_recording(real_data / "ucd" / "ucddb018.edf").channels[0]
    expected = np.load(folder / "expected_ucddb018.npz")[CHECKPOINTS[name].id[:8]]
    windows = np.arange(39 * 21).reshape(39, 21)
    found = RobustSleepNet.load(name, folder).on_windows(log_spectra(channel), windows)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_each_epoch_is_the_mean_of_its_windows(model, excerpt):
    channel = first(25, excerpt)
    at_0, at_3, at_4 = model.on_windows(log_spectra(channel), np.add.outer([0, 3, 4], range(21)))
    expected = [at_0[0], (at_0[10] + at_3[7] + at_4[6]) / 3, at_4[20]]
    np.testing.assert_allclose(model(channel)[[0, 10, 24]], expected, atol=1e-6)


def test_the_stride_changes_few_stages(model, excerpt):
    as_published = replace(model, stride=1)(excerpt)
    assert (model(excerpt).argmax(1) == as_published.argmax(1)).mean() > 0.99


def test_a_night_of_another_length_compiles_nothing(model, excerpt):
    model(first(21, excerpt))
    compiled = _probabilities._cache_size()
    model(first(100, excerpt))
    assert _probabilities._cache_size() == compiled


def test_a_failed_stretch_has_no_effect_on_the_rest(model, excerpt):
    usable = np.arange(60) // 10 != 2
    epochs = first(60, excerpt).samples.reshape(60, -1)
    failed = replace(excerpt, samples=np.where(usable[:, None], epochs, 5e3).ravel(), usable=usable)
    removed = replace(excerpt, samples=epochs[usable].ravel(), usable=usable[usable])
    found = model(failed)
    assert np.isnan(found[~usable]).all()
    np.testing.assert_allclose(found[usable], model(removed), atol=1e-6)
    assert np.isnan(model(replace(failed, usable=np.zeros(60, bool)))).all()


@pytest.mark.parametrize("rate", [50, 60, 487.5])
def test_the_rate_hardly_matters(model, excerpt, rate):
    samples = resample_poly(excerpt.samples, round(2 * rate), round(2 * excerpt.rate))
    other = replace(excerpt, rate=rate, samples=samples)
    assert (model(other).argmax(1) == model(excerpt).argmax(1)).mean() > 0.95


def test_one_epoch_is_enough_even_if_flat(model, excerpt):
    channel = first(1, excerpt)
    for samples in (channel.samples, 0 * channel.samples):
        np.testing.assert_allclose(model(replace(channel, samples=samples)).sum(1), [1], atol=1e-5)


def test_wrong_arguments_are_refused(tmp_path):
    with pytest.raises(InputError, match="choose robustsleepnet or robustsleepnet-no-dodo"):
        RobustSleepNet.load("0dfcee73", tmp_path)
    with pytest.raises(InputError, match="stride must be 1 to 21"):
        RobustSleepNet.load(folder=tmp_path, stride=22)
