from dataclasses import replace
from functools import partial

import jax
import numpy as np
import pytest
from scipy import signal

from nap_jax.core.recording import Channel, Recording
from nap_jax.io.prepared_nights import PreparedNight, write_prepared_night
from nap_jax.predictors.deep import predictor
from nap_jax.predictors.deep.deepresnet import DeepResNet
from nap_jax.predictors.deep.inputs import SPECTROGRAM, WAVEFORM, log_spectrogram, network_inputs
from nap_jax.predictors.deep.predictor import DeepModel
from nap_jax.predictors.deep.sleeptransformer import SleepTransformer
from nap_jax.predictors.deep.training import group_sampler, initial_params, settled
from nap_jax.predictors.deep.usleep import USleep
from nap_jax.predictors.learners import LEARNERS
from nap_jax.signals.simulator import simulate_night

CHANNEL = simulate_night(0.2, eog=[], rate=256).recording.channels[0]
TINY = {
    USleep(window=4, widths=(2, 3), pool=5): (12,),
    DeepResNet(window=4, widths=(2,), units=3): (12,),
    SleepTransformer(window=4, width=4, layers=1, heads=2, feed_forward=4, dropout=0): (3, 6),
}


@pytest.mark.parametrize(
    ("name", "published"), [("usleep", 3.1e6), ("deepresnet", 14.1e6), ("sleeptransformer", 3.8e6)]
)
def test_the_published_sizes(name, published):
    learner = LEARNERS[name]["paper"]
    epoch = network_inputs(CHANNEL, learner.preprocessing).shape[1:]
    assert epoch == ((29, 128) if name == "sleeptransformer" else (3840,))
    logits, variables = jax.eval_shape(
        partial(learner.network.init_with_output, training=False),
        jax.random.key(0),
        np.zeros((2, 35, *epoch), "f4"),
        np.ones((2, 35), bool),
    )
    assert logits.shape == (2, 35, 5)
    count = sum(leaf.size for leaf in jax.tree.leaves(variables["params"]))
    assert count == pytest.approx(published, rel=0.02)


def test_the_waveform_is_in_interquartile_ranges_at_any_gain_and_rate():
    inputs = network_inputs(CHANNEL, WAVEFORM).astype("f4")
    low, median, high = np.quantile(inputs, [0.25, 0.5, 0.75])
    assert (median, high - low) == pytest.approx((0, 1), abs=1e-3)
    other = replace(CHANNEL, rate=200, samples=signal.resample_poly(CHANNEL.samples, 25, 32) * 7)
    np.testing.assert_allclose(network_inputs(other, WAVEFORM), inputs, atol=0.1)

    spiked = CHANNEL.samples.copy()
    spiked[1000:1100] = 1e6
    assert 19 < network_inputs(replace(CHANNEL, samples=spiked), WAVEFORM).max() <= 20


@pytest.mark.parametrize("how", [WAVEFORM, SPECTROGRAM])
def test_what_an_unusable_epoch_holds_changes_no_input(how):
    channel, noisy = replace(CHANNEL, usable=np.arange(24) != 5), CHANNEL.samples.copy()
    noisy.reshape(24, -1)[5] *= 1000
    inputs = network_inputs(channel, how)
    np.testing.assert_array_equal(network_inputs(replace(channel, samples=noisy), how), inputs)
    flat = replace(channel, samples=np.zeros_like(noisy))
    for useless in (flat, replace(channel, usable=np.zeros(24, bool))):
        assert np.isfinite(network_inputs(useless, how)).all()


def test_the_spectrogram_equals_scipys():
    epochs, window = np.random.default_rng(0).normal(size=(2, 3000)), np.hamming(200)
    *_, theirs = signal.stft(epochs, 100, window, 200, 100, 256, boundary=None, padded=False)
    ours = np.exp(log_spectrogram(epochs, 100, **SPECTROGRAM["frames"]))
    np.testing.assert_allclose(ours, abs(theirs[:, 1:]).swapaxes(1, 2) * window.sum(), atol=2e-3)


def random_model(network, groups=1):
    rng = np.random.default_rng(0)
    drawn = [
        (rng.normal(index, 2, (8, 4, *TINY[network])).astype("f2"), np.ones((8, 4), bool), None)
        for index in range(groups)
    ]
    params = initial_params(network, drawn[0], rng)
    return DeepModel(network, settled(network, params, drawn), {}), drawn


@pytest.mark.parametrize("network", TINY, ids=lambda network: type(network).__name__)
def test_any_night_is_staged_in_one_shape_and_absent_epochs_are_unseen(network):
    model, [(group, present, _)] = random_model(network)
    compiled = predictor._probabilities._cache_size()
    night = np.resize(group, (47, *group.shape[2:]))
    usable = (np.arange(47) < 10) | (np.arange(47) > 20)
    staged = model.from_inputs(night, usable, "eeg")
    assert np.isnan(staged[~usable]).all()
    np.testing.assert_allclose(staged[usable].sum(-1), 1, atol=1e-6)
    night[~usable] = 15
    np.testing.assert_array_equal(model.from_inputs(night, usable, "eeg"), staged)
    assert np.isfinite(model.from_inputs(night[:1], usable[:1], "eeg")).all()
    assert np.isnan(model.from_inputs(night[:3], ~usable[:3], "eeg")).all()

    # With the statistics of one group, staging one of its windows is what training computed.
    train = jax.jit(partial(network.exactly, training=True, mutable="batch_stats"))
    logits, _ = train(model.variables, group, present)
    alone = model.from_inputs(group[3], present[3], "eeg")
    np.testing.assert_allclose(alone, jax.nn.softmax(logits[3]), atol=1e-5)
    assert predictor._probabilities._cache_size() == compiled + 1


def test_batch_norm_settles_on_the_statistics_of_all_groups_together():
    model, groups = random_model([*TINY][-1], groups=3)
    frames = np.concatenate([inputs for inputs, *_ in groups]).reshape(-1, 6).astype(float)
    [found] = model.variables["batch_stats"].values()
    np.testing.assert_allclose(found["mean"], frames.mean(0), rtol=1e-4)
    np.testing.assert_allclose(found["var"], frames.var(0), rtol=1e-4)


def coded_night(path, stages, usable):
    """Each input holds its own channel and epoch."""
    channels = tuple(Channel(str(c), "eeg", 100, np.zeros(0), own) for c, own in enumerate(usable))
    inputs = np.moveaxis(np.indices(usable.shape), 0, -1).astype("f2")
    write_prepared_night(path, Recording("coded", channels), inputs, stages)
    return PreparedNight.open(path, "coded", "nobody")


@pytest.mark.parametrize("n_epochs", [3, 200])
def test_windows_are_aligned_and_hold_only_usable_epochs(tmp_path, n_epochs):
    rng = np.random.default_rng(0)
    usable = rng.random((2, n_epochs)) < 0.8
    night = coded_night(tmp_path / "night", rng.integers(5, size=n_epochs), usable)
    inputs, present, stages = group_sampler([night], window=6, size=300)(rng)
    channel, epoch = np.moveaxis(inputs.astype(int), -1, 0)
    assert set(channel[:, 0]) == {0, 1} and not np.ptp(channel, axis=1).any()
    assert (np.diff(epoch[:, :n_epochs]) == 1).all() and not present[:, n_epochs:].any()
    assert present.any(1).all() and usable[channel, epoch][present].all()
    np.testing.assert_array_equal(stages, np.where(present, night.stages[epoch], -1))


def test_rare_stages_are_drawn_as_often_as_common_ones(tmp_path):
    stages = np.repeat([-1, 0, 1, 2, 4], [50, 300, 2, 600, 48])
    night = coded_night(tmp_path / "night", stages, np.ones((1, 1000), bool))
    drawn = group_sampler([night], window=1, size=1000)(np.random.default_rng(0))[2]
    np.testing.assert_allclose(np.bincount(drawn.ravel()), [250, 250, 250, 0, 250], rtol=0.2)
