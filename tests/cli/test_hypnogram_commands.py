"""`nap stats`, `nap evaluate` and `nap convert`."""

import csv
import json
from pathlib import Path

import pytest

from nap_jax.workflows.scorings import night_names


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, entries):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(entries.replace(" ", "\n"))
    return name


def test_stats_of_one_night(nap):
    night = write("night.txt", "0 0 0 2 4 5 9 0")
    assert "--codes" in nap("stats", night, "--json").json["error"]
    assert nap("stats", night, "--codes", "mine").exit_code == 2
    assert nap("stats", night, "--lights-off", "23.15").exit_code == 2
    result = nap("stats", night, "--codes", "nsrr", "--lights-off", 30, "--json").json
    assert result["epochs"] == {"W": 4, "N1": 0, "N2": 1, "N3": 1, "REM": 1, "?": 1}
    assert (result["sleep_onset_latency"], result["persistent_sleep_latency"]) == (1, None)
    assert "REM latency" in nap("stats", night, "--codes", "nsrr").stdout


def test_stats_of_many_nights_make_one_table(nap):
    nights = [write("=1+1.txt", "W N2 N2"), write("bad.txt", "W N7 W"), "cohort"]
    write("cohort/awake.txt", "W W")
    write("cohort/README.txt", "Scored in spring")
    result = nap("stats", *nights, "-o", "table.csv")
    assert result.exit_code == 1
    assert "bad.txt: line 2 has 'N7'" in result.stderr
    rows = list(csv.DictReader(Path("table.csv").read_text().splitlines()))
    assert [row["W_to_N2"] for row in rows] == ["1", "0"]
    assert [(row["file"], row["sleep_onset_latency"]) for row in rows] == [
        ("'=1+1.txt", "0.5"),
        ("cohort/awake.txt", ""),
    ]


@pytest.mark.parametrize("call", ["stats night.csv -o night.csv", "convert night.csv ./night.csv"])
def test_an_input_is_never_the_output(nap, call):
    write("night.csv", "W N2")
    assert nap(*call.split()).exit_code == 1
    assert Path("night.csv").read_text() == "W\nN2"


def test_evaluate_a_pair(nap):
    pair = write("ours.txt", "W W N2 N2 REM"), write("expert.txt", "0 2 2 2 -1")
    result = nap("evaluate", *pair, "--codes", "aasm", "--json").json
    assert [result[name] for name in ("accuracy", "kappa", "macro_f1")] == pytest.approx(
        [3 / 4, 1 / 2, (2 / 3 + 4 / 5) / 2]
    )
    assert (result["epochs_compared"], result["f1_REM"]) == (4, None)
    assert "0.750" in nap("evaluate", *pair, "--codes", "aasm").stdout


def test_our_csv_takes_its_clock_from_the_json_beside_it(nap):
    ours = write("night.hypnogram.csv", "epoch,onset,stage 0,0,W 1,30,N1 2,60,N2 3,90,N3")
    expert = write("expert.csv", "time,stage 23:59:30,N1 00:00:00,N2")
    assert "no times in common" in nap("evaluate", ours, expert).stderr
    Path("night.json").write_text(json.dumps({"start": "2020-01-01T23:59:00"}))
    result = nap("evaluate", ours, expert, "--json").json
    assert (result["aligned_by"], result["offset_seconds"], result["accuracy"]) == ("clock", -30, 1)


def test_evaluate_two_folders_pairs_by_name(nap):
    for name in ("night1", "night10", "s1_psg", "orphan", "twice"):
        write(f"data/out/{name}.hypnogram.csv", "W N2")
    write("data/night1_stages.txt", "W N2")
    write("data/night1.eannot", "W N2")
    write("data/night10_stages.txt", "W N3")
    write("data/s1/hypnogram.ids", "0,30,N1 30,30,N3")
    write("data/s2/hypnogram.ids", "0,30,W 30,30,N2")
    write("data/twice.txt", "W N2")
    write("data/twice-Hypnogram.txt", "W W")
    result = nap("evaluate", "data/out", "data", "--json")
    assert result.exit_code == 1
    assert [night["accuracy"] for night in result.json["nights"]] == [1, 0.5, 0]
    assert result.json["accuracy"] == 0.5
    orphan, twice = result.json["failed"].values()
    assert "no truth is named" in orphan
    assert "several truths" in twice
    assert result.json["warnings"] == ["data/s2/hypnogram.ids has no prediction."]
    assert "Pooled" in nap("evaluate", "data/out", "data").stdout


def test_a_folder_for_each_scorer_gives_their_consensus(nap):
    for night in ("a", "b"):
        write(f"out/{night}.hypnogram.csv", "W N1 N2 N3")
        write(f"ann/{night}.txt", "W N1 N2 N2")
        write(f"bob/{night}.txt", "W N2 N2 N3")
    write("cy/a.txt", "N1 N1 N2 N3")
    result = nap("evaluate", "out", "ann", "bob", "cy", "--json")
    assert result.exit_code == 0
    assert result.json["nights"][0]["accuracy"] == 1
    compared = {
        name: (own["prediction_vs_scorer"]["accuracy"], own["scorer_vs_others"]["epochs_compared"])
        for name, own in result.json["scorers"].items()
    }
    assert compared == {"ann": (0.75, 8), "bob": (0.75, 8), "cy": (0.75, 4)}
    assert result.json["warnings"] == ["cy has no scoring of out/b.hypnogram.csv."]
    assert nap("evaluate", "out", "ann", "./ann").exit_code == 2


def test_two_methods_are_tested_on_the_nights_that_they_share(nap):
    for n in range(1, 8):
        write(f"truth/n{n}.txt", "W " * 9 + "N2 " * 9)
        write(f"truth/ours/n{n}.txt", "W " * 9 + "N2 " * 9)
        if n < 7:
            write(f"<i>/n{n}.txt", "W " * (9 + n) + "N2 " * (9 - n))
    call = ["evaluate", "<i>", "truth", "--versus", "truth/ours"]
    result = nap(*call, "-o", "page.html", "--json").json
    test = result["paired_tests"]["macro_f1"]
    assert (test["nights"], test["wins"], test["losses"], test["p_value"]) == (6, 0, 6, 2 / 2**6)
    assert result["bland_altman"]["total_sleep_time"]["bias"] == -1.75
    page = Path("page.html").read_text()
    assert "<i>" not in page
    assert page.index("&lt;i&gt;/n6.txt") < page.index("&lt;i&gt;/n1.txt")
    assert "Wilcoxon" in nap(*call).stdout
    assert nap("evaluate", "truth/ours/n1.txt", "truth/n1.txt", "--versus", "<i>").exit_code == 2
    assert nap(*call, "-o", "truth/n1.txt").exit_code == 2


@pytest.mark.parametrize(
    ("recording", "scoring"),
    [
        ("SC4001E0-PSG", "SC4001EC-Hypnogram.edf"),
        ("SN001", "SN001_sleepscoring.txt"),
        ("shhs1-200001", "shhs1-200001-nsrr.xml"),
        ("subject3", "HypnogramAASM_subject3.txt"),
        ("sub-1_task-Sleep_acq-psg_eeg", "sub-1_task-Sleep_acq-psg_events.tsv"),
    ],
)
def test_cohorts_names_pair_up(recording, scoring):
    assert night_names(Path(f"{recording}.hypnogram.csv"))[0] == night_names(Path(scoring))[0] != ""


def test_convert_needs_the_recordings_start_to_turn_a_clock_into_onsets(nap):
    scoring = write("scoring.txt", "time,stage 00:00:30,W 00:01:00,R")
    assert "--recording-start" in nap("convert", scoring, "events.tsv").stderr
    assert nap("convert", scoring, "events.tsv", "--recording-start", "23:59:47").exit_code == 0
    assert Path("events.tsv").read_text() == "onset\tduration\ttrial_type\n43\t30\tW\n73\t30\tREM\n"
