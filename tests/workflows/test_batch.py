import errno
import json
import multiprocessing
import os
import subprocess
import sys
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from queue import SimpleQueue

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


def test_a_rerun_reads_only_the_recordings_that_were_touched(tmp_path, monkeypatch):
    night, out = write_night(tmp_path / "night.edf"), tmp_path / "out"
    stage([night], out)
    with monkeypatch.context() as patch:
        patch.delattr("hashlib.file_digest")
        assert stage([night], out) == {"night": "skipped"}

    before = night.stat()
    night.write_bytes(night.read_bytes()[:-2] + b"ab")
    os.utime(night, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert stage([night], out) == {"night": "staged"}
    night.touch()
    assert stage([night], out) == {"night": "skipped"}


def test_workers_refuse_a_bad_model_once_and_their_parent_loads_no_jax(tmp_path):
    script = (
        "import sys; from nap_jax.cli import app\n"
        "try: app('stage a.edf b.edf c.edf -o out --jobs 2 --model lost.safetensors'.split())\n"
        "finally: print(*sys.modules)"
    )
    ended = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    (message,) = ended.stderr.splitlines()
    assert (ended.returncode, message.startswith("Error: lost.safetensors")) == (1, True)
    assert {"jax", "nap_jax.workflows.batch"} & {*ended.stdout.split()} == {batch.__name__}
    assert not any(tmp_path.iterdir())


def label(inputs, out, **options):
    """Recording's stem -> (status, its streams' subject, their stages, why it has no expert)."""
    quick = {"predictors": "bandnet", "method": "vote", "report": False, "streams": True}
    found = {}
    for outcome in batch.stage_batch(inputs, out, **quick, **options):
        streams = nap_jax.read_streams(outcome.task.files.streams)
        stages = None if streams.stages is None else streams.stages.tolist()
        found[outcome.task.path.stem] = outcome.status, streams.subject, stages, outcome.no_expert
    return found


def test_a_cohorts_folder_labels_the_streams_and_survives_bad_hypnograms(tmp_path):
    cohort, out = tmp_path / "sleep-cassette", tmp_path / "out"
    for name, stages in [("4001", [0] * 62 + [2] * 2), ("4002", [3] * 4), ("4011", [2] * 4)]:
        night = nap_jax.simulate_night(stages=stages)
        nap_jax.write_simulated_edf(night.recording, cohort / f"SC{name}E0-PSG.edf")
        nap_jax.write_hypnogram(night.hypnogram, cohort / f"SC{name}EC-Hypnogram.edf")
    another_day = replace(night.hypnogram, start=night.hypnogram.start + timedelta(days=1))
    nap_jax.write_hypnogram(another_day, cohort / "SC4011EC-Hypnogram.edf")
    write_night(cohort / "SC4021E0-PSG.edf")
    write_night(cohort / "SC4031E0-PSG.edf")
    (cohort / "SC4031EC-Hypnogram.edf").write_text("cut short")

    for status in ("staged", "skipped"):
        first, second, unfit, missing, broken = label(cohort, out).values()
        assert first == (status, "SC400", [-1] * 2 + [0] * 60 + [2] * 2, None)
        assert second == (status, "SC400", [3] * 4, None)
        assert (unfit[:3], "does not fit" in unfit[3]) == ((status, "SC401", None), True)
        assert (missing[::2], "SC4021??-Hypnogram.edf" in missing[3]) == ((status, None), True)
        assert (broken[::2], "SC4031EC-Hypnogram.edf" in broken[3]) == ((status, None), True)

    nap_jax.write_hypnogram(night.hypnogram, cohort / "SC4011EC-Hypnogram.edf")
    assert label(cohort, out)["SC4011E0-PSG"] == ("staged", "SC401", [2] * 4, None)


def test_a_manifest_names_subjects_and_a_named_expert_comes_first(tmp_path):
    night, manifest = write_night(tmp_path / "a.edf"), tmp_path / "cohort.csv"
    (tmp_path / "a.txt").write_text("3\n" * 4)
    (tmp_path / "second.txt").write_text("N1\n" * 4)
    manifest.write_text("recording,hypnogram,subject\na.edf,a.txt,p7\n")
    out = tmp_path / "out"
    assert label([night, manifest], out, codes="aasm") == {"a": ("staged", "p7", [3] * 4, None)}
    assert label(manifest, out, expert=tmp_path / "second.txt")["a"][1:3] == ("p7", [1] * 4)
    manifest.write_text("recording,hypnogram,subject\na.edf,a.txt,p8\n")
    assert label(manifest, out, expert=tmp_path / "second.txt")["a"][:2] == ("staged", "p8")


def test_a_table_that_is_no_manifest_stops_no_other_file(tmp_path):
    (tmp_path / "ages.csv").write_text("name,age\na,50\n")
    inputs = [tmp_path / "ages.csv", write_night(tmp_path / "a.edf")]
    assert stage(inputs, tmp_path / "out") == {"ages": "failed", "a": "staged"}


def test_the_next_recording_is_fetched_meanwhile_unless_it_is_finished(tmp_path, monkeypatch):
    nights = [write_night(tmp_path / f"{name}.edf") for name in "abc"]
    stage(nights[1:2], tmp_path / "out")
    fetched = SimpleQueue()
    monkeypatch.setattr("nap_jax.io.read_ahead._read_through", fetched.put)
    outcomes = batch.run(batch.plan(nights, tmp_path / "out"), QUICK)
    next(outcomes)
    assert fetched.get(timeout=60) == nights[2]
