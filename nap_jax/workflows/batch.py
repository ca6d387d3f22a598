"""Staging many files: one bad file stops no other, and what is finished is not done again."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, get_args

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.evaluation.alignment import align
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.io.hypnograms import read_hypnogram
from nap_jax.io.read_ahead import read_ahead
from nap_jax.io.results import Origin, export_suffix, fingerprint, streams_facts
from nap_jax.predictors.registry import Choice
from nap_jax.workflows.batch_plan import Task, plan
from nap_jax.workflows.cohorts import expert_hypnogram
from nap_jax.workflows.index import write_index
from nap_jax.workflows.load import Names
from nap_jax.workflows.scorings import Reading
from nap_jax.workflows.workers import Workers

if TYPE_CHECKING:
    from nap_jax.workflows.stage import Stager

Status = Literal["staged", "skipped", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)

_SINGLE_FILES = (".edf", ".bdf", ".rec", ".h5", ".hdf5")
"""The formats that keep nothing in other files."""


@dataclass(frozen=True)
class Options:
    """How to stage every file of a batch; see `stage` and `StagingResult.save`."""

    predictors: Choice = "default"
    method: str = "nap"
    model: str | os.PathLike[str] | None = None
    eeg: Names = None
    eog: Names = None
    emg: Names = None
    exports: Sequence[str] = ()
    report: bool = True
    streams: bool = False

    def __post_init__(self) -> None:
        for name in self.exports:
            export_suffix(name)

    def stager(self) -> "Stager":
        from nap_jax.workflows.stage import Stager  # The parent of workers needs no JAX.

        return Stager.load(self.predictors, self.method, self.model)


@dataclass(frozen=True)
class Outcome:
    task: Task
    """With the recording's `path`, and the result's `files`."""
    status: Status
    summary: Mapping[str, Any] = field(default_factory=dict, repr=False)
    """The result's JSON."""
    error: str | None = None
    no_expert: str | None = None
    """Why the night went without an expert, where one was to be expected."""


def stage_batch(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    output: str | os.PathLike[str],
    *,
    jobs: int = 1,
    scheduler: str | None = None,
    expert: str | os.PathLike[str] | None = None,
    codes: str | None = None,
    column: str | None = None,
    epoch_seconds: float | None = None,
    **options: Any,
) -> list[Outcome]:
    """Do what `nap stage` does, and return what became of each recording, in order.

    Args:
        inputs: Recordings, folders of them, or cohorts' manifests.
        output: The folder for the results.
        jobs: How many recordings to stage at once, each in a local process.
        scheduler: The address of a Dask scheduler, to stage on its cluster instead.
        expert: A hypnogram, or a folder of them, for the reports and the streams.
        codes: With `column` and `epoch_seconds`, how to read these or a cohort's.
        options: `predictors`, `method`, `model`, `eeg`, `eog` and `emg` as for `stage`; `exports`,
            `report` and `streams` as for `StagingResult.save`.

    Raises:
        InputError: If the models or the workers cannot be used. A bad recording raises nothing:
            its outcome has the `status` "failed", and an `error`.
    """
    chosen = Options(**options)
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else list(inputs)
    tasks = plan(paths, output, expert, Reading(codes, column, epoch_seconds))
    outcomes = in_order(run(tasks, chosen, jobs, scheduler), tasks)
    write_index(Path(output), failures(outcomes), create=chosen.report)
    return outcomes


def run(
    tasks: Sequence[Task], options: Options, jobs: int = 1, scheduler: str | None = None
) -> Iterator[Outcome]:
    """Stage the files on these `Workers`, and yield each outcome as soon as it is known."""
    workers = Workers(jobs, scheduler)
    if not tasks:
        return
    if scheduler:
        # A bad model is refused now, not after hours in a queue; and the downloads are made here,
        # since a cluster's nodes often have no network.
        options.stager()
    folder = tasks[0].files.folder
    # A cluster's workers read on other machines.
    ahead = read_ahead(_unless_staged(task) for task in ([] if scheduler else tasks[jobs:]))
    next(ahead, None)
    for index, outcome in workers.as_completed(_Attempt(options), tasks, folder, _killed):
        next(ahead, None)
        yield replace(outcome, task=tasks[index])  # Not a worker's copy of it.


def in_order(outcomes: Iterable[Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    by_task = {outcome.task: outcome for outcome in outcomes}
    return [by_task[task] for task in tasks]


def failures(outcomes: Iterable[Outcome]) -> dict[str, str]:
    """Recording -> error."""
    return {str(outcome.task.path): outcome.error for outcome in outcomes if outcome.error}


@dataclass(frozen=True)
class _Attempt:
    """What a worker does with each task."""

    options: Options

    @cached_property
    def stager(self) -> "Stager":
        return self.options.stager()

    def __call__(self, task: Task) -> Outcome:
        stager = self.stager  # A bad model is no fault of this file: it ends the batch, once.
        if task.refusal:
            return Outcome(task, "failed", error=task.refusal)
        try:
            return _skip(task, stager, self.options) or _stage(task, stager, self.options)
        except InputError as error:
            return Outcome(task, "failed", error=str(error))
        except Exception as error:  # Even a fault of ours must not cost the other files their turn.
            message = f"{task.path}: staging failed unexpectedly ({error!r})."
            return Outcome(task, "failed", error=message)


def _unless_staged(task: Task) -> Path | None:
    return None if os.path.lexists(task.files.json) else task.path


def _killed(task: Task) -> Outcome:
    error = f"{task.path}: the process staging it was killed, perhaps for lack of memory."
    return Outcome(task, "failed", error=error)


def _stage(task: Task, stager: "Stager", options: Options) -> Outcome:
    stamp = _stamp(task.path)  # Before reading: the file may be changing.
    result = stager(task.path, eeg=options.eeg, eog=options.eog, emg=options.emg)
    expert, no_expert = _expert(task, options, lambda: result.hypnogram)
    replace(result, settings={**result.settings, "source_stamp": stamp}).save(
        task.files.folder,
        task.files.name,
        options.exports,
        report=options.report,
        streams=options.streams,
        expert=expert,
        subject=task.subject,
    )
    return Outcome(task, "staged", task.files.summary() or {}, no_expert=no_expert)


def _expert(
    task: Task, options: Options, staged: Callable[[], Hypnogram]
) -> tuple[Hypnogram | None, str | None]:
    """The task's expert, or why it has none. A cohort's bad hypnogram costs no night its result."""
    if not (options.report or options.streams):
        return None, None
    if not isinstance(night := task.expert, ScoredRecording):
        return night, task.no_expert
    try:
        expert = expert_hypnogram(night, task.reading)
    except InputError as error:
        return None, str(error)
    try:
        align(staged(), expert)
    except InputError as error:
        return None, f"{night.hypnogram}: it does not fit {task.path}: {error}"
    return expert, None


def _skip(task: Task, stager: "Stager", options: Options) -> Outcome | None:
    """If there is an earlier, whole result from the same input, options and models."""
    summary, hypnograms = task.files.summary(), task.files.hypnograms(options.exports)
    exported = set(options.exports) <= set(task.files.exports())
    if not (summary and exported and all(map(Path.is_file, hypnograms))):
        return None
    settings = stager.settings(options.eeg, options.eog, options.emg)
    expected = {"nap_jax_version": nap_jax.__version__, **settings}
    if not json.loads(json.dumps(expected)).items() <= summary.items():
        return None
    expert, no_expert = _expert(task, options, lambda: read_hypnogram(hypnograms[0]))
    if options.report and not _has_report(task, summary, expert):
        return None
    if options.streams and not _has_streams(task, summary, expert):
        return None
    if not _has_same_input(task, summary):
        return None
    return Outcome(task, "skipped", summary, no_expert=no_expert)


def _has_report(task: Task, summary: Mapping[str, Any], expert: Hypnogram | None) -> bool:
    facts = summary.get("report")
    if not facts or facts["expert"] != fingerprint(expert):
        return False
    return task.files.html.is_file() and (task.files.review.is_file() or not facts["stretches"])


def _has_streams(task: Task, summary: Mapping[str, Any], expert: Hypnogram | None) -> bool:
    current = summary.get("streams") == streams_facts(expert, task.subject)
    return current and task.files.streams.is_file()


def _has_same_input(task: Task, summary: Mapping[str, Any]) -> bool:
    if (stamp := _stamp(task.path)) and stamp == summary.get("source_stamp"):
        return True  # Without reading it, which for a large cohort would take hours.
    return summary.get("source", {}).get("sha256") == Origin.of_file(task.path).sha256


def _stamp(path: Path) -> str | None:
    """Differs after any change to the file, even one that keeps its size and its date."""
    if path.suffix.lower() not in _SINGLE_FILES or not path.is_file():
        return None
    stat = path.stat()
    return f"{stat.st_ino}-{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}"
