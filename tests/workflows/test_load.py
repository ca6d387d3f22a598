import tracemalloc

import edfio
import numpy as np
import pytest

from nap_jax.core.errors import InputError
from nap_jax.signals.simulator import simulate_night
from nap_jax.workflows.load import load_recording

EPOCH = 3000
NIGHT = simulate_night(hours=0.75, eeg=["C4-M1", "C3-M2", "O2-M1", "O1-M2"], emg=["Chin"])
C4, C3, O2, O1, EOG, CHIN = (channel.samples for channel in NIGHT.recording.channels)
M1, M2 = O2 / 3, O1 / 3
WHITE = np.random.default_rng(0).normal(0, 1, len(C4)).astype(np.float32)


def load(signals, **options):
    return load_recording(signals, **{"rate": 100} | options)


def names(recording):
    return [channel.name for channel in recording.channels]


def write(path, signals, unit="uV", rate=100):
    leads = [
        edfio.EdfSignal(samples.astype(float), rate, label=label, physical_dimension=unit)
        for label, samples in signals.items()
    ]
    edfio.Edf(leads, patient=edfio.Patient(name="Quixote")).write(path)
    return path


def test_a_file_arrays_and_a_raw_give_the_same_channels(tmp_path):
    import mne

    signals = {"C4": C4 + M1, "M1": M1, "EOG": EOG, "ECG": WHITE}
    path = write(tmp_path / "night.edf", signals)
    raw = mne.io.read_raw_edf(path, verbose="error")
    for recording in (load(signals), load_recording(str(path)), load_recording(raw)):
        assert [(c.name, c.modality) for c in recording.channels] == [
            ("C4-M1", "eeg"),
            ("EOG", "eog"),
        ]
        for channel, truth in zip(recording.channels, (C4, EOG), strict=True):
            assert channel.samples.dtype == np.float32
            assert channel.usable.all()
            np.testing.assert_allclose(channel.samples, truth, atol=0.05)
        assert (recording.n_epochs, recording.dropped, recording.warnings) == (90, {}, ())
        assert list(recording.unused) == ["ECG"]
        assert "Quixote" not in repr(recording)


def test_a_rate_cannot_contradict_a_file(tmp_path):
    with pytest.raises(InputError, match="omit `rate`"):
        load_recording(write(tmp_path / "night.edf", {"EEG": C4}), rate=200)


def test_inputs_are_left_as_they_were():
    given = C4 * 1000
    given[:EPOCH] = np.nan
    before = given.copy()
    load({"EEG": given})
    np.testing.assert_array_equal(given, before)


def test_chin_emg_is_loaded_only_on_request():
    signals = {"EOG": EOG, "Chin": CHIN}
    assert names(load(signals)) == ["EOG"]
    assert names(load(signals, modalities=("eeg", "eog", "emg"))) == ["EOG", "Chin"]


@pytest.mark.parametrize("rate", [[100, 50], {"EOG": 50, "EEG": 100}])
def test_each_array_may_have_its_own_rate(rate):
    recording = load({"EEG": C4, "EOG": EOG[::2]}, rate=rate)
    assert [channel.rate for channel in recording.channels] == [100, 50]


@pytest.mark.parametrize(("n_samples", "n_epochs"), [(10_000, 1), (19_999, 1), (20_000, 2)])
def test_every_whole_epoch_counts_at_a_fractional_rate(n_samples, n_epochs):
    assert load({"EEG": C4[:n_samples]}, rate=100 / 0.3).n_epochs == n_epochs


@pytest.mark.parametrize(
    ("unit", "size", "note"),
    [("mV", 1e3, None), ("mV", 1, "1,000;"), ("V", 1, "1,000,000;"), ("uV", 1e3, "1,000;")],
)
def test_units_are_converted_and_wrong_ones_corrected(tmp_path, unit, size, note):
    signals = {"C4": (C4 + M1) / size, "M1": M1 / size}
    recording = load_recording(write(tmp_path / "night.edf", signals, unit))
    np.testing.assert_allclose(recording.channels[0].samples, C4, atol=0.05)
    assert [note in warning for warning in recording.warnings] == [True] * bool(note)


@pytest.mark.parametrize(("of_c4", "of_m1"), [(1, 1e3), (1e3, 1), (1, 1e-3), (1e-6, 1e-3)])
def test_two_leads_are_put_in_one_unit_before_they_are_subtracted(of_c4, of_m1):
    recording = load({"C4": (C4 + O2) * of_c4, "M1": O2 * of_m1})
    np.testing.assert_allclose(recording.channels[0].samples, C4, atol=0.01)
    assert "1,000 times apart" in recording.warnings[0]


def test_an_unusual_gain_is_reported():
    (warning,) = load({"EEG": C4 * 15}).warnings
    assert "check the gain" in warning


def test_bad_leads_are_dropped_by_name():
    recording = load({"C4-M1": 0 * C4, "C3-M2": 30 * WHITE, "O2-M1": O2})
    assert names(recording) == ["O2-M1"]
    assert recording.dropped == {"C4-M1": "flat", "C3-M2": "noise only"}


@pytest.mark.parametrize("dead", [0 * C4, 0.3 * WHITE, 3 * WHITE, 60 * WHITE])
def test_a_dead_electrode_does_not_hide_behind_a_live_mastoid(dead):
    recording = load({"C4": dead, "C3": C3 + M2, "M1": M1, "M2": M2})
    assert (names(recording), list(recording.dropped)) == (["C3-M2"], ["C4"])


@pytest.mark.parametrize("dead", [0 * C4, 60 * WHITE])
def test_a_dead_mastoid_gives_way_to_the_other(dead):
    recording = load({"C4": C4 + M2, "M1": dead, "M2": M2})
    assert (names(recording), list(recording.dropped)) == (["C4-M2"], ["M1"])
    np.testing.assert_allclose(recording.channels[0].samples, C4, atol=1e-3)


@pytest.mark.parametrize("size", [0.3, 20, 300, 3000])
def test_noise_that_both_electrodes_share_cancels(size):
    recording = load({"C4": C4 + size * WHITE, "M1": size * WHITE})
    assert (names(recording), recording.dropped, recording.warnings) == (["C4-M1"], {}, ())


def test_a_lead_without_a_mastoid_is_used_with_a_warning():
    recording = load({"C4": C4})
    assert "no usable mastoid" in recording.warnings[0]


def test_a_copy_is_not_counted_twice():
    recording = load({"C4-M1": C4, "EEG": 40 - 2 * C4, "C3-M2": C3})
    assert recording.dropped == {"EEG": "the same signal as C4-M1"}
    named_twice = load({"C4-M1": C4}, eeg=["C4-M1", "c4-a1"])
    assert (names(named_twice), named_twice.dropped) == (["C4-M1"], {})


def test_a_failure_in_mid_night_masks_one_lead_and_leaves_no_trace_in_it():
    failing = C4.copy()
    failing[20 * EPOCH : 70 * EPOCH] = 300 * WHITE[: 50 * EPOCH]
    recording = load({"C4-M1": failing, "EOG": EOG})
    eeg, eog = recording.channels
    assert np.flatnonzero(~eeg.usable).tolist() == list(range(20, 70))
    assert eog.usable.all()
    assert abs(eeg.samples).max() <= abs(C4).max()
    assert recording.warnings == (
        "C4-M1: Masked in 50 of 90 epochs, between epochs 20 and 69 (noise only).",
    )


def test_a_moment_of_missing_samples_is_bridged_but_a_gap_is_unscored():
    missing = np.zeros(len(C4), bool)
    missing[100:200] = missing[5 * EPOCH + 2000 : 7 * EPOCH] = True
    (channel,) = load({"EEG": np.ma.masked_array(C4, missing)}).channels
    assert np.flatnonzero(~channel.usable).tolist() == [5, 6]
    assert np.isfinite(channel.samples).all()


@pytest.mark.parametrize(
    ("signals", "options", "cause"),
    [
        ({"EEG": 0 * C4, "EOG": 9 * WHITE}, {}, r"no usable .*EEG: flat; EOG: noise only"),
        ({"ECG": C4, "Flow": C3}, {}, "--eeg or --eog from ECG, Flow"),
        ({"EEG": C4[:2999]}, {}, "less than one 30 s epoch"),
        ({"EEG": C4, "EOG": EOG[:-500]}, {}, "lengths and rates"),
        ({"EEG": C4}, {"rate": None}, "give `rate`"),
        ({"EEG": C4}, {"rate": [100, 100]}, "give `rate`"),
        ({"EEG": C4}, {"rate": 0}, "give `rate`"),
        ({"EEG": C4.reshape(2, -1)}, {}, "one-dimensional"),
        ({"EEG": ["a", "b"]}, {}, "real numbers"),
        ({"EEG": [[1], [2, 3]]}, {}, "real numbers"),
        ({}, {}, "no signals"),
        ({"EEG": C4}, {"modalities": "eeg"}, "modalities"),
        (C4, {}, "not ndarray"),
        ("absent.edf", {"rate": None}, r"absent\.edf: there is no such file"),
        (".", {"rate": None}, "not a file"),
    ],
)
def test_bad_input_is_refused_with_its_cause(signals, options, cause):
    with pytest.raises(InputError, match=cause):
        load(signals, **options)


def test_memory_is_in_proportion_to_length(tmp_path):
    peaks = []
    for repeats in (3, 30):
        path = write(tmp_path / "night.edf", {"EEG": np.tile(C4, repeats)})
        tracemalloc.start()
        load_recording(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 11 * peaks[0]
    assert peaks[1] < 5 * 30 * C4.nbytes


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("files/nox/subject1.edf", "C3-M2 C4-M1 F3-M2 F4-M1 O1-M2 O2-M1 E1-M2 E2-M1"),
        ("files/sleep-edf/short_psg.edf", "EEG Fpz-Cz EEG Pz-Oz EOG horizontal"),
        ("sleep-edf/SC4001-excerpt.edf", "EEG Fpz-Cz"),
        ("ucd/ucddb018.edf", "EEG"),
    ],
)
def test_healthy_real_recordings_lose_nothing(real_data, path, expected):
    recording = load_recording(real_data / path)
    assert " ".join(names(recording)) == expected
    assert all(channel.usable.all() for channel in recording.channels)
    assert (recording.dropped, recording.warnings) == ({}, ())


def test_a_derivation_from_real_raw_leads_equals_the_recorders_own(real_data):
    path = real_data / "files/nox/subject1.edf"
    stored, c4, m1 = (
        load_recording(path, eeg=name, eog=[]).channels[0].samples for name in ("C4-M1", "C4", "M1")
    )
    assert stored.std() == pytest.approx(135.85, abs=0.01)
    np.testing.assert_allclose(c4 - m1, stored, atol=3.5)
