import edfio
import numpy as np
import pytest

from nap_jax.core.stages import N1, N2, N3, REM, W
from nap_jax.io.simulated_edf import write_simulated_edf
from nap_jax.signals.simulator import simulate_night, simulate_stages


def band_power_by_stage(night, name, low, high):
    (channel,) = (channel for channel in night.recording.channels if channel.name == name)
    epochs = channel.samples.reshape(len(night.hypnogram), -1)
    hz = np.fft.rfftfreq(epochs.shape[1], 1 / channel.rate)
    power = (np.abs(np.fft.rfft(epochs)) ** 2)[:, (hz >= low) & (hz < high)].sum(axis=1)
    return np.array([np.median(power[night.hypnogram.stages == stage]) for stage in range(5)])


def test_the_seed_decides_the_night():
    first, again, other = (simulate_night(0.1, seed=seed).recording for seed in (1, 1, 2))
    assert np.array_equal(first.channels[0].samples, again.channels[0].samples)
    assert not np.allclose(first.channels[0].samples, other.channels[0].samples)


@pytest.mark.parametrize("seed", range(3))
def test_deep_sleep_comes_early_and_rem_late(seed):
    stages = simulate_stages(960, np.random.default_rng(seed))
    early, late = (np.bincount(half, minlength=5) for half in np.split(stages, 2))
    assert stages[0] == W
    assert early[N3] > late[N3]
    assert early[REM] < late[REM]
    assert (early + late).argmax() == N2


def test_a_recording_of_days_has_a_night_in_each():
    days = simulate_stages(3 * 2880, np.random.default_rng(0)).reshape(3, -1)
    assert np.all(np.abs((days != W).mean(axis=1) - 0.3) < 0.1)


def test_each_stage_has_its_signature():
    night = simulate_night(stages=np.repeat(range(5), 20), eeg=["C4-M1", "O2-M1"], emg=["Chin"])
    assert band_power_by_stage(night, "C4-M1", 0.5, 2).argmax() == N3
    assert band_power_by_stage(night, "C4-M1", 12, 14.5).argmax() == N2
    alpha = band_power_by_stage(night, "O2-M1", 9, 11)
    assert alpha.argmax() == W
    assert alpha[W] > 1.5 * band_power_by_stage(night, "C4-M1", 9, 11)[W]
    assert list(band_power_by_stage(night, "Chin", 10, 50).argsort()) == [REM, N3, N2, N1, W]


def test_the_eye_leads_oppose_each_other_in_rem_and_agree_in_deep_sleep():
    night = simulate_night(stages=np.repeat([REM, N3], 20), eeg=[], eog=["E1-M2", "E2-M2"])
    left, right = (channel.samples.reshape(2, -1) for channel in night.recording.channels)
    rem, deep = (np.corrcoef(*pair)[0, 1] for pair in zip(left, right, strict=True))
    assert rem < -0.5
    assert deep > 0.3


@pytest.mark.parametrize("rate", [50, 128, 487.5])
def test_the_saved_file_holds_the_samples_and_says_that_it_is_simulated(tmp_path, rate):
    night = simulate_night(0.05, emg=["Chin"], rate=rate)
    edf = edfio.read_edf(write_simulated_edf(night.recording, tmp_path / "night.edf"))
    assert edf.duration == 180
    assert edf.startdatetime == night.recording.start
    assert "SIMULATED" in edf.local_recording_identification
    for signal, channel in zip(edf.signals, night.recording.channels, strict=True):
        assert (signal.label, signal.sampling_frequency) == (channel.name, rate)
        np.testing.assert_allclose(signal.data, channel.samples, atol=0.05)
    assert 8 < edf.signals[0].data.std() < 40


@pytest.mark.parametrize("stages", [[], [0, -1]])
def test_a_night_needs_stages(stages):
    with pytest.raises(ValueError, match="at least one epoch"):
        simulate_night(stages=stages)
