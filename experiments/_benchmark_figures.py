"""The benchmark's targets and its table."""

import math
import operator
import os
import platform
import re
from dataclasses import replace
from importlib.metadata import distributions
from pathlib import Path
from typing import NamedTuple

from _benchmark_cases import GSSC, HUNDRED, OURS, OURS_WITH_EOG, REPORTED, TEN, YASA

TOLERANCE = 1e-3
"""Of a probability, between an accelerator and the CPU."""
LIBRARIES = ("nap-jax", "jax", "yasa", "gssc", "torch")
RELATIONS = {">=": operator.ge, "<=": operator.le, "<": operator.lt}


class Figure(NamedTuple):
    name: str
    title: str
    value: float
    basis: str
    target: tuple[str, float] | None = None

    @property
    def met(self):
        return self.target and RELATIONS[self.target[0]](self.value, self.target[1])

    def row(self):
        verdict = self.target and "{} {:g}: {}".format(
            *self.target, "met" if self.met else "MISSED"
        )
        return [self.title, f"{self.value:.3g}", verdict or "", self.basis]


def figures(measured, sized):
    """Those that the measured cases allow. `sized` gives a case as it was run."""
    found = []
    ours, yasa, reported = (measured.get(case) for case in (OURS, YASA, REPORTED))
    if ours and yasa:
        found += [
            _faster("whole_process", "One night, whole process", ours.warm, yasa.warm, 3),
            _faster("very_first_run", "The very first run, empty caches", ours.cold, yasa.warm, 1),
            _faster("further_night", "Each further night", ours.further, yasa.further, 5),
            Figure(
                "peak_memory",
                "Peak memory of one night, as a share of YASA's",
                ours.warm.peak_mb / yasa.warm.peak_mb,
                f"{ours.warm.peak_mb:.0f} MB against {yasa.warm.peak_mb:.0f}",
                ("<=", 0.5),
            ),
        ]
    if ours and yasa and reported:
        added = reported.warm.wall - ours.warm.wall
        title = "What the report adds, as a share of YASA's whole process"
        found.append(Figure("report", title, added / yasa.warm.wall, f"{added:.2f} s", ("<", 0.25)))
    if OURS_WITH_EOG in measured and GSSC in measured:
        sides = measured[OURS_WITH_EOG].further, measured[GSSC].further
        found.append(_faster("gssc", "Each further night with two EOG", *sides, 15, "GSSC"))
    if TEN in measured and HUNDRED in measured:
        counts = sized(TEN).nights.count, sized(HUNDRED).nights.count
        found += _of_batches(measured[TEN].warm, measured[HUNDRED].warm, *counts)
    for case, own in measured.items():
        if not case.on_cpu and (on_cpu := measured.get(replace(case, on_cpu=True))):
            found += _of_devices(case.feature, own, on_cpu)
    return found


def _faster(name, title, ours, theirs, least, peer="YASA"):
    basis = f"{ours.wall:.2f} s against {theirs.wall:.1f}; {theirs.cpu / ours.cpu:.1f}x in CPU time"
    title = f"{title}: times as fast as {peer}"
    return Figure(name, title, theirs.wall / ours.wall, basis, (">=", least))


def _of_batches(small, large, few, many):
    return [
        Figure(
            "batch_memory",
            f"Peak memory of {many} nights, over that of {few}",
            large.peak_mb / small.peak_mb,
            f"{large.peak_mb:.0f} MB against {small.peak_mb:.0f}",
            ("<=", 1.1),
        ),
        Figure(
            "batch_night",
            "Seconds for each further night of a folder, files written",
            (large.wall - small.wall) / (many - few),
            f"{many} nights in {large.wall:.1f} s, {few} in {small.wall:.1f}",
        ),
    ]


def _of_devices(name, device, cpu):
    rows = zip(device.output, cpu.output, strict=True)
    gaps = [abs(a - b) for row in rows for a, b in zip(*row, strict=True)]
    return [
        Figure(
            f"{name}_nights_per_second",
            f"Nights a second of {name}, on the {device.backend.upper()}",
            1 / device.further.wall,
            f"{1 / cpu.further.wall:.3g} on the CPU",
        ),
        Figure(
            f"{name}_difference",
            "Its largest difference from the CPU in a probability",
            math.nan if any(map(math.isnan, gaps)) else max(gaps),
            f"over {len(cpu.output)} epochs",
            ("<=", TOLERANCE),
        ),
    ]


def targets_table(found):
    return _markdown(["Figure", "Measured", "Target", "From"], [figure.row() for figure in found])


def cases_table(measured, sized):
    def seconds(cost):
        return f"{cost.wall:.{max(0, 2 - math.floor(math.log10(cost.wall)))}f}" if cost else ""

    def peak(cost):
        return f"{cost.peak_mb:.0f}" if cost else ""

    header = ["Feature", "Input", "Command, cold", "Command, warm", "Peak MB"]
    rows = [
        [
            *(case.title, str(sized(case).nights)),
            *(seconds(own.cold), seconds(own.warm), peak(own.warm)),
            *(seconds(own.first), seconds(own.further), peak(own.further)),
        ]
        for case, own in measured.items()
    ]
    return _markdown([*header, "Python, first", "Python, further", "Peak MB"], rows)


def hardware():
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 1e9
    versions = {own.name: own.version for own in distributions()}
    libraries = (f"{name} {versions[name]}" for name in LIBRARIES if name in versions)
    return (
        f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else platform.machine()}, "
        f"{memory:.0f} GB of memory; Python {platform.python_version()}, {', '.join(libraries)}"
    )


def _markdown(header, rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))
