"""Measuring a case, in processes of its own."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

CALLS = Path(__file__).with_name("_benchmark_calls.py")
CPU_ONLY = {"JAX_PLATFORMS": "cpu", "CUDA_VISIBLE_DEVICES": ""}
# These would hold one side to a single core, or keep a cache full that should be empty.
UNSET = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "JAX_COMPILATION_CACHE_DIR")


class Cost(NamedTuple):
    wall: float
    cpu: float
    peak_mb: float
    """Of the largest process, where there are several."""

    def __str__(self):
        return f"{self.wall:.2f} s, {self.cpu:.2f} CPU s, {self.peak_mb:.0f} MB"


@dataclass
class Measured:
    """What a case does not have stays None."""

    cold: Cost | None = None
    warm: Cost | None = None
    first: Cost | None = None
    """In Python, as is `further`."""
    further: Cost | None = None
    output: list[list[float]] | None = None
    """The last call's probabilities."""
    backend: str | None = None


@dataclass(frozen=True)
class Bench:
    inputs: Path
    scratch: Path
    weights: Path
    """RobustSleepNet's. While its folder is named, nothing is downloaded."""

    def measure(self, case):
        found = Measured()
        if case.cold:
            shutil.rmtree(self.scratch / "cache", ignore_errors=True)
            found.cold = _told("command, cold", self._run(case, self._commands(case)[0])[0])
        if case.command:
            costs = [self._run(case, command)[0] for command in self._commands(case)]
            found.warm = _told("command, warm", _median(costs))
        if case.call:
            calls = self._filled(case.call, case.nights)
            paths = [words[-1] for words in calls] * (2 if len(calls) == 1 else 1)
            whole, printed = self._run(case, _python(calls[0][:-1], paths))
            answer = json.loads(printed.splitlines()[-1])
            first, *further = (Cost(*times, whole.peak_mb) for times in answer["times"])
            found.first = _told("Python, first", first)
            found.further = _told("Python, further", _median(further))
            found.output, found.backend = answer["output"], answer["backend"]
        return found

    def _commands(self, case):
        nap = str(Path(sys.executable).with_name("nap"))
        return [
            [nap, *words[1:]] if words[0] == "nap" else _python(words[:-1], words[-1:])
            for words in self._filled(case.command, case.nights)
        ]

    def _filled(self, text, nights):
        """The words of a text for each night; only once, if it is about their folder."""
        folder = nights.folder(self.inputs)
        places = {
            "nights": folder / "nights",
            "truths": folder / "truth",
            "cohort": folder / "cohort.csv",
            "truth": folder / "truth" / "night000.txt",
            "out": self.scratch / "out",
            "kept": self.scratch,
        }
        files = nights.files(self.inputs)[: None if "{night}" in text else 1]
        return [
            [word.format(night=night, **places) for word in shlex.split(text)] for night in files
        ]

    def _run(self, case, command):
        """What the process cost, from its launch to its exit, and what it printed."""
        shutil.rmtree(self.scratch / "out", ignore_errors=True)  # A finished night is skipped.
        environment = {
            **{name: value for name, value in os.environ.items() if name not in UNSET},
            **(CPU_ONLY if case.on_cpu else {}),
            "NAP_JAX_CACHE": str(self.scratch / "cache"),
            "NAP_JAX_ROBUSTSLEEPNET": str(self.weights),
        }
        with tempfile.TemporaryFile("w+") as printed, tempfile.TemporaryFile("w+") as messages:
            began = time.perf_counter()
            with subprocess.Popen(command, stdout=printed, stderr=messages, env=environment) as own:
                _, status, usage = os.wait4(own.pid, 0)
                wall = time.perf_counter() - began
            printed.seek(0)
            messages.seek(0)
            if status:
                raise ChildProcessError(f"{shlex.join(command)}\n{messages.read()[-2000:]}")
            cost = Cost(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6)
            return cost, printed.read()


def _python(task, paths):
    return [sys.executable, str(CALLS), *task, "--", *paths]


def _median(costs):
    return Cost(*map(median, zip(*costs, strict=True)))


def _told(what, cost):
    print(f"  {what:<16} {cost}", flush=True)
    return cost
