import json
import subprocess
import sys
import threading
import weakref
from dataclasses import dataclass, replace

import numpy as np
import pytest

import nap_jax
from nap_jax import InputError
from nap_jax.workflows import load, threads


@dataclass(frozen=True)
class Constant:
    """A user's own predictor, which gives the same answer at every epoch."""

    name: str
    belief: tuple
    modalities: tuple = ("eeg",)
    min_rate: float = 0

    @property
    def provenance(self):
        return {"version": "1"}

    def __call__(self, channel):
        return np.tile(self.belief, (len(channel.usable), 1))


SLEEPY = Constant("sleepy", (0, 0, 1, 0, 0), ("eeg", "eog"), min_rate=20)
FUSSY = Constant("fussy", (0.5, 0, 0.5, 0, 0), min_rate=80)


@pytest.fixture(scope="module")
def recording():
    return nap_jax.simulate_night(0.25, eeg=["C4-M1", "O2-M1"]).recording


def with_channels(recording, **changes_by_index):
    channels = [
        replace(channel, **changes_by_index.get(f"c{index}", {}))
        for index, channel in enumerate(recording.channels)
    ]
    return replace(recording, channels=tuple(channels))


def test_a_path_arrays_and_a_raw_give_the_same_result(recording, tmp_path):
    import mne

    path = nap_jax.write_simulated_edf(recording, tmp_path / "night.edf")
    arrays = {channel.name: channel.samples for channel in recording.channels}
    stager = nap_jax.Stager.load("bandnet")
    results = [
        stager(path),
        stager(arrays, rate=100),
        stager(mne.io.read_raw_edf(path, verbose="error")),
    ]
    for result in results:
        assert result.channels == list(arrays)
        np.testing.assert_allclose(
            result.hypnogram.probabilities, results[0].hypnogram.probabilities, atol=0.01
        )
        total = sum(weights.sum(axis=(1, 2)) for weights in result.weights.values())
        np.testing.assert_allclose(total, 1, atol=1e-5)


@pytest.mark.parametrize(("eeg", "eog"), [(["C4-M1"], []), ([], ["E1-M2"])])
def test_one_channel_alone_works(eeg, eog):
    result = nap_jax.stage(nap_jax.simulate_night(0.25, eeg=eeg, eog=eog).recording)
    assert result.channels == eeg + eog
    assert result.hypnogram.counts()["?"] == 0


def test_a_predictor_skips_only_the_channel_that_it_cannot_use(recording):
    slow = with_channels(recording, c1={"rate": 64}, c2={"rate": 10})
    result = nap_jax.stage(slow, predictors=[SLEEPY, FUSSY], method="vote")
    assert np.isnan(result.streams.probabilities["eeg"]).all(axis=(0, 3)).tolist() == [
        [False, False],
        [False, True],
    ]
    assert "O2-M1: fussy needs a rate above 80 Hz, not 64 Hz, and skips it." in result.warnings
    assert result.dropped == {"E1-M2": "sleepy needs a rate above 20 Hz, not 10 Hz"}
    np.testing.assert_allclose(
        result.hypnogram.probabilities[0], [1 / 6, 0, 5 / 6, 0, 0], atol=1e-6
    )
    assert result.mean_weights()["O2-M1"] == {"sleepy": 0.3333, "fussy": 0}


def test_a_night_that_no_predictor_suits_is_refused(recording):
    eyes = replace(recording, channels=recording.channels[2:])
    with pytest.raises(InputError, match="E1-M2: none of the chosen predictors stages EOG"):
        nap_jax.stage(eyes, predictors=[FUSSY], method="vote")


def test_an_epoch_without_a_usable_channel_is_unscored(recording, tmp_path):
    gap = {"usable": np.arange(30) != 1}
    gapped = with_channels(recording, c0=gap, c1=gap, c2=gap)
    result = nap_jax.stage(gapped, predictors=[SLEEPY], method="vote")
    assert result.save(tmp_path, report=False).read_text().splitlines()[2] == "1,30,?,,,,,,"
    assert "1 of 30 epochs" in json.loads((tmp_path / "recording.json").read_text())["warnings"][0]


def test_results_of_different_arrays_do_not_overwrite_each_other(recording, tmp_path):
    other = nap_jax.simulate_night(0.1, seed=1).recording
    stager = nap_jax.Stager.load([SLEEPY], "vote")
    first, second, again = (
        stager(night).save(tmp_path, report=False) for night in (recording, other, recording)
    )
    assert first == again != second
    assert [len(nap_jax.read_hypnogram(path)) for path in (first, second)] == [30, 12]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"predictors": [Constant("four", (1, 0, 0, 0))]}, "four gave shape"),
        ({"predictors": [Constant("logits", (3, -1, 0, 0, 0))]}, "not probabilities"),
        ({"predictors": [Constant("mute", (np.nan,) * 5)]}, "none of its epochs"),
        ({"predictors": [SLEEPY, SLEEPY]}, "named differently"),
        ({"method": "mean"}, "choose nap or vote"),
        ({"model": "mine.safetensors"}, "goes with the method nap"),
        ({"eeg": ["C4-M1"]}, "omit eeg"),
    ],
)
def test_refusals(recording, arguments, message):
    with pytest.raises(InputError, match=message):
        nap_jax.stage(recording, **{"predictors": [SLEEPY], "method": "vote", **arguments})


def test_only_the_kinds_of_channel_that_a_predictor_stages_are_read(tmp_path):
    night = nap_jax.simulate_night(0.1, eeg=["C4-M1"], eog=["E1-M2"], emg=["Chin"]).recording
    path = nap_jax.write_simulated_edf(night, tmp_path / "night.edf")
    tense = Constant("tense", (1, 0, 0, 0, 0), ("emg",))
    without = nap_jax.stage(path, predictors=[FUSSY], method="vote")
    assert (without.channels, without.dropped) == (["C4-M1"], {})
    assert without.settings["options"] == {"eeg": None, "eog": None}
    stager = nap_jax.Stager.load([FUSSY, tense], "vote")
    assert stager(path).channels == ["C4-M1", "Chin"]
    assert stager(path, emg=[]).channels == ["C4-M1"]
    assert stager(path, emg=["E1-M2"]).settings["options"]["emg"] == ["E1-M2"]


def test_saved_streams_name_their_subject(recording, tmp_path):
    result = nap_jax.stage(recording, predictors=[SLEEPY], method="vote")
    result.save(tmp_path, "night", report=False, streams=True, subject="07")
    assert nap_jax.read_streams(tmp_path / "streams" / "night.npz").subject == "07"
    assert json.loads((tmp_path / "night.json").read_text())["streams"]["subject"] == "07"


@pytest.fixture(scope="module")
def seven_channels(tmp_path_factory):
    night = nap_jax.simulate_night(0.25, eeg=["F3-M2", "F4-M1", "C3-M2", "C4-M1", "O1-M2", "O2-M1"])
    return nap_jax.write_simulated_edf(night.recording, tmp_path_factory.mktemp("7") / "night.edf")


def use_threads(monkeypatch, count):
    for module in (load, threads):
        monkeypatch.setattr(module, "thread_count", lambda: count)


def test_a_file_staged_in_threads_equals_its_recording_staged_in_one(seven_channels, monkeypatch):
    stager = nap_jax.Stager.load(method="vote")
    use_threads(monkeypatch, 1)
    whole = stager(nap_jax.load_recording(seven_channels))
    use_threads(monkeypatch, 3)
    in_parts = stager(seven_channels)
    assert in_parts.streams.channels == whole.streams.channels
    np.testing.assert_array_equal(in_parts.streams.flat(), whole.streams.flat())
    ours, expected = (result.signals.spectrogram for result in (in_parts, whole))
    assert ours.channel == "C3-M2"
    np.testing.assert_array_equal(ours.decibels, expected.decibels)


def test_a_users_predictor_stays_in_the_callers_thread_and_channels_are_let_go(
    seven_channels, monkeypatch
):
    seen, held, callers = [], [], set()

    class Watchful(Constant):
        def __call__(self, channel):
            callers.add(threading.current_thread())
            seen.append(weakref.ref(channel.samples))
            held.append(sum(samples() is not None for samples in seen))
            return super().__call__(channel)

    use_threads(monkeypatch, 2)
    nap_jax.stage(
        seven_channels, predictors=["yasa", Watchful("mine", FUSSY.belief)], method="vote"
    )
    assert callers == {threading.current_thread()}
    assert len(seen) == 6
    assert max(held) == 3  # The two under way, and the one for the spectrogram.


@pytest.mark.parametrize(("asked", "count"), [("1", 1), ("3", 3), ("64", 4), ("", 4), ("0", 1)])
def test_threads_are_limited_by_the_cores_and_by_the_user(monkeypatch, asked, count):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0, 1, 2, 3}, raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", asked)
    assert threads.thread_count() == count


def test_a_fork_can_stage_after_its_parent_has():
    script = (
        "import multiprocessing, nap_jax.workflows.threads as t;"
        "work = lambda: t.in_threads(abs, range(9));"
        "work();"
        "child = multiprocessing.get_context('fork').Process(target=work, daemon=True);"
        "child.start(); child.join(60); assert child.exitcode == 0"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
