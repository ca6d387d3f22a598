"""The items are Python expressions: a worker can import `eval`, but not this module."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from nap_jax import InputError
from nap_jax.workflows.workers import Workers

OS = "__import__('os')"
DIE = f"{OS}._exit(1)"
TWO = Workers(jobs=2)


def test_one_job_is_this_process_and_several_are_others(tmp_path):
    items = [f"({n}, {OS}.getpid())" for n in range(5)]
    assert Workers().map(eval, items, tmp_path) == [(n, os.getpid()) for n in range(5)]
    numbers, processes = zip(*TWO.map(eval, items, tmp_path), strict=True)
    assert numbers == tuple(range(5))
    assert len(set(processes) - {os.getpid()}) == 2


@pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="only Linux pins processes")
def test_workers_divide_the_cores_and_share_a_gpu(tmp_path, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "999")
    monkeypatch.delenv("XLA_PYTHON_CLIENT_PREALLOCATE", raising=False)
    cores = os.sched_getaffinity(0)
    item = f"{OS}.sched_getaffinity(0), dict({OS}.environ)"
    (first, variables), (second, _) = TWO.map(eval, [item] * 2, tmp_path)
    assert first | second == cores == os.sched_getaffinity(0)
    assert len(cores) == 1 or not first & second
    assert variables["OMP_NUM_THREADS"] == str(len(first))
    assert variables["XLA_PYTHON_CLIENT_PREALLOCATE"] == "false"


def test_only_an_item_that_kills_twice_is_given_up(tmp_path):
    mark = repr(str(tmp_path / "mark"))
    dies_once = f"'second try' if {OS}.path.exists({mark}) else open({mark}, 'w') and {DIE}"
    results = TWO.as_completed(eval, [DIE, dies_once, "2", "3"], tmp_path, if_killed=len)
    assert dict(results) == {0: len(DIE), 1: "second try", 2: 2, 3: 3}
    with pytest.raises(InputError, match="killed twice"):
        TWO.map(eval, [DIE, "1"], tmp_path)


def test_an_exception_ends_the_work_under_way(tmp_path):
    with pytest.raises(ZeroDivisionError):
        TWO.map(eval, ["__import__('threading').Event().wait()", "1 / 0"], tmp_path)


def run_script(folder, *lines):
    """Returns once the script's output is closed, which its workers hold open too."""
    script = Path(folder, "script.py")
    script.write_text("\n".join(["from nap_jax.workflows.workers import Workers", *lines]))
    return subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=120)


def test_workers_end_with_a_killed_parent(tmp_path):
    work = "for _ in Workers(2).as_completed(time.sleep, [0, 999, 999], '.'): os._exit(7)"
    ended = run_script(tmp_path, "import os, time", "if __name__ == '__main__':", f"    {work}")
    assert ended.returncode == 7


def test_a_script_without_a_main_guard_is_told_so(tmp_path):
    ended = run_script(tmp_path, "Workers(2).map(abs, range(1000), '.')")
    assert "InputError: A worker process ended as it started" in ended.stderr


def test_it_imports_nothing_heavy(tmp_path):
    imports = "import sys, nap_jax.workflows.cluster, nap_jax.workflows.processes"
    loaded = run_script(tmp_path, imports, "print(*sys.modules)").stdout.split()
    assert "nap_jax.workflows.workers" in loaded
    assert not {"numpy", "jax", "edfio", "xgboost", "distributed"} & set(loaded)


@pytest.mark.parametrize("arguments", [(0,), (2, "tcp://127.0.0.1:1"), (1, "")])
def test_a_wrong_choice_of_workers_is_refused(arguments):
    with pytest.raises(InputError):
        Workers(*arguments)
