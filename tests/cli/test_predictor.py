import json
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import nap_jax
from nap_jax.io.model_file import SHIPPED, ModelFile
from nap_jax.workflows.predictor_files import with_model_files
from nap_jax.workflows.predictor_training import train_predictor

SMALL = ["--preset=small", "--steps=100", "--check-every=50"]


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Five people, with two nights each."""
    folder, rows = tmp_path_factory.mktemp("lab"), ["recording,hypnogram,subject"]
    for seed in range(10):
        stages = np.repeat(np.random.default_rng(seed).permutation(10) % 5, 3)
        night = nap_jax.simulate_night(stages=stages, eeg=["C4-M1", "F4-M1"], seed=seed)
        nap_jax.write_simulated_edf(night.recording, folder / f"{seed}.edf")
        nap_jax.write_hypnogram(night.hypnogram, folder / f"{seed}.csv")
        rows.append(f"{seed}.edf,{seed}.csv,{seed // 2}")
    (folder / "lab.csv").write_text("\n".join(rows))
    return folder


@pytest.fixture(scope="module")
def eeg(lab):
    options = {"preset": "small", "steps": 100, "check_every": 50}
    return train_predictor("sleeptransformer", lab / "lab.csv", lab / "eeg", **options)


def test_it_learns_all_five_stages_of_people_that_it_never_saw(eeg):
    assert eeg.scores["voted"].pooled.f1.min() > 0.8
    assert sorted(s for side in eeg.subjects.values() for s in side) == list("01234")
    assert ModelFile.load(eeg.path).training_data == "lab.csv: 6 nights of 3 subjects"


def test_staging_with_the_file_gives_the_figures_that_training_reported(lab, eeg):
    night = eeg.nights["test"][0]
    staged = nap_jax.stage(night.name, predictors=str(eeg.path), method="vote")
    assert staged.channels == night.account["channels"]
    [model] = with_model_files([eeg.path])
    for index in range(2):
        from_cache = model._model.from_inputs(night.inputs(index), night.usable[index], "eeg")
        np.testing.assert_array_equal(staged.streams.probabilities["eeg"][:, index, 0], from_cache)
    accuracy = np.mean(staged.hypnogram.stages == night.stages)
    assert accuracy == eeg.scores["voted"].recordings[0].accuracy


def test_the_command_takes_up_a_run_but_not_one_with_other_settings(nap, lab, eeg):
    train = ["predictor", "train", "sleeptransformer", lab / "lab.csv", "-o", lab / "eeg", *SMALL]
    again = nap(*train, "--json")
    assert again.json == json.loads((lab / "eeg" / "scores.json").read_text())
    assert again.json["version"] == eeg.predictor.provenance["version"]
    refused = nap(*train, "--modality=eog")
    assert refused.exit_code == 1
    assert "differs in preprocessing and data" in refused.stderr
    assert nap(*train, "--batch=3").exit_code == 2


def test_models_of_the_eeg_and_the_eog_stage_together(nap, lab, eeg, tmp_path):
    (lab / "broken.edf").write_text("no EDF")
    (lab / "more.csv").write_text((lab / "lab.csv").read_text() + "\nbroken.edf,0.csv,0")
    options = ["-o", tmp_path, "--modality=eog", *SMALL]
    trained = nap("predictor", "train", "sleeptransformer", lab / "more.csv", *options)
    assert trained.exit_code == 1
    assert "Left out" in trained.stderr and "F1 of REM" in trained.stdout
    assert json.loads((tmp_path / "scores.json").read_text())["subjects"] == eeg.subjects

    both = f"{eeg.path},{tmp_path / 'sleeptransformer-eog.safetensors'}"
    options = ["--predictors", both, "--method=vote", "--no-report"]
    assert nap("stage", lab / "0.edf", "-o", tmp_path / "out", *options).exit_code == 0
    summary = json.loads((tmp_path / "out" / "0.json").read_text())
    assert sorted(summary["channels"]) == ["C4-M1", "E1-M2", "F4-M1"]
    assert "more.csv" in summary["models"]["predictors"]["sleeptransformer-eog"]["training_data"]


def test_files_of_one_name_are_told_apart(eeg, tmp_path):
    file, twin = eeg.predictor.file, tmp_path / eeg.path.name
    replace(file, arrays={name: array * 2 for name, array in file.arrays.items()}).save(twin)
    own = shutil.copy(SHIPPED / "bandnet.safetensors", tmp_path)
    *files, _ = with_model_files([eeg.path, twin, own, "default"])
    assert len({"bandnet", *(predictor.name for predictor in files)}) == 4
    assert files[2].modalities == ("eeg", "eog")
    with pytest.raises(nap_jax.InputError, match="a NAP goes with --model"):
        with_model_files([SHIPPED / "nap.safetensors"])


def test_inspect_reads_a_model_file_without_jax(lab, eeg):
    script = "import sys; sys.modules['jax'] = None; from nap_jax.cli import app; app()"
    call = ["inspect", lab / "0.edf", "--predictors", eeg.path, "--json"]
    run = subprocess.run([sys.executable, "-c", script, *call], capture_output=True, check=True)
    assert sorted(json.loads(run.stdout)["channels"]) == ["C4-M1", "F4-M1"]
