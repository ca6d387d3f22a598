from dataclasses import replace

import edfio
import jax
import mne
import numpy as np
import pytest
from scipy import signal

from nap_jax.core.recording import Channel
from nap_jax.io.band_tables import BandNight
from nap_jax.io.model_file import SHIPPED
from nap_jax.predictors.bandnet import Bandnet, log_band_powers
from nap_jax.predictors.bands import trees
from nap_jax.predictors.bands.inputs import N_INPUTS, band_inputs
from nap_jax.predictors.bands.networks import DilatedNet, RecurrentNet, predict
from nap_jax.predictors.bands.training import BandRecipe, draw_segment, fit_network
from nap_jax.signals.filters import band_passed
from nap_jax.signals.simulator import simulate_night
from nap_jax.signals.spectra import median_welch
from nap_jax.workflows.band_streams import predictions


def toy_night(seed, epochs=300):
    """Each stage raises a band of its own, and the last one lowers them all."""
    rng = np.random.default_rng(seed)
    stages = np.repeat(rng.integers(5, size=epochs // 5), 5)
    signature = np.vstack([2 * np.eye(5)[:4], -np.ones(5)])
    power = signature[stages, None] + rng.normal(0, 0.3, (epochs, 3, 5))
    return BandNight(f"night{seed}", f"subject{seed}", stages, power.astype("f4"))


def test_the_kernels_equal_mne_and_scipy():
    noise = np.random.default_rng(0).normal(size=12_000).astype("f4")
    theirs = mne.filter.filter_data(noise.astype(float), 100, 0.5, 30, verbose=False)
    np.testing.assert_allclose(band_passed(noise, 100, 0.5, 30), theirs, atol=2e-3)
    for seconds in (4, 5):
        _, theirs = signal.welch(
            noise.reshape(4, -1), 100, "hamming", seconds * 100, average="median"
        )
        ours = median_welch(noise.reshape(4, -1), 100, seconds)[1]
        np.testing.assert_allclose(ours[:, 1:-1], theirs[:, 1:-1], rtol=1e-3)


def test_a_raw_channel_gives_the_band_powers_that_it_was_trained_on(real_data):
    samples = edfio.read_edf(real_data / "sleep-edf" / "SC4001-excerpt.edf").signals[0].data
    ours = log_band_powers(Channel("Fpz-Cz", "eeg", 100, samples.astype("f4"), np.ones(232, bool)))
    with np.load(real_data / "sleep-edf" / "nights" / "SC4001.npz") as table:
        gain = ours[100:] - table["log_bandpower"][:132, 0]
    assert np.ptp(gain[:-1]) < 0.01


def test_the_eogs_last_band_and_the_gain_are_never_seen():
    power = toy_night(0).log_power[:, 0]
    altered = power + 3 + np.eye(5)[4] * np.random.default_rng(0).normal(size=(300, 1))
    np.testing.assert_allclose(band_inputs(altered, "eog"), band_inputs(power, "eog"), atol=1e-4)
    assert abs(band_inputs(altered, "eeg") - band_inputs(power, "eeg")).max() > 0.5


def test_the_rate_changes_little_and_unusable_epochs_change_nothing_else():
    bandnet, channel = Bandnet.load(), simulate_night(1, rate=200).recording.channels[0]
    staged = bandnet(channel)
    halved = replace(channel, rate=100, samples=signal.resample_poly(channel.samples, 1, 2))
    np.testing.assert_allclose(bandnet(halved), staged, atol=0.02)

    power = log_band_powers(channel)
    trailed = np.concatenate([power, np.full((50, 5), np.nan)])
    found = predict(bandnet.network, bandnet.params, trailed, channel.modality)
    np.testing.assert_allclose(found[:120], staged, atol=1e-4)
    assert np.isnan(found[120:]).all()


@pytest.mark.parametrize("network", [DilatedNet(16, (1, 4)), RecurrentNet(8)])
def test_padding_is_unseen(network):
    inputs = np.random.default_rng(0).normal(size=(30, N_INPUTS))
    params = jax.jit(network.init)(jax.random.key(0), inputs, np.ones(30, bool))
    padded = jax.jit(network.apply)(params, inputs, np.arange(30) < 20)
    exact = jax.jit(network.apply)(params, inputs[:20], np.ones(20, bool))
    np.testing.assert_allclose(padded[:20], exact, atol=1e-5)


def test_training_sees_naps_and_days():
    night, rng = toy_night(0, 1000), np.random.default_rng(0)
    naps = [draw_segment(night, BandRecipe(naps=1), rng) for _ in range(50)]
    assert min(present.sum() for _, present, _ in naps) < 40
    assert all(((stages >= 0) == present).all() for _, present, stages in naps)
    days = [draw_segment(night, BandRecipe(naps=0, days=1), rng)[2] for _ in range(100)]
    assert np.mean(np.concatenate(days) == 0) > 0.45


def test_networks_and_trees_learn():
    training, test = [toy_night(seed) for seed in range(3)], toy_night(9)
    network = DilatedNet(16, (1,))
    params = fit_network(network, training, BandRecipe(segments=4, length=32).with_steps(200))
    model = trees.fit_trees(training, rounds=20, balance=0)
    lead = test.log_power[:, 0], "eeg"
    for probabilities in (predict(network, params, *lead), trees.predict(model, *lead)):
        assert np.mean(probabilities.argmax(-1) == test.stages) > 0.9


def test_streams_of_a_subject_that_the_predictor_saw_are_refused(tmp_path):
    with pytest.raises(ValueError, match="both sides"):
        predictions("trees", [toy_night(0), toy_night(1)], [toy_night(1)], tmp_path)


def test_the_shipped_models_are_small():
    sizes = {path.name: path.stat().st_size for path in SHIPPED.iterdir()}
    assert sizes.keys() == {"bandnet.safetensors", "nap.safetensors"}
    assert sum(sizes.values()) < 2_000_000
