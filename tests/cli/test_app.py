import subprocess
import sys

import pytest

import nap_jax
from nap_jax.cli import COMMANDS
from nap_jax.cli.console import plain


@pytest.mark.parametrize("name", [command.__name__.replace("_", "-") for command in COMMANDS])
def test_every_command_has_an_example(nap, name):
    assert f"nap {name}" in nap(name, "--help").stdout.partition("Example")[2]


def test_version(nap):
    assert nap("--version").stdout == f"nap-jax {nap_jax.__version__}\n"


def test_help_stats_and_evaluate_load_no_heavy_library(tmp_path):
    (tmp_path / "night.txt").write_text("W\nN1\n")
    script = """
import sys
from nap_jax.cli import app
for call in ("--help", "stats night.txt", "evaluate night.txt night.txt"):
    assert not app(call.split(), standalone_mode=False)
assert not {"jax", "yasa", "mne", "pandas", "scipy"} & set(sys.modules)
"""
    run = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True)
    assert run.returncode == 0, run.stderr


def test_text_from_a_file_is_neither_markup_nor_a_control_code(nap, tmp_path):
    assert plain("\x1b[2J\x9b\u202eé\n").plain == r"\x1b[2J\x9b\u202eé\n"
    result = nap("stats", tmp_path / "[red]\x1b[2J.txt")
    assert result.exit_code == 1
    assert r"[red]\x1b[2J.txt" in result.stderr


def test_every_public_name_exists():
    assert all(getattr(nap_jax, name) for name in nap_jax.__all__)
    assert not hasattr(nap_jax, "no_such_name")
