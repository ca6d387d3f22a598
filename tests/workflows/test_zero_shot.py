from pathlib import Path

import numpy as np
import pytest

import nap_jax
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.predictors.catalogue import CATALOGUE
from nap_jax.workflows.zero_shot import flags, zero_shot

KNOWN = [name for name in CATALOGUE if name != "gssc"]
DOD_NIGHT = "095d6e40-5f19-55b6-a0ec-6e0ad3793da0.h5"


@pytest.mark.parametrize(
    ("recording", "flagged"),
    [
        ("SC4001E0-PSG.edf", ["bandnet", "robustsleepnet-no-dodo"]),
        ("ST7011J0-PSG.edf", ["robustsleepnet-no-dodo"]),
        ("shhs1-200001.edf", ["yasa", "robustsleepnet", "robustsleepnet-no-dodo"]),
        ("cfs-visit5-800002.edf", ["yasa"]),
        (f"dodo/{DOD_NIGHT}", ["robustsleepnet"]),
        (f"dodh/{DOD_NIGHT}", ["robustsleepnet", "robustsleepnet-no-dodo"]),
        (f"dreem/{DOD_NIGHT}", ["robustsleepnet", "robustsleepnet-no-dodo"]),
    ],
)
def test_models_trained_on_the_cohort_are_flagged_with_what_fuses_them(recording, flagged):
    assert list(flags(KNOWN, [Path(recording)])) == [*flagged, "vote", "nap"]


def test_nap_is_flagged_for_its_own_training_and_seen_people_are_counted():
    early, late = Path("SC4191E0-PSG.edf"), Path("SC4201E0-PSG.edf")
    assert "other people of this cohort" in flags(["yasa"], [early])["nap"]
    expected = "It was trained on Sleep-EDF SC subjects 20 and up (1 of 2 nights)."
    assert flags(["yasa"], [early, late]) == {"nap": expected}


def test_on_a_new_cohort_only_unconfirmed_training_is_flagged():
    assert flags(KNOWN, [Path("hmc/SN001.edf")]) == {}

    def bandnet(channel):
        """The user's own, under the name of ours."""

    found = flags(["yasa", "gssc", bandnet], [Path("hmc/SN001.edf")])
    assert "not confirmed" in found["gssc"]
    assert found["vote"] == "It fuses gssc, bandnet."


def test_it_scores_each_predictor_alone_resumes_and_names_the_nights_left_out(tmp_path):
    night = nap_jax.simulate_night(stages=np.array([0, 0, 0, 2]), eeg=["C4-M1"], eog=[])
    nap_jax.write_simulated_edf(night.recording, tmp_path / "good.edf")
    nap_jax.write_hypnogram(night.hypnogram, tmp_path / "expert.csv")
    (tmp_path / "bad.edf").write_text("no recording")
    nights = [
        ScoredRecording(tmp_path / f"{name}.edf", tmp_path / "expert.csv", name)
        for name in ("bad", "good")
    ]
    calls = []

    def always(stage):
        def predict(channel):
            calls.append(stage)
            return np.eye(5)[[stage] * len(channel.usable)]

        predict.name, predict.provenance = nap_jax.STAGES[stage], {"version": "1"}
        return predict

    for _ in range(2):
        result = zero_shot(nights, tmp_path / "out", [always(0), always(2)])
        accuracy = {name: one.mean("accuracy") for name, one in result.comparison.scores.items()}
        assert list(accuracy) == ["W", "N2", "vote", "nap"]
        assert (accuracy["W"], accuracy["N2"]) == (0.75, 0.25)
        assert list(result.left_out) == [str(tmp_path / "bad.edf")]
    assert sorted(calls) == [0, 2]
    with pytest.raises(nap_jax.InputError, match=r"No night could be scored.*bad\.edf"):
        zero_shot(nights[:1], tmp_path / "out", [always(0)])
