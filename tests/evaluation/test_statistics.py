from dataclasses import replace

import numpy as np
import pytest

from nap_jax import Hypnogram, read_hypnogram, sleep_statistics
from nap_jax.core.stages import N1, N2, REM, UNSCORED, W


def night(*runs, **fields):
    return Hypnogram(np.repeat(*np.array(runs).T), **fields)


def test_a_night_worked_by_hand():
    runs = [(W, 4), (N1, 2), (W, 1), (UNSCORED, 1), (W, 1), (N2, 20), (REM, 3), (W, 8)]
    statistics = sleep_statistics(night(*runs, (UNSCORED, 5)))
    row = statistics.as_row()
    assert {name: value for name, value in row.items() if "_to_" not in name} == {
        "time_in_bed": 20,
        "total_sleep_time": 12.5,
        "sleep_period_time": 14,
        "sleep_efficiency": 62.5,
        "sleep_onset_latency": 2,
        "persistent_sleep_latency": 4.5,
        "rem_latency": 12.5,
        "wake_after_sleep_onset": 1,
        "awakenings": 1,
        "unscored": 0.5,
        **{"minutes_W": 7, "minutes_N1": 1, "minutes_N2": 10, "minutes_N3": 0, "minutes_REM": 1.5},
        **{"percent_N1": 8, "percent_N2": 80, "percent_N3": 0, "percent_REM": 12},
    }
    assert statistics.transitions["N2"] == {"W": 0, "N1": 0, "N2": 19, "N3": 0, "REM": 1}


def test_what_the_night_does_not_define_is_empty():
    assert sleep_statistics(night((W, 2), (N2, 2))).rem_latency is None
    awake = sleep_statistics(night((W, 9)))
    assert (awake.total_sleep_time, awake.sleep_efficiency) == (0, 0)
    assert {awake.sleep_onset_latency, awake.wake_after_sleep_onset, awake.awakenings} == {None}
    assert set(awake.percent_of_sleep.values()) == {None}
    assert sleep_statistics(night((UNSCORED, 9))).sleep_efficiency is None


def test_lights_bound_the_night():
    marked = night((N1, 2), (W, 8), (N2, 10), (W, 10), lights_off=125, lights_on=740)
    statistics = sleep_statistics(marked)
    assert (statistics.time_in_bed, statistics.sleep_onset_latency) == (10.5, 3)
    assert (statistics.minutes["N1"], statistics.epochs["N1"]) == (0, 2)
    early = sleep_statistics(replace(marked, lights_off=-60))
    assert (early.sleep_onset_latency, early.unscored) == (1, 1)
    assert "2 epochs in bed lie beyond" in early.warnings[0]


def test_real_nights_equal_yasa(real_data):
    import yasa

    paths = [*real_data.glob("sleep-edf/hypnograms/*.edf"), *real_data.glob("files/remlogic/*")]
    paths += real_data.glob("files/nox/*.csv")
    assert len(paths) == 40
    for path in paths:
        hypnogram = read_hypnogram(path)
        ours = sleep_statistics(hypnogram)
        labels = Hypnogram(hypnogram.window(*hypnogram.in_bed())).labels
        reference = yasa.Hypnogram([label.replace("?", "UNS") for label in labels], n_stages=5)
        theirs = reference.sleep_statistics()
        expected = {
            "time_in_bed": theirs["TIB"],
            "total_sleep_time": theirs["TST"],
            "sleep_period_time": theirs["SPT"],
            "sleep_efficiency": theirs["SE"],
            "sleep_onset_latency": theirs["SOL"],
            "rem_latency": theirs["Lat_REM"] - theirs["SOL"],
            "wake_after_sleep_onset": theirs["WASO"],
            "unscored": theirs.get("UNS", 0),
            "minutes_W": theirs["WAKE"],
            **{f"minutes_{stage}": theirs[stage] for stage in ours.percent_of_sleep},
            **{f"percent_{stage}": theirs[f"%{stage}"] for stage in ours.percent_of_sleep},
        }
        assert {name: ours.as_row()[name] for name in expected} == pytest.approx(expected, abs=2e-4)
        counts = reference.transition_matrix()[0].rename(index={"WAKE": "W"}, columns={"WAKE": "W"})
        counts = counts.reindex(index=list(ours.minutes), columns=list(ours.minutes), fill_value=0)
        assert ours.transitions == counts.to_dict("index")
