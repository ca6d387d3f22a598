import shutil
from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

import nap_jax
from nap_jax.core.stages import UNSCORED
from nap_jax.io.band_tables import CHANNELS, read_band_night, read_table, sleep_edf_files
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.workflows.cohorts import expert_hypnogram

STAGES = np.repeat([0, 2, 3, 0], [64, 4, 4, 2])
START = datetime(1989, 4, 24, 16, 13)


@pytest.fixture(scope="module")
def night():
    return nap_jax.simulate_night(stages=STAGES, eeg=CHANNELS[:2], eog=CHANNELS[2:])


def write(folder, name, recording, stages=STAGES):
    nap_jax.write_simulated_edf(replace(recording, start=START), folder / f"{name}E0-PSG.edf")
    nap_jax.write_hypnogram(
        nap_jax.Hypnogram(stages, start=START), folder / f"{name}EC-Hypnogram.edf"
    )


def statuses(result):
    return [table["status"] for table in result.json["tables"]]


def test_a_table_holds_the_sleep_period_whatever_the_gain(nap, night, tmp_path):
    louder = tuple(replace(c, samples=3 * c.samples) for c in night.recording.channels[::-1])
    write(tmp_path, "SC4001", night.recording)
    write(tmp_path, "SC4002", replace(night.recording, channels=louder))
    assert nap("tables", tmp_path, "-o", tmp_path / "out").exit_code == 0
    first, second = map(read_band_night, sleep_edf_files(tmp_path))
    assert (first.subject, first.stages.tolist()) == ("SC400", STAGES[4:].tolist())
    assert read_table(tmp_path / "out/SC4001.npz")["first_epoch"] == 4
    assert first.log_power.shape == (70, 3, 5)
    assert sorted(first.log_power[:, 0, 0].argsort()[-4:]) == [64, 65, 66, 67]  # N3's delta
    np.testing.assert_allclose(first.log_power[..., :4], second.log_power[..., :4], atol=0.01)


def test_a_rerun_does_only_what_changed_and_a_bad_night_stops_no_other(nap, night, tmp_path):
    for name in ("SC4001", "SC4002", "SC4011"):
        write(tmp_path, name, night.recording)
    write(tmp_path, "ST7011", replace(night.recording, channels=night.recording.channels[:2]))
    cut = tmp_path / "SC4011E0-PSG.edf"
    whole = cut.read_bytes()
    cut.write_bytes(whole[: len(whole) // 2])
    call = "tables", tmp_path, "-o", tmp_path / "out", "--json"
    result = nap(*call)
    assert (result.exit_code, statuses(result)) == (1, ["written", "written", "failed", "failed"])
    assert "SC4011E0-PSG.edf: it is cut short" in result.stderr
    assert "its EOG horizontal is missing" in result.stderr

    cut.write_bytes(whole)
    write(tmp_path, "SC4002", night.recording, np.minimum(STAGES, 2))
    assert statuses(nap(*call)) == ["skipped", "written", "written", "failed"]


def test_a_table_from_elsewhere_is_not_overwritten(nap, night, tmp_path):
    write(tmp_path, "SC4001", night.recording)
    np.savez(tmp_path / "SC4001.npz", model_stages=[1])
    assert "choose another folder" in nap("tables", tmp_path, "-o", tmp_path).stderr
    assert list(read_table(tmp_path / "SC4001.npz")) == ["model_stages"]


@pytest.mark.parametrize(
    ("arrays", "message"),
    [({"stages": [0]}, "has no log_bandpower"), ({"format_version": 2}, "newer")],
)
def test_a_table_that_cannot_serve_is_refused(tmp_path, arrays, message):
    np.savez(tmp_path / "SC4001.npz", **arrays)
    with pytest.raises(nap_jax.InputError, match=message):
        read_band_night(tmp_path / "SC4001.npz")


def test_the_real_hypnograms_give_the_stages_of_the_published_tables(real_data):
    for path in (real_data / "sleep-edf/hypnograms").glob("SC*.edf"):
        ours = expert_hypnogram(ScoredRecording(path, path, "", wake_margin=60)).stages
        theirs = read_table(real_data / f"sleep-edf/nights/{path.name[:6]}.npz")
        first, last = np.flatnonzero(ours != UNSCORED)[[0, -1]]
        assert first == theirs["first_epoch"], path
        assert ours[first : last + 1].tolist() == theirs["stages"].tolist(), path


def test_the_real_excerpt_gives_the_published_powers_up_to_a_gain(nap, real_data, tmp_path):
    folder = real_data / "sleep-edf"
    excerpt = nap_jax.load_recording(folder / "SC4001-excerpt.edf")
    thrice = tuple(replace(excerpt.channels[0], name=name) for name in CHANNELS)
    nap_jax.write_simulated_edf(replace(excerpt, channels=thrice), tmp_path / "SC4001E0-PSG.edf")
    shutil.copy(folder / "hypnograms/SC4001EC-Hypnogram.edf", tmp_path)
    nap("tables", tmp_path, "-o", tmp_path)
    ours, theirs = (read_band_night(top / "SC4001.npz") for top in (tmp_path, folder / "nights"))
    assert ours.stages.tolist() == theirs.stages[:132].tolist()
    difference = ours.log_power[:, 0] - theirs.log_power[:132, 0]
    np.testing.assert_allclose(difference, np.median(difference), atol=0.002)
