import sys

import numpy as np
import pytest

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.predictors.catalogue import CATALOGUE
from nap_jax.predictors.registry import expand, load_predictors
from nap_jax.predictors.robustsleepnet.checkpoints import VARIABLE


def awake(channel):
    return np.tile([1, 0, 0, 0, 0], (len(channel.usable), 1))


class Eyes:
    modalities = ("eog",)

    def __call__(self, channel):
        return awake(channel)[:, ::-1]


class NoComma(Eyes):
    modalities = "eog"


def test_presets_are_spelled_out_and_each_predictor_is_taken_once():
    assert expand("gssc, Best,default") == ["gssc", "bandnet", "yasa", "robustsleepnet"]


def test_what_to_install_is_said_before_anything_is_loaded(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "gssc", None)
    # RobustSleepNet comes first, and loading it from this empty folder would fail differently.
    monkeypatch.setenv(VARIABLE, str(tmp_path))
    with pytest.raises(InputError, match=r"gssc is not installed.*pip install '\.\[gssc\]'"):
        load_predictors("best")


@pytest.mark.parametrize("name", ["robustsleepnet", "robustsleepnet-no-dodo"])
def test_a_checkpoint_is_chosen_by_name(real_data, monkeypatch, name):
    monkeypatch.setenv(VARIABLE, str(real_data / "robustsleepnet"))
    (predictor,) = load_predictors(name)
    assert (predictor.name, predictor.modalities, predictor.min_rate) == CATALOGUE[name].needs
    assert ("Sleep-EDF" in predictor.provenance["training_data"]) == name.endswith("no-dodo")


def test_a_function_or_a_short_class_is_a_predictor():
    night = nap_jax.simulate_night(0.05, eeg=["C4-M1"], eog=["E1-M2"]).recording
    result = nap_jax.stage(night, predictors=[awake, Eyes()], method="vote")
    assert result.streams.predictors == {"eeg": ("awake",), "eog": ("Eyes",)}
    np.testing.assert_allclose(result.hypnogram.probabilities[0], [0.5, 0, 0, 0, 0.5])


def test_one_without_a_version_never_passes_for_that_of_an_earlier_run():
    first, second = (nap_jax.Stager.load([awake], "vote").settings() for _ in range(2))
    assert first != second


@pytest.mark.parametrize(
    ("item", "message"),
    [(Eyes, "pass an instance"), (3, "3 is no predictor"), (NoComma(), "must list its modalities")],
)
def test_what_is_no_predictor_is_refused(item, message):
    with pytest.raises(InputError, match=message):
        load_predictors([item])
