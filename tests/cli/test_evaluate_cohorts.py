"""`nap evaluate` with a cohort as the truth."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import nap_jax
from nap_jax.io.results import Origin, assign_files


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, entries):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(entries.replace(" ", "\n"))


def results(stages_of, folder="out"):
    """What `nap stage` would write for these recordings, had it found these stages."""
    origins = [Origin.of_file(Path(recording)) for recording in stages_of]
    assigned = assign_files(origins, Path(folder))
    for origin, files, stages in zip(origins, assigned, stages_of.values(), strict=True):
        files.write(nap_jax.Hypnogram(np.array(stages)), {"source": origin.as_json()})


def accuracies(result):
    return {night["truths"][0]: night["accuracy"] for night in result.json["nights"]}


@pytest.fixture
def isruc():
    """Three recordings named alike, each with a right prediction."""
    stages_of = {}
    for stage, folder in enumerate(["isruc/I/1", "isruc/II/1/1", "isruc/III/1"], start=2):
        write(f"{folder}/1.rec", folder)
        write(f"{folder}/1_1.txt", f"0 {'01235'[stage]}")
        write(f"{folder}/1_2.txt", "0 0")
        stages_of[f"{folder}/1.rec"] = [0, stage]
    return stages_of


def test_namesakes_are_paired_by_their_source_even_after_a_move(nap, isruc):
    results(isruc)
    expected = {path.replace(".rec", "_1.txt"): 1 for path in isruc}
    assert accuracies(nap("evaluate", "out", "isruc", "--json")) == expected
    shutil.move("isruc", "moved")
    assert list(accuracies(nap("evaluate", "out", "moved", "--json")).values()) == [1, 1, 1]


def test_fused_results_are_paired_by_the_names_that_staging_gave(nap, isruc):
    results(isruc)
    for path in Path("out").glob("*.json"):
        path.write_text(json.dumps({"source": {"path": f"/{path.stem}.npz", "sha256": ""}}))
    assert list(accuracies(nap("evaluate", "out", "isruc", "--json")).values()) == [1, 1, 1]


def test_another_persons_result_is_not_paired_by_its_name(nap, isruc):
    results({"isruc/III/1/1.rec": [0, 4]})
    assert "no scored recording of isruc/I " in nap("evaluate", "out", "isruc/I").stderr


def test_a_second_scorers_file_is_not_taken_for_a_second_sessions(nap, isruc):
    write("out/1_2.hypnogram.csv", "W W")
    assert nap("evaluate", "out", "isruc/I", "--codes", "isruc").exit_code == 1


def test_a_manifest_pairs_hypnograms_of_any_name(nap):
    for site, stages in {"a": "0 4", "b": "0 2", "c": "0 3"}.items():
        write(f"{site}/night.edf", site)
        write(f"by-{site}.txt", stages)
    write("ab.csv", "recording,hypnogram,subject a/night.edf,by-a.txt,1 b/night.edf,by-b.txt,2")
    write("c.csv", "recording,hypnogram,subject c/night.edf,by-c.txt,3")
    results({"a/night.edf": [0, 4]})
    result = nap("evaluate", "out", "ab.csv", "--codes", "aasm", "--json")
    assert accuracies(result) == {"by-a.txt": 1}
    assert result.json["warnings"] == ["by-b.txt has no prediction."]
    assert nap("evaluate", "out", "c.csv", "--codes", "aasm").exit_code == 1

    write("theirs/night.txt", "W N3")
    assert nap("evaluate", "theirs", "c.csv", "--codes", "aasm", "--json").json["accuracy"] == 1
    assert nap("evaluate", "theirs", "ab.csv", "--codes", "aasm").exit_code == 1


def test_an_unfinished_cohort_costs_only_its_unfinished_nights(nap):
    for name in ("data/s1/psg.edf", "data/s2/psg.edf", "data/own.edf"):
        write(name, name)
    write("data/s1/hypnogram.ids", "0,30,W 30,30,N2")
    write("data/own_stages.txt", "W N3")
    results(
        dict.fromkeys(["data/s1/psg.edf", "data/s2/psg.edf", "data/own.edf"], (0, 2)), "data/out"
    )
    result = nap("evaluate", "data/out", "data", "--json")
    assert accuracies(result) == {"data/s1/hypnogram.ids": 1, "data/own_stages.txt": 0.5}
    assert list(result.json["failed"]) == ["data/out/s2_psg.hypnogram.csv"]
    assert "s2/psg.edf: it needs one hypnogram.ids" in result.stderr


def test_sleep_edf_counts_half_an_hour_of_wake_and_takes_a_filtered_copy(nap):
    stages = np.repeat([0, 2], [70, 5])
    write("sc/SC4001E0-PSG.edf", "raw")
    write("filtered/SC4001E0-PSG.edf", "filtered")
    nap_jax.write_hypnogram(nap_jax.Hypnogram(stages), "sc/SC4001EC-Hypnogram.edf")
    results({"filtered/SC4001E0-PSG.edf": stages})
    result = nap("evaluate", "out", "sc", "--json")
    assert result.json["epochs_compared"] == 65
    assert "10 epochs of wake lie over 30 minutes from sleep" in result.stderr
    assert "is paired by name with sc/SC4001E0-PSG.edf" in result.stderr


def test_a_models_stages_are_the_truth_only_when_asked_for(nap):
    write("bids/sub-1_acq-band_eeg.edf", "")
    write("bids/sub-1_acq-band_events.tsv", "onset\tduration\tstage_ai 0\t30\tW 30\t30\tN2")
    results({"bids/sub-1_acq-band_eeg.edf": [0, 2]})
    assert nap("evaluate", "out", "bids").exit_code == 1
    assert nap("evaluate", "out", "bids", "--column", "stage_ai").exit_code == 0
