import json
import subprocess
import sys

import edfio
import pytest
from typer.testing import CliRunner

from nap_jax.cli import app
from nap_jax.io.simulated_edf import write_simulated_edf
from nap_jax.signals.simulator import simulate_night


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    eeg, mastoid, eog = (
        channel.samples.astype(float)
        for channel in simulate_night(hours=0.1, eeg=["C4-M1", "O1-M2"]).recording.channels
    )
    signals = {
        "C4": eeg + mastoid,
        "M1": mastoid,
        "EOG": eog * 1000,
        "O2-M1": 0 * eeg,
        "[red]": eeg,
    }
    leads = [edfio.EdfSignal(x, 100, label=n, physical_dimension="uV") for n, x in signals.items()]
    path = tmp_path_factory.mktemp("inspect") / "night.edf"
    edfio.Edf(leads, patient=edfio.Patient(name="Quixote")).write(path)
    return str(path)


def inspect(*arguments):
    return CliRunner().invoke(app, ["inspect", *arguments])


def test_json_has_the_choice_and_the_reasons(night):
    result = inspect(night, "--json")
    report = json.loads(result.stdout)
    assert result.exit_code == 0
    assert report["channels"] == ["C4-M1", "EOG"]
    assert report["dropped"] == {"O2-M1": "flat"}
    assert report["details"]["C4-M1"]["origin"] == "C4 minus M1"
    assert "factor of 1,000" in report["warnings"][0]
    assert "Quixote" not in result.output


def test_the_tables_show_labels_as_text(night):
    result = inspect(night)
    assert all(text in result.stdout for text in ("12 epochs", "C4 minus M1", "flat", "[red]"))
    assert "factor of 1,000" in result.stderr
    assert "Quixote" not in result.output


def test_channels_can_be_named(night):
    report = json.loads(inspect(night, "--eeg", "[red]", "--json").stdout)
    assert report["channels"] == ["[red]", "EOG"]


def test_a_kind_of_channel_can_be_left_out(night):
    assert json.loads(inspect(night, "--eog", "none", "--json").stdout)["channels"] == ["C4-M1"]
    assert json.loads(inspect(night, "--eeg", "None", "--json").stdout)["channels"] == ["EOG"]
    assert inspect(night, "--eeg", "none", "--eog", "none").exit_code == 2
    assert inspect(night, "--eog", "none", "--eog", "EOG").exit_code == 2


def test_it_shows_what_the_predictors_would_skip_or_drop(tmp_path):
    slow = write_simulated_edf(simulate_night(0.1, rate=64).recording, tmp_path / "slow.edf")
    report = json.loads(inspect(str(slow), "--json").stdout)
    assert report["warnings"] == ["C4-M1: yasa needs a rate above 80 Hz, not 64 Hz, and skips it."]
    refusal = inspect(str(slow), "--predictors", "yasa")
    assert refusal.exit_code == 1
    assert "can use no channel (C4-M1: yasa needs a rate above 80 Hz" in refusal.stderr


def test_a_bad_file_ends_in_one_sentence(tmp_path):
    (tmp_path / "notes.edf").write_text("not a recording")
    result = inspect(str(tmp_path / "notes.edf"))
    assert (result.exit_code, result.stdout) == (1, "")
    assert result.stderr.count("\n") == 1
    assert "notes.edf" in result.stderr


def test_no_heavy_library_is_loaded(night):
    script = (
        "import sys; from nap_jax.cli import app;"
        "app(['inspect', sys.argv[1]], standalone_mode=False);"
        "assert not {'jax', 'scipy', 'mne'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, night], check=True, capture_output=True)
