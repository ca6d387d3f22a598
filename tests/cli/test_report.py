"""The pages that `nap stage` writes."""

import json
import re
from pathlib import Path

import pytest

import nap_jax


@pytest.fixture
def stage(nap, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    quick = ["-o", "out", "--predictors", "bandnet", "--method", "vote", "--json"]
    return lambda *arguments: nap("stage", *arguments, *quick)


def write_night(path, seed=0):
    night = nap_jax.simulate_night(stages=[0] * 4 + [2] * 6, seed=seed)
    nap_jax.write_simulated_edf(night.recording, path)
    return night.hypnogram


def test_a_rerun_makes_the_report_that_is_asked_for(stage):
    nap_jax.write_hypnogram(write_night("night.edf"), "expert.csv")

    def twice(*options):
        return [stage("night.edf", *options).json["staged"] for _ in range(2)]

    assert twice("--no-report") == [1, 0]
    assert twice() == [1, 0]
    assert twice("--no-report") == [0, 0]
    Path("out/night.review.edf").unlink()
    assert twice() == [1, 0]
    page = Path("out/night.html")
    assert "SIMULATED" not in page.read_text()  # the header's patient field
    assert "Against the expert" not in page.read_text()
    assert twice("--expert", "expert.csv") == [1, 0]
    assert "Against the expert" in page.read_text()
    Path("expert.csv").write_text("W\n" * 10)
    assert twice("--expert", "expert.csv") == [1, 0]

    write_night("night.edf", seed=1)
    assert twice("--no-report") == [1, 0]
    assert {path.name for path in Path("out").iterdir()} == {"night.hypnogram.csv", "night.json"}


def test_an_expert_who_does_not_fit_is_refused(stage):
    write_night("night.edf")
    Path("expert.txt").write_text("0\n" * 30)
    assert "--codes" in stage("night.edf", "--expert", "expert.txt").json["error"]
    result = stage("night.edf", "--expert", "expert.txt", "--codes", "aasm")
    assert result.exit_code == 1
    assert "night.edf and its expert's hypnogram: the prediction has 10 epochs" in result.stderr
    assert stage("night.edf", "--expert", "expert.txt", "--no-report").exit_code == 2
    assert not Path("out").exists()


def test_a_batch_pairs_its_experts_and_lists_doubtful_nights_first(stage, nap):
    nap_jax.write_hypnogram(write_night("a.edf"), "a_stages.csv")
    write_night("in/index.edf", seed=1)
    Path("bad.edf").write_text("not a recording")
    result = stage(".", "--expert", ".")
    assert "index.edf: no truth is named after this night" in result.stderr
    reports = [night["report"] for night in result.json["recordings"] if "error" not in night]
    assert [report["kappa"] is None for report in reports] == [False, True]
    assert "bad.edf: it does not begin" in Path("out/index.html").read_text()
    assert "Passed over" not in nap("stats", "out").stderr

    for doubtful, sure in (("a", "in_index"), ("in_index", "a")):
        for name, confidence in ((doubtful, 0.5), (sure, 0.9)):
            path = Path(f"out/{name}.json")
            path.write_text(
                json.dumps(json.loads(path.read_text()) | {"mean_confidence": confidence})
            )
        assert stage("a.edf", "--expert", ".").json["skipped"] == 1
        assert re.findall(r'href="./(\w+)', Path("out/index.html").read_text()) == [doubtful, sure]

    Path("out/index.html").write_text("my own page")
    stage(".", "--expert", ".")
    assert Path("out/index.html").read_text() == "my own page"
