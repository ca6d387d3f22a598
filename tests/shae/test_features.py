import runpy
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nap_jax import simulate_night
from nap_jax.core.recording import Channel
from nap_jax.core.stages import N3, W
from nap_jax.shae.context import VIEWS, with_context
from nap_jax.shae.features import MEASURES, channel_features, features_of

EXPERIMENTS = Path(__file__).parents[2] / "experiments"
RECORDING = simulate_night(
    stages=range(5), eeg=["C4-M1", "O2-M1"], emg=["Chin"], rate=128
).recording


def test_the_204_features_equal_scipy_and_antropy(monkeypatch):
    monkeypatch.syspath_prepend(EXPERIMENTS)
    expected = runpy.run_path(EXPERIMENTS / "shae_features.py")["epoch_by_epoch"](RECORDING)
    table = features_of(RECORDING)
    assert len(set(table.features)) == 204
    np.testing.assert_allclose(table.values, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize(("modality", "rate"), [("eeg", 100), ("emg", 200), ("emg", 1)])
def test_flat_epochs_are_finite_and_unusable_ones_are_missing(modality, rate):
    samples = np.full(90 * rate, 3.3, np.float32)
    values = channel_features(Channel("flat", modality, rate, samples, np.array([1, 1, 0], bool)))
    assert np.isfinite(values[:2]).all()
    assert np.isnan(values[2]).all()
    assert np.isfinite(with_context(values[:2])).all()


def test_the_power_of_an_envelope_is_its_level():
    levels = np.repeat(np.float32([1, 4]), 30)
    values = channel_features(Channel("EMG", "emg", 1, levels, np.ones(2, bool)))
    assert values[:, MEASURES.index("log power")] == pytest.approx(np.log([1, 16]))


def test_context_looks_the_way_that_its_names_say():
    values = np.zeros((101, 1))
    values[50] = 1
    views = dict(zip(VIEWS, with_context(values).T, strict=True))
    for reach in ("just", "long"):
        assert np.flatnonzero(views[f"{reach} before"])[0] == 51
        assert np.flatnonzero(views[f"{reach} after"])[-1] == 49
    assert np.flatnonzero(views["local mean"] > 1e-6).tolist() == list(range(43, 58))


def test_the_views_of_log_power_ignore_the_gain():
    channel = RECORDING.channels[0]
    louder = replace(channel, samples=10 * channel.samples)
    power = np.s_[:, MEASURES.index("log power") :: len(MEASURES)]
    quiet, loud = (with_context(channel_features(own)[power]) for own in (channel, louder))
    np.testing.assert_allclose(quiet[:, 6:], loud[:, 6:], atol=1e-3)


def test_real_n3_is_slower_and_simpler_than_wake(real_data):
    with np.load(real_data / "ucd" / "wake_n3_epochs.npz") as epochs:
        samples, stages = epochs["signal"].astype(np.float32), epochs["stages"]
    channel = Channel("C3", "eeg", 128, samples.ravel(), np.ones(len(stages), bool))
    table = features_of(replace(RECORDING, channels=(channel,)))
    assert table.complete.all()
    features = dict(zip(table.features, table.values.T, strict=True))
    for name, higher, lower in [("delta log power", N3, W), ("beta Hjorth mobility", W, N3)]:
        values = features[f"C3 {name}"]
        assert (values[stages == higher][:, None] > values[stages == lower]).mean() > 0.8
