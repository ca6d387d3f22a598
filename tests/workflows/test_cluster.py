"""Work on a Dask cluster of two workers, all on the loopback interface."""

import logging
import os
import socket
import sys
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

import nap_jax
from nap_jax import FeatureTable, InputError, ShaeRecipe
from nap_jax.shae.trees import Effort
from nap_jax.workflows import batch
from nap_jax.workflows.shae_folds import cross_validate
from nap_jax.workflows.workers import Workers

distributed = pytest.importorskip("distributed")
dask = pytest.importorskip("dask")


def loopback_cluster(n_workers):
    # With TCP and a host named, Dask does not look for the address that leads to the internet.
    return distributed.LocalCluster(
        host="127.0.0.1",
        protocol="tcp",
        n_workers=n_workers,
        threads_per_worker=2,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},  # Its status pages need a port.
        silence_logs=logging.CRITICAL,
    )


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Its workers have a working directory of their own, and are replaced when they die."""
    quiet = {"distributed.worker.profile.enabled": False, "distributed.admin.tick.interval": "1s"}
    # Dask sets variables for its workers in this process.
    with pytest.MonkeyPatch.context() as patch, dask.config.set(quiet):
        for name in dask.config.get("distributed.nanny.pre-spawn-environ"):
            patch.setenv(name, "1")
        with chdir(tmp_path_factory.mktemp("elsewhere")):
            started = loopback_cluster(2)
        with started:
            yield Workers(scheduler=started.scheduler_address)


def test_a_night_that_kills_every_worker_kills_two_and_stops_no_other(cluster, tmp_path):
    def work(item):
        if item == "poison":
            (tmp_path / f"death of {os.getpid()}").touch()
            os._exit(1)
        return item.upper()

    results = cluster.as_completed(work, ["a", "poison", "b", "c"], tmp_path, if_killed=len)
    assert dict(results) == {0: "A", 1: 6, 2: "B", 3: "C"}
    assert [path.name.startswith("death") for path in tmp_path.iterdir()] == [True, True]


def test_a_workers_threads_take_turns_in_the_callers_directory(cluster, tmp_path):
    def work(_):
        mark = Path(f"busy {os.getpid()}")
        mark.touch(exist_ok=False)
        time.sleep(0.05)
        mark.unlink()
        return Path.cwd()

    with chdir(tmp_path):
        assert cluster.map(work, range(8), Path("out")) == [tmp_path] * 8


def test_an_unfit_worker_ends_the_work_in_one_sentence(cluster, tmp_path, monkeypatch):
    (tmp_path / "only_here.py").write_text("def work(item): pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match=r"a worker lacks a module .*only_here"):
        cluster.map(__import__("only_here").work, [1], tmp_path)
    monkeypatch.setattr(nap_jax, "__version__", "99")
    with pytest.raises(InputError, match="install 99 there too"):
        cluster.map(abs, [1], tmp_path)


@pytest.mark.skipif(sys.platform != "linux", reason="it needs /proc")
def test_a_folder_that_the_workers_do_not_share_is_refused(cluster, tmp_path):
    with chdir(tmp_path), pytest.raises(InputError, match="does not share /proc/self/cwd/out"):
        cluster.map(abs, [1], Path("/proc/self/cwd/out"))  # Another folder for each process.


def test_a_batch_equals_the_local_one_though_a_worker_is_killed(cluster, tmp_path):
    def contents(folder):
        return {path.name: path.read_bytes() for path in Path(folder).rglob("*.*")}

    class FatalOnce:
        """A predictor that kills the first process to give it the third night."""

        name, modalities, min_rate, provenance = "fatal", ("eeg",), 0, {}

        def __call__(self, channel):
            if len(channel.usable) == 6 and not Path("killed").exists():
                Path("killed").touch()
                os.kill(os.getpid(), 9)
            return np.full((len(channel.usable), 5), 0.2)

    options = {"predictors": ["bandnet", FatalOnce()], "method": "vote", "report": False}
    with chdir(tmp_path):
        for n in range(5):
            night = nap_jax.simulate_night(stages=[2] * (4 + n), seed=n)
            nap_jax.write_simulated_edf(night.recording, f"nights/{n}.edf")
        Path("nights/bad.edf").write_text("not a recording")
        remote = batch.stage_batch("nights", "remote", scheduler=cluster.scheduler, **options)
        assert Path("killed").exists()
        local = batch.stage_batch("nights", "local", **options)

        # A night whose outcome died with the worker is found finished by the next.
        assert [outcome.status == "failed" for outcome in remote] == [False] * 5 + [True]
        assert remote[-1].error == local[-1].error
        assert remote[-1].error.startswith(str(Path("nights/bad.edf")))
        assert len(contents("local")) == 10
        assert contents("remote") == contents("local")


def test_folds_equal_the_local_ones(cluster, tmp_path):
    def night(seed):
        rng = np.random.default_rng(seed)
        stages = rng.integers(5, size=100)
        values = (rng.normal(size=(100, 5)) + 2 * np.eye(5)[stages]).astype(np.float32)
        return FeatureTable(f"night {seed}", tuple("abcde"), values, stages, f"subject {seed}")

    effort = Effort(epochs_per_stage=50, rounds=2, step=0.5)
    recipe = ShaeRecipe(context=False, sizes=1, generations=2, trial=effort, final=effort)
    folds = [[night(0), night(1)], [night(2), night(3)]]
    local = cross_validate(folds, recipe, tmp_path / "local")
    remote = cross_validate(folds, recipe, tmp_path / "remote", cluster)
    assert [m.provenance for m in remote.models] == [m.provenance for m in local.models]
    for method, scores in local.scores.items():
        assert remote.scores[method].as_json() == scores.as_json()


def test_it_waits_for_workers_and_ends_with_the_scheduler(tmp_path, monkeypatch):
    said = []

    def stop_the_scheduler(message):
        said.append(message)
        empty.close()

    monkeypatch.setattr("nap_jax.workflows.cluster._PATIENCE_SECONDS", 0.01)
    monkeypatch.setattr("nap_jax.workflows.cluster._log.warning", stop_the_scheduler)
    with loopback_cluster(0) as empty, pytest.raises(InputError, match="the cluster stopped"):
        Workers(scheduler=empty.scheduler_address).map(abs, [1], tmp_path)
    assert said == ["The cluster has no workers. Waiting for one to join; Ctrl-C stops."]
    assert not any(tmp_path.iterdir())


@pytest.mark.parametrize("listening", [False, True])
def test_a_scheduler_that_does_not_answer_is_refused(tmp_path, listening):
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        deaf.bind(("127.0.0.1", 0))
        if listening:
            deaf.listen()
        workers = Workers(scheduler=f"tcp://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(InputError, match="no Dask scheduler answers"):
            workers.map(abs, [1], tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_without_dask_it_says_what_to_install(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"pip install '\.\[dask\]'"):
        Workers(scheduler="tcp://127.0.0.1:1").map(abs, [1], tmp_path)
