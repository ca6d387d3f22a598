import subprocess
import sys

import pytest

from nap_jax.predictors.robustsleepnet.checkpoints import VARIABLE


@pytest.fixture(autouse=True)
def nothing_downloaded(tmp_path, monkeypatch):
    monkeypatch.setenv("NAP_JAX_CACHE", str(tmp_path))
    monkeypatch.delenv(VARIABLE, raising=False)


def test_it_says_what_each_predictor_is_and_what_it_lacks(nap, monkeypatch):
    monkeypatch.setitem(sys.modules, "gssc", None)
    listed = nap("models", "--json").json
    assert [name for name, p in listed["predictors"].items() if p["ready"]] == ["bandnet", "yasa"]
    assert listed["presets"]["best"] == ["bandnet", "yasa", "robustsleepnet", "gssc"]
    gssc = listed["predictors"]["gssc"]
    assert (gssc["licence"], gssc["trained_on"]) == ("AGPL-3.0", None)
    text = nap("models").stdout
    for words in ("EEG, EOG", "not confirmed", "downloaded on first use", "pip install '.[gssc]'"):
        assert words in text


def test_weights_in_a_folder_are_ready(nap, real_data, tmp_path, monkeypatch):
    monkeypatch.setenv(VARIABLE, str(real_data / "robustsleepnet"))
    assert nap("models", "--json").json["predictors"]["robustsleepnet"]["ready"]
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    result = nap("models")
    assert result.exit_code == 0
    assert f"{tmp_path}: it has no best_model.gz" in result.stdout


def test_it_loads_no_heavy_library():
    script = """
import sys
from nap_jax.cli import app
assert not app(["models"], standalone_mode=False)
assert not {"jax", "torch", "yasa", "scipy", "pooch"} & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], capture_output=True)
    assert run.returncode == 0, run.stderr
