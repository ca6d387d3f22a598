import numpy as np
import pytest

from nap_jax.signals.profile import measure
from nap_jax.signals.quality import Fault, bridged, fatal_fault, find_faults
from nap_jax.signals.simulator import simulate_night
from nap_jax.signals.units import unit_correction

RATE, EPOCH = 100, 3000
EEG = simulate_night(hours=2, eog=[], rate=RATE).recording.channels[0].samples
SECONDS = np.arange(len(EEG)) / RATE


def noise(exponent=0, rms=20):
    spectrum = np.fft.rfft(np.random.default_rng(1).normal(size=len(EEG)))
    shaped = np.fft.irfft(
        spectrum / np.fft.rfftfreq(len(EEG), 1 / RATE).clip(0.3) ** (exponent / 2)
    )
    return shaped * rms / shaped.std()


def profile(samples, rate=RATE):
    return measure(samples.astype(np.float32), rate, int(len(samples) / rate // 30))


def faults(samples, modality="eeg", rate=RATE):
    return find_faults(profile(samples, rate), modality)


FAILURES = {
    "zero": (0 * EEG, Fault.FLAT),
    "stuck at the rail": (0 * EEG + 3276.7, Fault.FLAT),
    "toggling bits": (np.round(noise(rms=0.5)) * 0.05, Fault.FLAT),
    "faint": (noise(rms=0.4), Fault.FAINT),
    "hum": (80 * np.sin(2 * np.pi * 40.02 * SECONDS), Fault.FAINT),
    "rail to rail": (np.clip(EEG * 100, -250, 250), Fault.SATURATED),
    "white": (noise(), Fault.NOISE),
    "white with hum": (noise() + 200 * np.sin(2 * np.pi * 60 * SECONDS), Fault.NOISE),
    "pink": (noise(1), Fault.NOISE),
    "red": (noise(2), Fault.NOISE),
    "huge": (noise(1, rms=2000), Fault.HUGE),
    "missing": (np.nan * EEG, Fault.MISSING),
}


@pytest.mark.parametrize("rate", [64, 100 / 0.3, 499.5])
def test_amplitude_is_the_rms_without_offset_or_drift(rate):
    seconds = np.arange(round(90 * rate)) / rate
    samples = 20 * np.sqrt(2) * np.sin(2 * np.pi * 10 * seconds) + 30_000 + 5 * seconds
    np.testing.assert_allclose(profile(samples, rate).amplitude, 20, rtol=0.01)


@pytest.mark.parametrize("kind", FAILURES)
def test_a_lead_that_never_worked_is_fatal(kind):
    samples, fault = FAILURES[kind]
    assert fatal_fault(faults(samples)) == fault


@pytest.mark.parametrize("kind", FAILURES)
def test_a_lead_that_fails_is_masked_for_that_stretch(kind):
    samples, failed = EEG.copy(), slice(60 * EPOCH, 200 * EPOCH)
    samples[failed] = FAILURES[kind][0][failed]
    found = faults(samples)
    assert found[60:200].all()
    assert not found[:58].any()
    assert not found[202:].any()
    assert fatal_fault(found) is None


@pytest.mark.parametrize("n_epochs", [1, 2, 15, 50])
def test_white_noise_is_fatal_however_short(n_epochs):
    assert fatal_fault(faults(noise()[: n_epochs * EPOCH])) == Fault.NOISE


def test_a_gain_that_clips_every_epoch_is_fatal():
    assert fatal_fault(faults(np.clip(EEG * 12, -250, 250))) == Fault.SATURATED


def test_movements_hum_and_an_offset_lose_nothing():
    samples = EEG + 400 + 60 * np.sin(2 * np.pi * 60 * SECONDS)
    samples[10 * EPOCH : 10 * EPOCH + 2000] = 1000  # The amplifier blocks for 20 s.
    samples[50 * EPOCH : 53 * EPOCH] += noise(2, rms=3000)[: 3 * EPOCH]
    samples[90 * EPOCH : 95 * EPOCH] += noise(rms=150)[: 5 * EPOCH]
    assert not faults(np.clip(samples, -1000, 1000)).any()


def test_emg_may_be_faint_and_white_but_not_flat():
    assert not faults(noise(rms=0.8), "emg").any()
    assert fatal_fault(faults(0 * EEG, "emg")) == Fault.FLAT


def test_real_wake_and_deep_sleep_lose_only_their_empty_epochs(real_data):
    with np.load(real_data / "ucd" / "wake_n3_epochs.npz") as archive:
        epochs, subjects = archive["signal"].astype(np.float32), archive["subject"]
    for subject in np.unique(subjects):
        own = epochs[subjects == subject]
        still_share = (np.ptp(own.reshape(-1, 30, 128), axis=2) < 0.5).mean(1)
        assert (still_share[faults(own.ravel(), rate=128) != Fault.NONE] > 0.5).all()


def test_bridging_draws_a_line_and_leaves_the_rest():
    samples = EEG[: 4 * EPOCH] + 500
    samples[5] = np.inf
    mended = bridged(samples, RATE, np.array([True, False, True, False]))
    np.testing.assert_array_equal(mended[6:EPOCH], samples[6:EPOCH])
    np.testing.assert_allclose(
        mended[EPOCH : 2 * EPOCH], np.linspace(*samples[[EPOCH - 1, 2 * EPOCH]], EPOCH), rtol=1e-6
    )
    assert (mended[3 * EPOCH :] == samples[3 * EPOCH - 1]).all()
    assert np.isfinite(mended[5])
    assert np.isinf(samples[5])


def correction(samples):
    return unit_correction(samples.astype(np.float32), RATE, profile(samples))


@pytest.mark.parametrize("factor", [1, 1e3, 1e6, 1e-3, 1e-6])
@pytest.mark.parametrize("dead_epochs", [0, 150])
def test_a_unit_off_by_a_power_of_a_thousand_is_found(factor, dead_epochs):
    samples = EEG.copy()
    samples[: dead_epochs * EPOCH] = noise(1, rms=0.02)[: dead_epochs * EPOCH]
    assert correction(samples / factor) == factor


@pytest.mark.parametrize("exponent", [0, 1, 2])
@pytest.mark.parametrize("n_epochs", [12, 240])
def test_faint_noise_is_not_scaled_up(exponent, n_epochs):
    assert correction(noise(exponent, rms=0.03)[: n_epochs * EPOCH]) == 1


def test_crosstalk_in_the_lowest_bits_is_not_scaled_up():
    assert correction(np.round(EEG / 1000 / 0.012) * 0.012) == 1
