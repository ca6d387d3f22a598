"""What a batch will stage: each recording once, with its result's name, expert and subject."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.cohorts import ScoredRecording, read_cohort, survey
from nap_jax.io.folders import files_under
from nap_jax.io.hypnograms import RESULT_TAG
from nap_jax.io.results import Origin, ResultFiles, assign_files
from nap_jax.workflows.load import RECORDING_SUFFIXES, is_annotations_only
from nap_jax.workflows.pairing import pair_by_name
from nap_jax.workflows.scorings import Reading, read_scorings

MANIFEST_SUFFIX = ".csv"
_AS_WRITTEN = Reading()


@dataclass(frozen=True, eq=False)
class Task:
    path: Path
    files: ResultFiles
    expert: Hypnogram | ScoredRecording | None = None
    """For the report to compare with, and to label the streams. A cohort's is not yet read."""
    subject: str | None = None
    reading: Reading = _AS_WRITTEN
    """What the user says of a cohort's hypnogram."""
    no_expert: str | None = None
    """Why it has none, where one was to be expected."""
    refusal: str | None = None
    """Why `path` is nothing to stage. It fails in its turn, and stops no other."""


@dataclass(frozen=True)
class _Found:
    path: Path
    night: ScoredRecording | None = None
    no_expert: str | None = None
    refusal: str | None = None


def plan(
    inputs: Sequence[str | os.PathLike[str]],
    folder: str | os.PathLike[str],
    expert: str | os.PathLike[str] | None = None,
    reading: Reading = _AS_WRITTEN,
) -> list[Task]:
    """A task for each file, each row of a manifest and each recording at any depth in a folder.

    The scorings in `expert`, a file or a folder, take the place of a cohort's own.
    """
    by_file: dict[str, _Found] = {}
    for given in map(Path, inputs):
        for one in _recordings_in(given):
            key = os.path.realpath(one.path)
            if key not in by_file or (one.night and not by_file[key].night):
                by_file[key] = one
    found = list(by_file.values())
    files = assign_files([Origin.of_file(one.path) for one in found], Path(folder))
    tasks = [_task(one, own, reading) for one, own in zip(found, files, strict=True)]
    return _with_experts(tasks, Path(expert), reading) if expert and tasks else tasks


def _recordings_in(given: Path) -> list[_Found]:
    if given.is_dir():
        empty = f"{given}: it holds no {', '.join(RECORDING_SUFFIXES)} recording."
        return _in_folder(given) or [_Found(given, refusal=empty)]
    if given.suffix.lower() != MANIFEST_SUFFIX:
        return [_Found(given)]
    try:
        return [_Found(night.recording, night) for night in read_cohort(given)]
    except InputError as error:
        return [_Found(given, refusal=str(error))]


def _in_folder(folder: Path) -> list[_Found]:
    cohort = survey(folder)
    found = [_Found(night.recording, night) for night in cohort.nights]
    faults = {fault.partition(": ")[0]: fault for fault in cohort.faults}
    # Hypnograms in EDF+ lie beside their recordings, and a cohort may have a night in two formats.
    covered = {path.with_suffix("") for n in cohort.nights for path in (n.recording, n.hypnogram)}
    for path in files_under(folder, RECORDING_SUFFIXES):
        if path.with_suffix("") not in covered and not is_annotations_only(path):
            unscored = f"{path}: it is none of the scored nights of the cohort in {folder}."
            reason = faults.get(str(path), unscored if cohort.nights or faults else None)
            found.append(_Found(path, no_expert=reason))
    return sorted(found, key=lambda one: one.path)


def _task(found: _Found, files: ResultFiles, reading: Reading) -> Task:
    if found.night:
        return Task(found.path, files, found.night, found.night.subject, reading)
    return Task(found.path, files, no_expert=found.no_expert, refusal=found.refusal)


def _with_experts(tasks: Sequence[Task], source: Path, reading: Reading) -> list[Task]:
    """Give one task the scoring in a file, or each task the scoring of its name in a folder."""
    if not source.is_dir():
        if len(tasks) > 1:
            raise InputError(f"{source}: several recordings need a folder of experts' hypnograms.")
        return [replace(tasks[0], expert=reading(source), no_expert=None)]
    output = tasks[0].files.folder.resolve()

    def is_experts(path: Path) -> bool:
        """Our own results may lie among the scorings."""
        return not (path.stem.endswith(RESULT_TAG) and path.parent.resolve() == output)

    scorings = read_scorings([source], reading, is_experts)
    pairing = pair_by_name([task.path for task in tasks], scorings)
    reasons = pairing.failed | pairing.missing
    if not pairing.truths:
        raise InputError(f"No recording has an expert's hypnogram. {next(iter(reasons.values()))}")
    experts = {night: scorings.hypnograms[file] for night, file in pairing.truths.items()}
    return [
        replace(task, expert=experts.get(task.path), no_expert=reasons.get(task.path))
        for task in tasks
    ]
