import json
import sys
from datetime import UTC, datetime

import mne
import numpy as np
import pytest

from nap_jax.core.errors import InputError
from nap_jax.io.recordings import open_recording

LABELS = ["C4-M1", "E1-M2"]
MICROVOLTS = np.random.default_rng(0).normal(0, 30, (2, 6000))


def raw():
    return mne.io.RawArray(MICROVOLTS / 1e6, mne.create_info(LABELS, 100, "eeg"), verbose="error")


def fif(folder):
    raw().save(folder / "night.fif", verbose="error")
    return folder / "night.fif"


def brainvision(folder):
    (folder / "night.eeg").write_bytes(MICROVOLTS.T.astype("<f4").tobytes())
    (folder / "night.vhdr").write_text(
        "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=night.eeg\n"
        "DataFormat=BINARY\nDataOrientation=MULTIPLEXED\nNumberOfChannels=2\n"
        "SamplingInterval=10000\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n"
        "[Channel Infos]\nCh1=C4-M1,,1,uV\nCh2=E1-M2,,1,uV\n"
    )
    return folder / "night.vhdr"


def eeglab(folder):
    from scipy.io import savemat

    channels = np.rec.fromarrays([LABELS], names=["labels"])
    fields = {"nbchan": 2, "pnts": 6000, "trials": 1, "srate": 100, "xmin": 0, "event": []}
    savemat(folder / "night.set", {"data": MICROVOLTS, "chanlocs": channels, **fields})
    return folder / "night.set"


def physionet(folder):
    """As in the 2018 challenge: 16-bit samples after the 24-byte header of a MATLAB file."""
    pytest.importorskip("wfdb")
    digital = np.round(MICROVOLTS.T * 100).astype("<i2")
    (folder / "night.mat").write_bytes(bytes(24) + digital.tobytes())
    signals = [f"night.mat 16+24 100/uV 16 0 0 0 0 {label}\n" for label in LABELS]
    (folder / "night.hea").write_text("".join(["night 2 100 6000\n", *signals]))
    return folder / "night.hea"


def dod(folder):
    paths = [f"signals/eeg/{LABELS[0]}", f"signals/eog/{LABELS[1]}"]
    description = json.dumps([{"path": path, "fs": 100} for path in paths])
    return hdf5(folder, paths, description=description)


def dcsm(folder):
    return hdf5(folder, [f"channels/{label}" for label in LABELS], sample_rate=100)


def hdf5(folder, paths, **attributes):
    with pytest.importorskip("h5py").File(folder / "night.h5", "w") as file:
        file.update(dict(zip(paths, MICROVOLTS, strict=True)))
        file.attrs.update(attributes)
    return folder / "night.h5"


WRITERS = [fif, brainvision, eeglab, physionet, dod, dcsm]


@pytest.mark.parametrize("write", WRITERS)
def test_each_format_gives_the_samples_that_were_written(write, tmp_path):
    source = open_recording(write(tmp_path))
    assert source.seconds == 60
    assert [(lead.label, lead.rate) for lead in source.leads] == [(label, 100) for label in LABELS]
    read = [lead.read() * lead.microvolts_per_unit for lead in source.leads]
    np.testing.assert_allclose(read, MICROVOLTS, atol=0.006)


# MNE leaves a FIF file open when it fails on it.
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize("write", WRITERS)
def test_a_damaged_file_is_refused_without_being_quoted(write, tmp_path):
    path = write(tmp_path)
    path.write_bytes(b"Quixote, born 1547\n" * 20)
    with pytest.raises(InputError, match=f"{path.name}: it is damaged") as refusal:
        open_recording(path)
    assert "Quixote" not in str(refusal.value)


def test_a_missing_data_file_is_told_from_damage(tmp_path):
    path = brainvision(tmp_path)
    path.with_suffix(".eeg").unlink()
    with pytest.raises(InputError, match=r"data file .* is missing"):
        open_recording(path)


def test_hdf5_in_an_unknown_layout_is_refused(tmp_path):
    with pytest.raises(InputError, match="neither the DOD nor the DCSM"):
        open_recording(hdf5(tmp_path, LABELS))


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "h5py", None)
    (tmp_path / "night.h5").touch()
    with pytest.raises(InputError, match=r"pip install '\.\[formats\]'"):
        open_recording(tmp_path / "night.h5")


def test_a_raw_keeps_its_crop_its_bad_channels_and_its_types():
    night = raw().set_meas_date(datetime(2021, 3, 2, 22, 30, tzinfo=UTC)).crop(tmin=20)
    night.set_channel_types({"E1-M2": "ecg"}).info["bads"] = ["C4-M1"]
    source = open_recording(night)
    assert (source.start, source.seconds) == (datetime(2021, 3, 2, 22, 30, 20), 40)
    assert [(lead.defect, lead.declared) for lead in source.leads] == [
        ("marked as bad", None),
        (None, "ecg"),
    ]
