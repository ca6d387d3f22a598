import subprocess
import sys
import warnings
from dataclasses import replace

import numpy as np
import pytest

from nap_jax import InputError, load_recording
from nap_jax.core.recording import Channel
from nap_jax.predictors.yasa import Yasa, classifier
from nap_jax.predictors.yasa.features import signal_features, time_features
from nap_jax.predictors.yasa.forest import Forest
from nap_jax.signals.simulator import simulate_night


@pytest.fixture(scope="module")
def night():
    return simulate_night(2, eog=[], rate=128)


def by_the_package(channel):
    """Its features and its probabilities."""
    import mne
    import yasa

    info = mne.create_info(["C4"], channel.rate, "eeg")
    raw = mne.io.RawArray(1e-6 * channel.samples[None].astype(float), info, verbose=False)
    with warnings.catch_warnings(action="ignore"):
        staging = yasa.SleepStaging(raw, eeg_name="C4")
        probabilities = staging.predict().proba[["WAKE", "N1", "N2", "N3", "REM"]]
    return staging.get_features(), probabilities.to_numpy()


def assert_equal_to_the_package(channel):
    ours, (_, theirs) = Yasa()(channel), by_the_package(channel)
    same = ours.argmax(axis=1) == theirs.argmax(axis=1)
    print(f"{channel.name}: the package's stage on {same.sum()} of {len(same)} epochs")
    assert same.mean() >= 0.995
    assert abs(ours - theirs).mean() < 1e-3


def test_the_features_and_the_trees_each_equal_the_packages(night):
    (channel,) = night.recording.channels
    features, probabilities = by_the_package(channel)
    ours = signal_features(channel) | time_features(channel.usable)
    assert sorted(ours) == list(features)
    for name, theirs in features.items():
        assert np.median(abs(ours[name] - theirs)) < 1e-3 * theirs.std(), name
    np.testing.assert_allclose(Yasa().forest(features), probabilities, atol=1e-5)


@pytest.mark.parametrize(
    ("hours", "rate"), [(0.33, 256), (0.33, 250), (0.5, 90), (2, 100), (2, 250), (1, 499.5)]
)
def test_it_gives_the_packages_stages_at_any_rate(hours, rate):
    assert_equal_to_the_package(simulate_night(hours, eog=[], rate=rate).recording.channels[0])


@pytest.mark.parametrize(
    "name", ["ucd/ucddb018.edf", "sleep-edf/SC4001-excerpt.edf", "files/nox/subject1.edf"]
)
def test_it_gives_the_packages_stages_on_real_recordings(real_data, name):
    for channel in load_recording(real_data / name, eog=[]).channels:
        assert_equal_to_the_package(channel)


def test_it_gives_the_packages_stages_on_ten_peoples_wake_and_n3(real_data):
    with np.load(real_data / "ucd" / "wake_n3_epochs.npz") as file:
        epochs = file["signal"].astype(np.float32)
    # Staging masks the flat ones. Their features would describe only rounding errors.
    epochs = epochs[np.ptp(epochs, axis=1) > 0]
    assert_equal_to_the_package(
        Channel("C3", "eeg", 128, epochs.ravel(), np.ones(len(epochs), bool))
    )


def test_uneven_trees_equal_lightgbms():
    import lightgbm

    rng = np.random.default_rng(0)
    rows = rng.normal(size=(300, 4)).astype(np.float32)
    labels = (rows[:, :3] + rng.normal(size=(300, 3))).argmax(axis=1)
    settings = {"objective": "multiclass", "num_class": 3, "num_leaves": 7, "verbose": -1}
    booster = lightgbm.train(settings | {"num_threads": 1}, lightgbm.Dataset(rows, labels), 4)
    forest = Forest.parse(booster.model_to_string(), classes=[2, 0, 1])
    ours = forest(dict(zip(booster.feature_name(), rows.T, strict=True)))
    np.testing.assert_allclose(ours, booster.predict(rows)[:, [2, 0, 1]], atol=1e-6)


def test_the_trees_are_converted_once_and_again_only_if_the_cache_fails(tmp_path, monkeypatch):
    conversions, forest = [], classifier.load_forest()
    monkeypatch.setattr(Forest, "parse", lambda *_: conversions.append(1) or forest)
    monkeypatch.setenv("NAP_JAX_CACHE", str(tmp_path))
    load = classifier.load_forest.__wrapped__
    load()
    np.testing.assert_array_equal(load().questions, forest.questions)
    assert len(conversions) == 1

    (saved,) = (tmp_path / "yasa").iterdir()
    saved.write_bytes(saved.read_bytes()[:-4] + b"oops")
    load(), load()
    assert len(conversions) == 2
    monkeypatch.setenv("NAP_JAX_CACHE", str(saved))  # No folder can be made in a file.
    assert load() is forest


def test_a_yasa_without_that_classifier_is_refused(monkeypatch):
    monkeypatch.setattr(classifier, "CLASSIFIER", "classifiers/withdrawn.joblib")
    with pytest.raises(InputError, match="pip install yasa"):
        classifier.load_forest.__wrapped__()


def test_even_its_first_run_loads_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.setenv("NAP_JAX_CACHE", str(tmp_path))
    script = (
        "import sys, numpy, nap_jax;"
        "walk = numpy.random.default_rng(0).normal(size=12_000).cumsum();"
        "nap_jax.stage({'C4-M1': 5 * walk}, rate=200, predictors='yasa', method='vote');"
        "assert not {'yasa', 'lightgbm', 'pandas', 'mne', 'scipy', 'jax'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_failed_stretch_is_missing_and_has_no_say_in_the_rest(night):
    (channel,) = night.recording.channels
    usable = channel.usable.copy()
    usable[20:100] = False
    failed = np.repeat(~usable, 30 * 128)
    flat, railed = (
        Yasa()(replace(channel, usable=usable, samples=np.where(failed, value, channel.samples)))
        for value in (0, 5000)
    )
    assert np.array_equal(np.isnan(flat).any(axis=1), ~usable)
    np.testing.assert_array_equal(flat, railed)


def test_epochs_after_a_gap_keep_their_time_of_night(night):
    seen = {}
    spy = Yasa(forest=lambda features: seen.update(features) or np.full((3, 5), 0.2))
    spy(replace(night.recording.channels[0], usable=np.isin(np.arange(240), [0, 120, 239])))
    np.testing.assert_allclose(seen["time_hour"], [0, 1, 239 / 120])
    np.testing.assert_allclose(seen["time_norm"], [0, 120 / 239, 1])


@pytest.mark.parametrize(("n_epochs", "rate"), [(1, 100), (2, 256), (3, 487.5), (7, 99.99)])
@pytest.mark.parametrize("gain", [1, 0])
def test_every_epoch_of_a_short_or_flat_recording_has_a_row(n_epochs, rate, gain):
    (channel,) = simulate_night(stages=[2] * n_epochs, eog=[], rate=rate).recording.channels
    staged = Yasa()(replace(channel, samples=gain * channel.samples))
    np.testing.assert_allclose(staged.sum(axis=1), np.ones(n_epochs), atol=1e-5)
