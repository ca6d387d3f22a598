"""Whole runs of `nap train`: unbroken, killed, on eight devices, on two hosts."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time

import numpy as np
import pytest
from safetensors.numpy import load_file

import nap_jax

# Small enough to compile quickly, with dropout, accumulation and a batch that 8 does not divide.
SMALL = {"layers": 1, "buckets": 1, "check_every": 10, "accumulate": 2, "dropout": 0.1}
SMALL |= {"recordings": 3, "lengths": [8, 16], "learning_rate": 0.03}
OPTIONS = ["--steps=60", *(f"--set={name}={value}" for name, value in SMALL.items())]
# A bare JAX image has none of these.
BARE = (
    "import sys; sys.modules.update(dict.fromkeys("
    "['edfio', 'pyedflib', 'mne', 'xgboost', 'lightgbm', 'yasa', 'sklearn', 'pandas']));"
    "from nap_jax.cli import app; app()"
)


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    """Ten subjects in two montages, whose predictors all call N1 wake, but hesitantly."""
    folder, rng = tmp_path_factory.mktemp("streams"), np.random.default_rng(0)
    hesitant = np.eye(5) * 20 + 0.5
    hesitant[1] = [12, 8, 0.5, 0.5, 0.5]
    for night in range(12):
        stages = rng.integers(5, size=60)
        montage = {"eeg": (2, 1), "emg": (1, 1)} if night % 2 else {"eeg": (1, 1)}
        grids = {
            name: np.array([rng.dirichlet(hesitant[stage], shape) for stage in stages])
            for name, shape in montage.items()
        }
        np.savez(folder / f"{night}.npz", **grids, stages=stages, subject=f"s{night % 10}")
    return folder


@pytest.fixture(scope="module")
def launch(cohort, tmp_path_factory):
    compiled = tmp_path_factory.mktemp("compiled")

    def start(folder, *more, devices=1):
        command = [sys.executable, "-c", BARE, "train", cohort, "-o", folder, *OPTIONS, *more]
        settings = {"JAX_NUM_CPU_DEVICES": str(devices), "JAX_PLATFORMS": "cpu"}
        settings["JAX_DISABLE_MOST_OPTIMIZATIONS"] = "1"  # Compiling is most of such a short run.
        if not more:
            settings["JAX_COMPILATION_CACHE_DIR"] = str(compiled)
        return subprocess.Popen(command, env=os.environ | settings, stdout=subprocess.DEVNULL)

    return start


@pytest.fixture(scope="module")
def unbroken(launch, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    assert launch(folder).wait(300) == 0
    return folder


def assert_same_run(folder, reference, tolerance):
    ours, theirs = (load_file(run / "nap.safetensors") for run in (folder, reference))
    for name in theirs:
        np.testing.assert_allclose(ours[name], theirs[name], atol=tolerance, rtol=0)
    logs = [(run / "metrics.jsonl").read_text().splitlines()[1:] for run in (folder, reference)]
    losses = [[json.loads(line)["loss"] for line in log] for log in logs]
    np.testing.assert_allclose(*losses, atol=tolerance, rtol=0)


def test_it_beats_the_vote_on_unseen_subjects_and_leaves_a_usable_model(
    nap, unbroken, cohort, tmp_path
):
    scores = json.loads((unbroken / "scores.json").read_text())
    assert scores["nap"] > scores["soft_vote"] + 0.1
    assert sorted(sum(scores["subjects"].values(), [])) == [f"s{n}" for n in range(10)]  # noqa: RUF017
    assert (unbroken / "curves.png").read_bytes().startswith(b"\x89PNG")
    model = unbroken / "nap.safetensors"
    assert nap_jax.Fuser.load(model).config.modalities == ("eeg", "emg")
    assert nap("fuse", cohort / "0.npz", "-o", tmp_path, "--model", model).exit_code == 0
    assert json.loads((tmp_path / "0.json").read_text())["epochs"]["N1"] > 5


def test_a_killed_run_resumes_to_the_same_weights(launch, unbroken, tmp_path):
    process = launch(tmp_path)
    while process.poll() is None and not list(tmp_path.glob("checkpoints/[1-3]0")):
        time.sleep(0.005)
    process.kill()
    process.wait()
    assert not (tmp_path / "nap.safetensors").exists()
    assert launch(tmp_path).wait(300) == 0
    assert_same_run(tmp_path, unbroken, tolerance=0)


def test_eight_devices_equal_one(launch, unbroken, tmp_path):
    assert launch(tmp_path, devices=8).wait(300) == 0
    assert_same_run(tmp_path, unbroken, tolerance=2e-3)


def test_two_hosts_equal_one(launch, unbroken, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    hosts = [
        launch(tmp_path, f"--coordinator={address}", "--hosts=2", f"--host={n}") for n in (0, 1)
    ]
    try:
        assert [host.wait(300) for host in hosts] == [0, 0]
    finally:
        for host in hosts:
            host.kill()
    assert_same_run(tmp_path, unbroken, tolerance=2e-3)


def test_adapting_the_shipped_model_to_a_new_modality(nap, cohort, tmp_path):
    options = ["--steps=50", "--set=buckets=1", "--set=lengths=[8,16]", "--set=learning_rate=0.005"]
    command = ["train", cohort, "-o", tmp_path, *options, "--json", "--from"]
    result = nap(*command, "shipped")
    assert result.json["nap"] > result.json["start"] + 0.1
    assert nap_jax.Fuser.load(result.json["model"]).config.modalities == ("eeg", "eog", "emg")

    # As release 0.1.0 left a run: it names that release's shipped NAP.
    config = json.loads((tmp_path / "config.json").read_text())
    (tmp_path / "config.json").write_text(json.dumps(config | {"start": "deb8e1e30349"}))
    assert nap(*command, "shipped").json == result.json
    assert "start" in nap(*command, result.json["model"]).json["error"]


def test_a_run_from_before_a_default_changed_still_resumes(nap, unbroken, cohort, tmp_path):
    run = shutil.copytree(unbroken, tmp_path / "run")
    config = json.loads((run / "config.json").read_text())
    assert config["augmentation"]["astray"] != 0.02
    config["augmentation"]["astray"] = 0.02
    (run / "config.json").write_text(json.dumps(config))
    assert nap("train", cohort, "-o", run, *OPTIONS).exit_code == 0
    assert_same_run(run, unbroken, tolerance=2e-3)
    refused = nap("train", cohort, "-o", run, *OPTIONS, "--set=astray=0.15")
    assert "differs in augmentation" in refused.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "depth=3"], "no setting 'depth'"),
        (["--set", "steps=many"], "cannot be 'many'"),
        (["--set", "heads=5"], "must divide"),
        (["--from", "shipped", "--set", "layers=3"], "fixed by the model"),
        (["--hosts", "2"], "--coordinator"),
    ],
)
def test_a_wrong_call(nap, cohort, tmp_path, options, cause):
    result = nap("train", cohort, "-o", tmp_path, *options)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_too_few_subjects_and_missing_labels_are_refused(nap, cohort, tmp_path):
    result = nap("train", cohort / "0.npz", cohort / "10.npz", cohort / "1.npz", "-o", tmp_path)
    assert (result.exit_code, "3 subjects or more" in result.stderr) == (1, True)
    np.savez(tmp_path / "bare.npz", eeg=np.full((9, 1, 1, 5), 0.2))
    result = nap("train", cohort, tmp_path / "bare.npz", "-o", tmp_path)
    assert (result.exit_code, "bare.npz: it has no 'stages'" in result.stderr) == (1, True)
