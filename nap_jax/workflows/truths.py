"""One scorer's hypnogram for each prediction, from a folder of hypnograms or from a cohort."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.cohorts import ScoredRecording, first_of, read_cohort, survey
from nap_jax.workflows.cohorts import expert_hypnogram
from nap_jax.workflows.pairing import pair_by_name, pair_with_cohort
from nap_jax.workflows.scorings import Reading, night_names, read_scorings


class Truth(NamedTuple):
    file: Path
    hypnogram: Hypnogram


@dataclass(frozen=True)
class Truths:
    """By prediction: its truth, why that cannot be used, or why there is none."""

    found: dict[Path, Truth]
    failed: dict[Path, str]
    missing: dict[Path, str]
    warnings: list[str]


def find_truths(
    predictions: Collection[Path], source: Path, reading: Reading, wanted: Callable[[Path], bool]
) -> Truths:
    """`source` is a manifest, or a folder of which only the `wanted` files count."""
    if not source.is_dir():
        return _in_cohort(predictions, source, read_cohort(source), reading)
    cohort = survey(source)
    nights = [night for night in cohort.nights if wanted(night.hypnogram)]
    # A model's stages are a truth only if the user names their column.
    barred = {night.hypnogram for night in nights} | set(() if reading.column else cohort.declined)
    if not nights:
        return _by_name(predictions, source, reading, lambda p: wanted(p) and p not in barred)

    # The folder may hold other hypnograms too, such as those of recordings that were deleted.
    ours = _in_cohort(predictions, source, nights, reading)
    # But not by a mere number: in ISRUC, `1_2.txt` is a second scorer's, of someone else's night.
    names = {n for path in ours.missing for n in night_names(path) if any(map(str.isalpha, n))}

    def is_spare(path: Path) -> bool:
        return path not in barred and not names.isdisjoint(night_names(path)) and wanted(path)

    rest = _by_name(ours.missing, source, reading, is_spare)
    warnings = [*first_of(cohort.faults), *cohort.notes, *ours.warnings]
    return Truths(ours.found | rest.found, ours.failed | rest.failed, ours.missing, warnings)


def _in_cohort(
    predictions: Collection[Path], source: Path, cohort: Sequence[ScoredRecording], reading: Reading
) -> Truths:
    paired, warnings = pair_with_cohort(predictions, cohort, copies=source.is_dir())
    found, failed = {}, {}
    for path, night in paired.items():
        try:
            found[path] = Truth(night.hypnogram, expert_hypnogram(night, reading))
        except InputError as error:
            failed[path] = str(error)
    missing = {
        path: f"{path}: no scored recording of {source} has it as its only prediction, by the "
        "source in its JSON or by name."
        for path in predictions
        if path not in paired
    }
    claimed = set(paired.values())
    warnings += [
        f"{night.hypnogram} has no prediction." for night in cohort if night not in claimed
    ]
    return Truths(found, failed, missing, warnings)


def _by_name(
    predictions: Collection[Path], folder: Path, reading: Reading, wanted: Callable[[Path], bool]
) -> Truths:
    scorings = read_scorings([folder], reading, wanted)
    pairing = pair_by_name(predictions, scorings)
    found = {path: Truth(file, scorings.hypnograms[file]) for path, file in pairing.truths.items()}
    warnings = [f"{file} has no prediction." for file in sorted(pairing.unclaimed)]
    return Truths(found, pairing.failed, pairing.missing, warnings)
