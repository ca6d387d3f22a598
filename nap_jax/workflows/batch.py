"""Staging many files: one bad file stops no other, and what is finished is not done again."""

import json
import multiprocessing
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.folders import files_under
from nap_jax.io.hypnograms import RESULT_TAG
from nap_jax.io.results import Origin, ResultFiles, assign_files, fingerprint
from nap_jax.workflows.load import RECORDING_SUFFIXES, is_annotations_only
from nap_jax.workflows.pairing import pair_by_name
from nap_jax.workflows.scorings import Reading, read_scorings
from nap_jax.workflows.stage import Stager

Status = Literal["staged", "skipped", "failed"]
STATUSES: tuple[Status, ...] = get_args(Status)


@dataclass(frozen=True)
class Options:
    """How to stage every file of a batch; see `stage`. Plain values, which workers can be sent."""

    predictors: str = "default"
    method: str = "nap"
    model: Path | None = None
    eeg: tuple[str, ...] | None = None
    eog: tuple[str, ...] | None = None
    exports: tuple[str, ...] = ()
    report: bool = True
    streams: bool = False

    def stager(self) -> Stager:
        return Stager.load(self.predictors, self.method, self.model)


@dataclass(frozen=True)
class Task:
    path: Path
    files: ResultFiles
    expert: Hypnogram | None = field(default=None, compare=False)
    """For the report to compare with, and to label the streams."""


@dataclass(frozen=True)
class Outcome:
    task: Task
    status: Status
    summary: Mapping[str, Any] = field(default_factory=dict)
    """The result's JSON."""
    error: str | None = None


def plan(inputs: Sequence[str | os.PathLike[str]], folder: str | os.PathLike[str]) -> list[Task]:
    """A task for each file, and for each recording at any depth in a folder, each once."""
    paths: dict[str, Path] = {}
    for given in map(Path, inputs):
        found = files_under(given, RECORDING_SUFFIXES) if given.is_dir() else []
        # Hypnograms in EDF+ lie beside their recordings. An empty folder is refused in its turn.
        for path in [path for path in found if not is_annotations_only(path)] or [given]:
            paths.setdefault(os.path.realpath(path), path)
    origins = [Origin.of_file(path) for path in paths.values()]
    return list(map(Task, paths.values(), assign_files(origins, Path(folder))))


def with_experts(
    tasks: Sequence[Task], source: Path, reading: Reading
) -> tuple[list[Task], list[str]]:
    """Give one task the scoring in a file, or each task the scoring of its name in a folder.

    Also returns why any task has none.
    """
    if not source.is_dir():
        if len(tasks) > 1:
            raise InputError(f"{source}: several recordings need a folder of experts' hypnograms.")
        return [replace(tasks[0], expert=reading(source))], []
    # Our own results may lie among the scorings, and are no expert's.
    output = tasks[0].files.folder.resolve()
    scorings = read_scorings([source], reading).without(
        lambda path: path.parent.resolve() == output and path.stem.endswith(RESULT_TAG)
    )
    pairing = pair_by_name([task.path for task in tasks], scorings)
    reasons = [*pairing.failed.values(), *pairing.missing.values()]
    if not pairing.truths:
        raise InputError(f"No recording has an expert's hypnogram. {reasons[0]}")
    experts = {night: scorings.hypnograms[file] for night, file in pairing.truths.items()}
    return [replace(task, expert=experts.get(task.path)) for task in tasks], reasons


def run(tasks: Sequence[Task], options: Options, jobs: int = 1) -> Iterator[Outcome]:
    """Stage the files in `jobs` processes, and yield each outcome as soon as it is known."""
    stager = options.stager()  # A bad model file is refused once, before any work.
    if min(jobs, len(tasks)) > 1:
        yield from _in_workers(tasks, options, min(jobs, len(tasks)))
    else:
        yield from (_attempt(task, stager, options) for task in tasks)


def _attempt(task: Task, stager: Stager, options: Options) -> Outcome:
    try:
        if task.path.is_dir():
            raise InputError(f"{task.path}: it holds no {', '.join(RECORDING_SUFFIXES)} recording.")
        if summary := _finished(task, stager, options):
            return Outcome(task, "skipped", summary)
        result = stager(task.path, eeg=options.eeg, eog=options.eog)
        folder, name = task.files.folder, task.files.name
        result.save(
            folder,
            name,
            options.exports,
            report=options.report,
            streams=options.streams,
            expert=task.expert,
        )
        return Outcome(task, "staged", task.files.summary() or {})
    except InputError as error:
        return Outcome(task, "failed", error=str(error))
    except Exception as error:  # Even a fault of ours must not cost the other files their turn.
        return Outcome(
            task, "failed", error=f"{task.path}: staging failed unexpectedly ({error!r})."
        )


def _finished(task: Task, stager: Stager, options: Options) -> dict[str, Any] | None:
    """The JSON of an earlier, whole result from the same input, options and models."""
    summary = task.files.summary()
    exported = set(options.exports) <= set(task.files.exports())
    if not (
        summary and exported and all(map(Path.is_file, task.files.hypnograms(options.exports)))
    ):
        return None
    if options.report and not _has_report(task, summary):
        return None
    if options.streams and not _has_streams(task, summary):
        return None
    expected = {"nap_jax_version": nap_jax.__version__, **stager.settings(options.eeg, options.eog)}
    same_settings = json.loads(json.dumps(expected)).items() <= summary.items()
    same_input = summary.get("source", {}).get("sha256") == Origin.of_file(task.path).sha256
    return summary if same_settings and same_input else None


def _has_report(task: Task, summary: Mapping[str, Any]) -> bool:
    facts = summary.get("report")
    if not facts or facts["expert"] != fingerprint(task.expert):
        return False
    return task.files.html.is_file() and (task.files.review.is_file() or not facts["stretches"])


def _has_streams(task: Task, summary: Mapping[str, Any]) -> bool:
    current = summary.get("streams") == {"expert": fingerprint(task.expert)}
    return current and task.files.streams.is_file()


def _in_workers(tasks: Sequence[Task], options: Options, jobs: int) -> Iterator[Outcome]:
    # JAX runs threads, so it is not safe to fork.
    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _end_with_parent)
    lost = set()
    try:
        futures = {pool.submit(_attempt_in_worker, task, options): task for task in tasks}
        for future in as_completed(futures):
            try:
                yield future.result()
            except BrokenProcessPool:
                lost.add(futures[future])
    finally:
        pool.shutdown(cancel_futures=True)
    if not lost:
        return
    # A killed worker takes the pool with it. One worker at a time shows which file is to blame.
    remaining = [task for task in tasks if task in lost]
    if jobs == 1:
        culprit = remaining.pop(0)
        error = f"{culprit.path}: the process staging it was killed, perhaps for lack of memory."
        yield Outcome(culprit, "failed", error=error)
    yield from _in_workers(remaining, options, 1)


def _end_with_parent() -> None:
    """Without this, the workers of a killed batch would wait for more work for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


_worker_stager = cache(Options.stager)


def _attempt_in_worker(task: Task, options: Options) -> Outcome:
    return _attempt(task, _worker_stager(options), options)
