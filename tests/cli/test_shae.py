import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from typer.testing import CliRunner

import nap_jax
from nap_jax.cli import app

STAGES = np.repeat(range(5), 10)
MONTAGE = {"eeg": ["C4-M1", "O2-M1"], "emg": ["Chin"]}


def write_night(path, seed=9, **montage):
    night = nap_jax.simulate_night(stages=STAGES, seed=seed, **MONTAGE | montage)
    return nap_jax.write_simulated_edf(night.recording, path)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cohort")
    (folder / "stages.txt").write_text("\n".join(map(str, STAGES)))
    rows = [f"{write_night(folder / f'{n}.edf', n).name},stages.txt,{n}" for n in range(6)]
    (folder / "cohort.csv").write_text("\n".join(["recording,hypnogram,subject", *rows]))
    return folder / "cohort.csv"


def fitted(source, name, *options):
    path = source.with_name(f"{name}.safetensors")
    call = ["shae", "fit", source, "-o", path, "--sizes", "2", "--codes", "aasm", *options]
    result = CliRunner().invoke(app, list(map(str, call)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    assert "Trying subset sizes" in result.stderr
    return path


@pytest.fixture(scope="module")
def model(cohort):
    return fitted(cohort, "lab", "--preset", "paper")


def test_a_fitted_model_stages_a_new_night_at_another_rate(nap, model, tmp_path):
    assert len(nap_jax.Shae.load(model).columns) == 204
    path = write_night(tmp_path / "new.edf", rate=128, eeg=["O2-A1", "F4-A1", "C4-A1"], emg=["EMG"])
    assert nap("stage", path, "--model", model, "-o", tmp_path).exit_code == 0
    summary = json.loads((tmp_path / "new.json").read_text())
    assert summary["channels"] == ["C4-A1", "O2-A1", "E1-M2", "EMG"]
    assert summary["models"]["shae"]["version"] in (tmp_path / "new.html").read_text()
    staged = nap_jax.read_hypnogram(tmp_path / "new.hypnogram.csv")
    assert (staged.stages == STAGES).mean() > 0.7


@pytest.mark.parametrize(
    ("montage", "name"), [({"eeg": ["C4-M1", "O1-M2"]}, "O2-M1"), ({"emg": []}, "Chin")]
)
def test_a_recording_that_lacks_a_channel_is_refused_by_name(nap, model, tmp_path, montage, name):
    path = write_night(tmp_path / "new.edf", **montage)
    result = nap("stage", path, "--model", model, "-o", tmp_path)
    assert result.exit_code == 1
    assert "new.edf" in result.stderr
    assert name in result.stderr


def test_named_channels_stand_in_with_a_warning(model, tmp_path):
    path = write_night(tmp_path / "new.edf", eeg=["C4-M1", "O1-M2"])
    result = nap_jax.stage(path, model=model, eeg=["C4-M1", "O1-M2"])
    assert "O1-M2 stands in for O2-M1." in result.warnings


def test_explain_gives_the_stage_that_staging_does_and_draws_it(nap, model, tmp_path):
    path = write_night(tmp_path / "new.edf")
    call = ["shae", "explain", model, "--night", path, "--epoch"]
    explained = nap(*call, 35, "-o", tmp_path, "--json").json
    staged = nap_jax.stage(path, model=model).hypnogram.probabilities[35]
    assert list(explained["reasons"]["probabilities"].values()) == pytest.approx(staged)
    assert sum(own["weight"] for own in explained["classifiers"].values()) == pytest.approx(1)
    assert len(explained["convergence"]) == 50
    assert {png.stem for png in tmp_path.glob("*.png")} == {"shap", "search", "epoch"}
    assert f"Epoch 35 is {explained['reasons']['stage']}" in nap(*call, 35).stdout
    assert "its epochs are 0 to 49" in nap(*call, 50).stderr
    assert nap("shae", "explain", model, "--epoch", 3).exit_code == 2


def test_only_a_single_channel_model_is_a_predictor(nap, cohort, model, tmp_path):
    single = fitted(cohort, "eye", "--eeg", "none", "--emg", "none")
    call = ["stage", write_night(tmp_path / "new.edf"), "-o", tmp_path, "--no-report"]
    summary = nap(*call, "--predictors", single, "--method", "vote", "--json").json
    assert summary["recordings"][0]["mean_weights"] == {"E1-M2": {"eye": 1}}
    assert nap(*call, "--predictors", model).exit_code == 2
    assert "no predictors" in nap(*call, "--model", model, "--predictors", "yasa").stderr


def test_a_model_of_a_table_explains_a_table_and_stages_no_recording(nap, tmp_path):
    rows = [f"{subject},{stage},{stage / 2},1" for subject in range(6) for stage in STAGES]
    (tmp_path / "table.csv").write_text("\n".join(["subject,stage,depth,flat", *rows]))
    model = fitted(tmp_path / "table.csv", "table")
    (tmp_path / "night.csv").write_text("subject,stage,depth,flat\n" + "a,,1.5,1\n" * 3)
    result = nap(
        "shae", "explain", model, "--night", tmp_path / "night.csv", "--epoch", 1, "--json"
    )
    assert result.json["classifiers"]["N3"]["leading_features"]["depth"] == pytest.approx(1)
    assert result.json["reasons"]["epoch"] == 1
    refused = nap("stage", write_night(tmp_path / "new.edf"), "--model", model, "-o", tmp_path)
    assert "table.safetensors: it was fitted on a feature table" in refused.stderr


def test_the_python_examples_of_the_manual_run(cohort, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "shae.md").read_text()
    small = nap_jax.ShaeRecipe(context=False, sizes=2)
    monkeypatch.setattr(nap_jax, "fit_shae", partial(nap_jax.fit_shae, recipe=small))
    monkeypatch.chdir(cohort.parent)
    write_night("night.edf")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), names)
    assert len(names["result"].hypnogram) == len(STAGES)
    assert names["best"].point.tolist() == pytest.approx([0.3] * 4, abs=0.01)


@pytest.mark.parametrize("command", ["fit", "explain"])
def test_the_help_has_an_example(nap, command):
    assert f"Example: nap shae {command}" in nap("shae", command, "--help").stdout
