import os
import shutil
import subprocess
import sys
from dataclasses import replace

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.predictors.deep.training import DeepLearner
from nap_jax.predictors.deep.usleep import USleep
from nap_jax.predictors.learners import learner_for
from nap_jax.training import loop
from nap_jax.workflows.predictor_cache import ScoredSignals
from nap_jax.workflows.predictor_training import fit_predictor, night_cache, train_predictor

STAGES = np.repeat(np.arange(5), 4)
# Batch norm, and three groups, which two devices do not divide.
TINY = DeepLearner(
    USleep(window=3, widths=(3, 4), pool=4),
    {"rate": 8, "clip": 20, "modalities": ("eeg",)},
    loop.Schedule(steps=30, learning_rate=0.03, check_every=10),
    batch=12,
    group=4,
)


def in_memory(seed, **channels):
    night = nap_jax.simulate_night(stages=STAGES, seed=seed, **channels)
    return ScoredSignals(night.recording, STAGES, f"s{seed}")


def on_disk(folder, seed, name=None):
    stem, night = folder / (name or str(seed)), nap_jax.simulate_night(stages=STAGES, seed=seed)
    nap_jax.write_hypnogram(night.hypnogram, stem.with_suffix(".csv"))
    recording = nap_jax.write_simulated_edf(night.recording, stem.with_suffix(".edf"))
    return ScoredRecording(recording, stem.with_suffix(".csv"), stem.name)


def test_the_cache_holds_what_staging_computes_and_notices_every_change(tmp_path):
    night, learner = on_disk(tmp_path, 0), learner_for("usleep", "small", ["eeg"])

    def cached(learner=learner, **named):
        return night_cache(learner, tmp_path / "cache", named).fill([night])[0][0]

    first = cached()
    written = first.path.stat().st_mtime_ns
    channel = nap_jax.load_recording(night.recording).channels[0]
    np.testing.assert_array_equal(first.inputs(0), learner.prepare(channel, learner.preprocessing))
    assert cached(learner_for("deepresnet", "small", ["eeg"]), eeg=None).path == first.path
    assert first.path.stat().st_mtime_ns == written

    first.path.write_bytes(first.path.read_bytes()[:-9])
    with pytest.raises(InputError, match="gone or damaged"):
        first.inputs(0)
    assert cached().inputs(0).shape == (20, 1920)

    assert cached(learner_for("usleep", "paper", ["eeg"])).inputs(0).shape == (20, 3840)
    assert cached(eeg=["E1-M2"]).account["channels"] == ["E1-M2"]
    night.hypnogram.write_text("stage\n" + "N2\n" * 20)
    assert (cached().stages == 2).all()
    before = night.recording.stat()
    shutil.copy(on_disk(tmp_path, 1).recording, night.recording)
    os.utime(night.recording, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert cached().checksum != first.checksum


def test_bad_nights_are_named_but_a_copy_or_a_full_disk_ends_the_run(tmp_path):
    good, broken, copy = on_disk(tmp_path, 0), on_disk(tmp_path, 1), on_disk(tmp_path, 0, "copy")
    broken.recording.write_text("no EDF")
    unscored = replace(in_memory(2), stages=np.full(20, -1))
    cache = night_cache(TINY, tmp_path / "cache", {})
    nights, skipped = cache.fill([good, broken, unscored, in_memory(3, eeg=[])])
    assert [night.subject for night in nights] == ["0"]
    for reason, cause in zip(skipped, ["1.edf", "none of its scored", "no channel"], strict=True):
        assert cause in reason
    with pytest.raises(InputError, match=r"copy\.edf: it has the same signals as .*0\.edf"):
        cache.fill([good, copy])
    with pytest.raises(InputError, match="cannot be written"):
        replace(cache, folder=good.recording / "cache").fill([good])


def fit_tiny(cache, folder=None):
    nights, _ = night_cache(TINY, cache, {}).fill([in_memory(seed) for seed in range(3)])
    return fit_predictor(TINY, nights[:2], nights[2:], folder)


@pytest.fixture(scope="module")
def unbroken(tmp_path_factory):
    model, history = fit_tiny(tmp_path_factory.mktemp("cache"))
    # Otherwise the untrained model would be kept, and any two runs would agree.
    assert max(check["validation"] for check in history) > history[0]["validation"]
    return model.file(), history


def test_a_resumed_run_equals_an_unbroken_one(unbroken, tmp_path, monkeypatch):
    take_step, taken = loop.take_step, []

    def until_killed(task, schedule, live, step):
        taken.append(step)
        if len(taken) == 15:
            raise KeyboardInterrupt
        return take_step(task, schedule, live, step)

    monkeypatch.setattr(loop, "take_step", until_killed)
    with pytest.raises(KeyboardInterrupt):
        fit_tiny(tmp_path / "cache", tmp_path)
    model, history = fit_tiny(tmp_path / "cache", tmp_path)
    assert taken[15:] == list(range(10, 30))
    assert (model.file().checksum, history) == (unbroken[0].checksum, unbroken[1])


def test_another_number_of_devices_gives_the_same_model(unbroken, tmp_path):
    script = f"""
import pathlib, runpy
runpy.run_path({__file__!r})["fit_tiny"](pathlib.Path("cache"))[0].file().save("model")
"""
    devices = {"JAX_NUM_CPU_DEVICES": "2" if jax.device_count() == 1 else "1"}
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | devices, check=True
    )
    for name, array in load_file(tmp_path / "model").items():
        np.testing.assert_allclose(array, unbroken[0].arrays[name], atol=2e-3, err_msg=name)


def test_bandnet_learns_a_modality_that_no_reader_knows_from_leads_that_fail(tmp_path):
    def ear(seed):
        night = in_memory(seed, eeg=["C4", "C3"], eog=[])
        channels = tuple(
            replace(channel, modality="ear", usable=np.arange(20) % 7 != index)
            for index, channel in enumerate(night.recording.channels)
        )
        return replace(night, recording=replace(night.recording, channels=channels))

    cohort = list(map(ear, range(5)))
    result = train_predictor("bandnet", cohort, tmp_path, modalities="ear", steps=30, batch=2)
    assert result.scores["voted"].mean() > 0.8
    staged = nap_jax.stage(ear(9).recording, predictors=[result.path], method="vote")
    assert np.mean(staged.hypnogram.stages == STAGES) > 0.8


@pytest.mark.parametrize(
    ("count", "options", "cause"),
    [
        (2, {}, "3 subjects or more"),
        (3, {"preset": "huge"}, "no 'huge' preset"),
        (3, {"batch": 12}, "multiple of 8"),
        (3, {"modalities": "ecg"}, "pass any other as"),
        (3, {"eog": ["E1-M2"]}, "No EOG is read"),
        (3, {"modalities": "emg"}, "3 of 3 nights cannot be used.*no EMG"),
        (3, {"modalities": ["eeg", "emg"]}, "No training night has a usable EMG"),
    ],
)
def test_what_cannot_be_trained_is_refused(tmp_path, count, options, cause):
    cohort = [on_disk(tmp_path, seed) for seed in range(count)]
    with pytest.raises(InputError, match=cause):
        train_predictor("usleep", cohort, tmp_path / "run", **options)


@pytest.mark.parametrize("stages", [STAGES[1:], STAGES + 1, STAGES + 0.5])
def test_stages_that_do_not_fit_their_signals_are_refused(stages):
    with pytest.raises(InputError, match="a stage from -1 to 4 for each of its 20 epochs"):
        replace(in_memory(0), stages=stages)
