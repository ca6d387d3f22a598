import re
import shlex
from pathlib import Path

import pytest
from typer.testing import CliRunner

import nap_jax
from nap_jax.cli import app

ROOT = Path(__file__).parents[1]


SHELL_PAGES = ["commands", "report", "statistics", "hypnograms", "recordings"]
"""In this order, since later examples read what earlier ones write."""


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.fixture(autouse=True)
def the_files_that_the_manual_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed, path in enumerate(map(Path, ["night.edf", "cohort/other.edf"])):
        night = nap_jax.simulate_night(0.25, eeg=["C4-M1", "O2-M1", "EEG 2"], seed=seed)
        nap_jax.write_simulated_edf(night.recording, path)
        Path(f"{path.stem}_stages.txt").write_text("\n".join(map(str, night.hypnogram.stages)))
        for folder in ("scorings", "scorer_1", "scorer_2", "scorer_3"):
            nap_jax.write_hypnogram(night.hypnogram, f"{folder}/{path.stem}.csv")
    Path("remlogic.txt").write_text("time,stage\n23:00:00,W\n23:00:30,N1\n")


@pytest.mark.parametrize("page", ["README.md", "docs/python.md"])
def test_the_python_examples_run(page):
    names = {}
    for example in examples(page, "python"):
        exec(example, names)
    assert len(names["result"].hypnogram) == 30


def test_the_example_of_streams_runs():
    exec(*examples("docs/training.md", "python"), {})
    assert nap_jax.read_streams("streams/s01.npz").subject == "s01"


def test_the_shell_examples_run():
    blocks = [block for page in SHELL_PAGES for block in examples(f"docs/{page}.md", "sh")]
    commands = re.findall(r"^nap (.*)", "".join(blocks), re.MULTILINE)
    assert len(commands) > 10
    for command in commands:
        result = CliRunner().invoke(
            app, shlex.split(command, comments=True), catch_exceptions=False
        )
        assert result.exit_code == 0, f"nap {command}\n{result.stderr}"
