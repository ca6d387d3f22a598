import errno
import json
import multiprocessing
import os
from dataclasses import replace
from pathlib import Path

import nap_jax
from nap_jax.io.model_file import SHIPPED, ModelFile
from nap_jax.workflows import batch

QUICK = batch.Options(predictors="bandnet", method="vote", report=False)


def write_night(path, n_epochs=4, seed=0):
    night = nap_jax.simulate_night(stages=[2] * n_epochs, seed=seed)
    return nap_jax.write_simulated_edf(night.recording, path)


def stage(inputs, out, options=QUICK, jobs=1):
    """Result name -> status."""
    outcomes = batch.run(batch.plan(inputs, out), options, jobs)
    return {outcome.task.files.name: outcome.status for outcome in outcomes}


def n_epochs(out, name):
    return len(nap_jax.read_hypnogram(out / f"{name}.hypnogram.csv"))


def test_a_folder_gives_its_recordings_each_once(tmp_path):
    nights = [write_night(tmp_path / name) for name in ("a.EDF", "deep/er/b.rec")]
    write_night(tmp_path / "._a.edf")
    nap_jax.write_hypnogram(nap_jax.simulate_night(0.1).hypnogram, tmp_path / "a-Hypnogram.edf")
    (tmp_path / "notes.txt").touch()
    assert [task.path for task in batch.plan([tmp_path, nights[0]], tmp_path / "out")] == nights


def test_a_folder_without_recordings_fails(tmp_path):
    (outcome,) = batch.run(batch.plan([tmp_path], tmp_path / "out"), QUICK)
    assert "holds no .edf" in outcome.error


def test_namesakes_in_one_batch_keep_their_own_results(tmp_path):
    for n, name in enumerate(["s1/psg.edf", "s2/PSG.edf", "a/x/psg.edf", "b/x/psg.edf"], start=2):
        write_night(tmp_path / "in" / name, n)
    names = list(stage([tmp_path / "in"], tmp_path))
    assert names[2:] == ["s1_psg", "s2_PSG"]
    assert [n_epochs(tmp_path, name) for name in names] == [4, 5, 2, 3]
    assert stage([tmp_path / "in"], tmp_path) == dict.fromkeys(names, "skipped")


def test_a_namesake_in_a_later_run_does_not_overwrite(tmp_path):
    first, second = write_night(tmp_path / "s1/psg.edf", 2), write_night(tmp_path / "s2/psg.edf", 3)
    assert stage([first], tmp_path) == {"psg": "staged"}
    assert stage([second], tmp_path) == {"s2_psg": "staged"}
    assert stage([second, first], tmp_path) == {"s2_psg": "skipped", "psg": "skipped"}
    assert n_epochs(tmp_path, "psg") == 2


def test_a_sidecar_beside_the_recording_is_not_overwritten(tmp_path):
    night = write_night(tmp_path / "bids/sub-1_eeg.edf")
    night.with_suffix(".json").write_text('{"TaskName": "sleep"}')
    assert stage([night], night.parent) == {"bids_sub-1_eeg": "staged"}
    assert json.loads(night.with_suffix(".json").read_text()) == {"TaskName": "sleep"}


def test_a_rerun_skips_unless_something_changed(tmp_path):
    night, out = write_night(tmp_path / "night.edf"), tmp_path / "out"

    def twice(options=QUICK):
        return [stage([night], out, options)["night"] for _ in range(2)]

    assert twice() == ["staged", "skipped"]
    night = night.rename(tmp_path / "night.rec")
    assert twice() == ["skipped", "skipped"]
    night = write_night(tmp_path / "night.edf", seed=1)
    assert twice() == ["staged", "skipped"]
    (out / "night.hypnogram.csv").unlink()
    assert twice() == ["staged", "skipped"]
    (out / "night.json").write_text('{"format": "nap')
    assert twice() == ["staged", "skipped"]
    for change in ({"exports": ("bids",)}, {"eeg": ("C4-M1",)}, {"method": "nap"}):
        assert twice(replace(QUICK, **change)) == ["staged", "skipped"]

    shipped = ModelFile.load(SHIPPED / "nap.safetensors", "nap")
    halved = {name: array / 2 for name, array in shipped.arrays.items()}
    replace(shipped, arrays=halved).save(tmp_path / "mine.safetensors")
    own = replace(QUICK, method="nap", model=tmp_path / "mine.safetensors")
    assert twice(own) == ["staged", "skipped"]


def test_an_earlier_export_never_contradicts_the_csv(tmp_path):
    night, out = write_night(tmp_path / "night.edf"), tmp_path / "out"
    stage([night], out, replace(QUICK, exports=("eannot",)))
    stage([write_night(night, 6)], out)
    assert len(nap_jax.read_hypnogram(out / "night.hypnogram.eannot")) == 6


def test_a_full_disk_leaves_no_result_that_looks_whole(tmp_path, monkeypatch):
    night, out = write_night(tmp_path / "night.edf"), tmp_path / "out"
    stage([night], out)
    write_night(night, 6)
    write = Path.write_text

    def write_until_full(path, text, **options):
        write(path, text[:50] if text.startswith("{") else text, **options)
        if text.startswith("{"):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "write_text", write_until_full)
        assert stage([night], out) == {"night": "failed"}
    assert [path.name for path in out.iterdir()] == ["night.hypnogram.csv"]
    assert n_epochs(out, "night") == 6
    assert stage([night], out) == {"night": "staged"}


def test_an_unforeseen_fault_stops_no_other_file(tmp_path, monkeypatch):
    nights = [write_night(tmp_path / name) for name in ("a.edf", "b.edf")]
    call = nap_jax.Stager.__call__
    monkeypatch.setattr(
        nap_jax.Stager,
        "__call__",
        lambda self, path, **options: 1 / 0 if path.stem == "a" else call(self, path, **options),
    )
    assert stage(nights, tmp_path / "out") == {"a": "failed", "b": "staged"}


def test_workers_give_the_same_results_even_if_one_is_killed(tmp_path):
    nights = [write_night(tmp_path / f"{seed}.edf", seed=seed) for seed in range(6)]
    stage(nights, tmp_path / "alone")
    others = set(multiprocessing.active_children())
    outcomes = batch.run(batch.plan(nights, tmp_path / "workers"), QUICK, jobs=2)
    first = next(outcomes)
    (set(multiprocessing.active_children()) - others).pop().kill()
    assert [outcome.error for outcome in (first, *outcomes)] == [None] * 6
    for alone in (tmp_path / "alone").iterdir():
        assert (tmp_path / "workers" / alone.name).read_text() == alone.read_text()
