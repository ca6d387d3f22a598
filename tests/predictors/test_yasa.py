import warnings
from dataclasses import replace

import numpy as np
import pytest

from nap_jax.predictors.yasa import Yasa
from nap_jax.signals.simulator import simulate_night


@pytest.fixture(scope="module")
def night():
    return simulate_night(2, eog=[], rate=128)


def test_it_equals_the_package_and_recognises_the_simulated_stages(night, capfd):
    import mne
    import yasa

    (channel,) = night.recording.channels
    ours = Yasa()(channel)
    assert capfd.readouterr() == ("", "")
    info = mne.create_info(["C4"], channel.rate, "eeg")
    raw = mne.io.RawArray(1e-6 * channel.samples[None].astype(float), info, verbose=False)
    with warnings.catch_warnings(action="ignore"):
        theirs = yasa.SleepStaging(raw, eeg_name="C4").predict()
    assert np.array_equal(ours.argmax(axis=1), theirs.as_int())
    np.testing.assert_allclose(ours.max(axis=1), theirs.proba.max(axis=1), atol=0.02)
    assert (ours.argmax(axis=1) == night.hypnogram.stages).mean() > 0.7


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


def test_epochs_after_a_gap_keep_their_time_of_night(night, monkeypatch):
    import yasa

    seen, predict = [], yasa.SleepStaging.predict
    spy = lambda self: seen.append(self.get_features()) or predict(self)  # noqa: E731
    monkeypatch.setattr(yasa.SleepStaging, "predict", spy)
    (channel,) = night.recording.channels
    Yasa()(replace(channel, usable=np.isin(np.arange(240), [0, 120, 239])))
    np.testing.assert_allclose(seen[0]["time_hour"], [0, 1, 239 / 120], rtol=1e-6)
    np.testing.assert_allclose(seen[0]["time_norm"], [0, 120 / 239, 1], rtol=1e-6)


@pytest.mark.parametrize(("n_epochs", "rate"), [(1, 100), (2, 256), (3, 487.5), (7, 99.99)])
def test_every_epoch_of_a_short_recording_has_a_row(n_epochs, rate, capfd):
    (channel,) = simulate_night(stages=[2] * n_epochs, eog=[], rate=rate).recording.channels
    np.testing.assert_allclose(Yasa()(channel).sum(axis=1), np.ones(n_epochs), atol=1e-5)
    assert capfd.readouterr() == ("", "")
