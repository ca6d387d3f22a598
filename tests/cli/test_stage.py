import csv
import json

import numpy as np
import pyedflib
import pytest

import nap_jax


@pytest.fixture
def night(tmp_path):
    simulated = nap_jax.simulate_night(0.25, eeg=["C4-M1", "O2-M1"], emg=["Chin"])
    return nap_jax.write_simulated_edf(simulated.recording, tmp_path / "night.edf")


def test_one_command_gives_a_hypnogram_and_its_account(nap, night, tmp_path):
    with pyedflib.EdfReader(str(night)) as reader:
        assert reader.getPatientName() == "SIMULATED"
    before = night.read_bytes()
    result = nap("stage", night, "-o", tmp_path / "out")
    assert (result.exit_code, result.stdout) == (0, "")
    assert "EEG: C4-M1, O2-M1" in result.stderr
    assert night.read_bytes() == before

    header, *rows = csv.reader((tmp_path / "out/night.hypnogram.csv").read_text().splitlines())
    assert ",".join(header) == "epoch,onset,stage,confidence,p_W,p_N1,p_N2,p_N3,p_REM"
    assert [row[:2] for row in rows] == [[str(n), str(30 * n)] for n in range(30)]
    numbers = np.array([row[3:] for row in rows], float)
    np.testing.assert_allclose(numbers[:, 1:].sum(axis=1), 1, atol=1e-4)
    assert np.array_equal(numbers[:, 0], numbers[:, 1:].max(axis=1))
    assert [row[2] for row in rows] == [nap_jax.STAGES[i] for i in numbers[:, 1:].argmax(axis=1)]

    text = (tmp_path / "out/night.json").read_text()
    summary = json.loads(text)
    assert summary["channels"] == ["C4-M1", "O2-M1", "E1-M2"]
    assert list(summary["models"]["predictors"]) == ["bandnet", "yasa"]
    assert summary["models"]["fusion"]["method"] == "nap"
    assert "SIMULATED" not in text


def test_a_bad_file_is_one_sentence_and_stops_no_other(nap, night, tmp_path):
    (tmp_path / "bad.edf").write_text("not a recording")
    options = ["--predictors", "bandnet", "--method", "vote", "--no-report", "--json"]
    result = nap("stage", tmp_path / "bad.edf", night, "-o", tmp_path / "out", *options)
    assert result.exit_code == 1
    assert [entry["status"] for entry in result.json["recordings"]] == ["failed", "staged"]
    assert f"Error: {tmp_path / 'bad.edf'}: it does not begin with an EDF" in result.stderr
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        "night.hypnogram.csv",
        "night.json",
    }


def test_channels_can_be_named_and_exports_hold_the_same_stages(nap, night, tmp_path):
    exports = ["--export", "edf", "--export", "bids", "--export", "eannot"]
    options = [
        "--predictors",
        "bandnet",
        "--method",
        "vote",
        "--eeg",
        "O2-M1",
        "--no-report",
        "--json",
    ]
    result = nap("stage", night, "-o", tmp_path, *options, *exports)
    assert result.json["recordings"][0]["modalities"]["eeg"] == ["O2-M1"]
    table, *others = (
        nap_jax.read_hypnogram(tmp_path / f"night.hypnogram.{suffix}")
        for suffix in ("csv", "edf", "tsv", "eannot")
    )
    assert all((other.labels, other.start) == (table.labels, table.start) for other in others)
    # The results now lie beside the recording, and are not taken for recordings themselves.
    again = nap("stage", tmp_path, "-o", tmp_path, *options, *exports)
    assert [entry["status"] for entry in again.json["recordings"]] == ["skipped"]


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        (["--predictors", "bets"], 2, "choose from default, bandnet, yasa"),
        (["--method", "vote", "--model", "mine.safetensors"], 2, "--method nap"),
        (["--jobs", "0"], 2, "--jobs"),
        (["--jobs", "2", "--scheduler", "tcp://127.0.0.1:1"], 2, "its own workers"),
        (["--model", "missing.safetensors"], 1, "missing.safetensors"),
    ],
)
def test_a_wrong_call_writes_nothing(nap, night, tmp_path, options, status, message):
    result = nap("stage", night, "-o", tmp_path / "out", *options)
    assert result.exit_code == status
    assert message in result.stderr
    assert not (tmp_path / "out").exists()


def test_the_demo_says_that_its_night_is_simulated(nap, tmp_path):
    result = nap("demo", "-o", tmp_path, "--hours", 0.25)
    assert result.exit_code == 0
    assert "This night is simulated" in result.stderr
    assert len(nap_jax.read_hypnogram(tmp_path / "simulated.hypnogram.csv")) == 30


def test_saved_streams_carry_the_experts_stages_and_fuse_to_the_same(nap, night, tmp_path):
    out, scoring = tmp_path / "out", tmp_path / "scoring.csv"
    options = [night, "-o", out, "--predictors", "bandnet", "--no-report", "--json"]
    assert nap("stage", *options).json["staged"] == 1
    options += ["--streams", "--expert", scoring]
    for stage, status in [("N2", "staged"), ("N2", "skipped"), ("N3", "staged")]:
        scoring.write_text(f"onset,duration,stage\n60,840,{stage}\n")
        assert nap("stage", *options).json[status] == 1
    assert nap_jax.read_streams(out / "streams/night.npz").stages.tolist() == [-1] * 2 + [3] * 28
    assert nap("fuse", out / "streams", "-o", tmp_path).exit_code == 0
    staged, fused = (nap_jax.read_hypnogram(f / "night.hypnogram.csv") for f in (out, tmp_path))
    np.testing.assert_allclose(fused.probabilities, staged.probabilities, atol=1e-3)


def test_a_cohorts_night_without_its_expert_is_staged_with_a_warning(nap, night, tmp_path):
    (tmp_path / "broken.txt").write_text("not a scoring")
    (tmp_path / "cohort.csv").write_text("recording,hypnogram,subject\nnight.edf,broken.txt,p1\n")
    options = ["--predictors", "bandnet", "--method", "vote", "--no-report", "--streams", "--json"]
    result = nap("stage", tmp_path / "cohort.csv", "-o", tmp_path / "out", *options)
    assert (result.exit_code, result.json["staged"]) == (0, 1)
    assert f"Warning: {result.json['recordings'][0]['no_expert']} That night" in result.stderr
    assert f"Warning: {tmp_path / 'broken.txt'}" in result.stderr


def test_an_emg_can_be_named_and_is_dropped_if_no_predictor_stages_it(nap, night, tmp_path):
    options = ["--predictors", "bandnet", "--method", "vote", "--no-report", "--json"]
    (entry,) = nap("stage", night, "-o", tmp_path, "--emg", "Chin", *options).json["recordings"]
    assert entry["options"]["emg"] == ["Chin"]
    assert "stages EMG" in entry["dropped"]["Chin"]
