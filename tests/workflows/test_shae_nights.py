from dataclasses import replace

import numpy as np
import pytest

import nap_jax
from nap_jax.core.stages import N2, UNSCORED, W
from nap_jax.shae.features import features_of

ALL = ("eeg", "eog", "emg")


def with_envelope(recording):
    *rest, chin = recording.channels
    rms = np.sqrt((chin.samples.reshape(-1, 100) ** 2).mean(axis=1))
    return replace(recording, channels=(*rest, replace(chin, rate=1, samples=rms)))


def test_sleep_edf_keeps_half_an_hour_of_wake_and_reads_its_envelope(tmp_path):
    stages = np.repeat([W, N2, W], [64, 6, 4])
    labels = {"eog": ["EOG horizontal"], "emg": ["EMG submental"]}
    night = nap_jax.simulate_night(stages=stages, eeg=["EEG Fpz-Cz", "EEG Pz-Oz"], **labels)
    nap_jax.write_simulated_edf(with_envelope(night.recording), tmp_path / "SC4011E0-PSG.edf")
    nap_jax.write_hypnogram(night.hypnogram, tmp_path / "SC4011EH-Hypnogram.edf")
    (table,) = nap_jax.read_nights(tmp_path)
    assert [one.kind for one in table.inputs] == ["EEG", "EEG", "EOG", "EMG envelope"]
    assert table.values.shape == (74, 204)
    assert table.complete.all()
    assert table.stages.tolist() == [UNSCORED] * 4 + stages[4:].tolist()


def write_dreams(folder, number, central, emg=("EMG1",)):
    eeg, eog = ["FP1-A2", "O1-A2", central], ["EOG1", "EOG2"]
    night = nap_jax.simulate_night(stages=np.repeat(range(5), 2), eeg=eeg, eog=eog, emg=emg)
    nap_jax.write_simulated_edf(night.recording, folder / f"subject{number}.edf")
    codes = "\n".join(np.repeat(list("53214"), 12))
    (folder / f"HypnogramAASM_subject{number}.txt").write_text(f"[HypnogramAASM]\n{codes}\n")


def test_dreams_uses_a_central_and_an_occipital_lead_and_tells_of_stand_ins(tmp_path):
    write_dreams(tmp_path, 1, "CZ-A1")
    write_dreams(tmp_path, 2, "CZ2-A1")
    first, second = nap_jax.read_nights(tmp_path)
    assert [one.name for one in first.inputs] == ["CZ-A1", "O1-A2", "EOG1", "EMG1"]
    assert first.stages.tolist() == np.repeat(range(5), 2).tolist()
    assert "CZ2-A1 stands in for CZ-A1." in second.warnings

    write_dreams(tmp_path, 3, "CZ-A1", emg=())
    with pytest.raises(nap_jax.InputError, match=r"subject3\.edf: .* EMG1 \(EMG\), but it has"):
        nap_jax.read_nights(tmp_path)
    assert len(nap_jax.read_nights(tmp_path, emg=[])[2].features) == 192


def test_a_real_cassette_recording_gives_204_finite_features(real_data):
    path = real_data / "files" / "sleep-edf" / "short_psg.edf"
    table = features_of(nap_jax.load_recording(path, modalities=ALL))
    assert table.values.shape == (10, 204)
    assert table.complete.all()
