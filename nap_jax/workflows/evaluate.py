"""Predicted hypnograms against experts', for one night or for folders of them."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.evaluation.cohort import Cohort, PairedTest, compare_methods
from nap_jax.evaluation.night import Evaluation, evaluate
from nap_jax.workflows.scorings import Reading, read_scorings
from nap_jax.workflows.truths import find_truths


@dataclass(frozen=True)
class Evaluated:
    """What became of a folder of predictions. Each is known by its path."""

    cohort: Cohort
    truths: Mapping[str, tuple[Path, ...]]
    failed: Mapping[str, str]
    warnings: tuple[str, ...]

    def versus(self, other: "Evaluated") -> dict[str, PairedTest]:
        """Test the difference from another method, over the nights that have the same truths."""
        ours, theirs = self._by_truths(), other._by_truths()
        pairs = [(night, theirs[truths]) for truths, night in ours.items() if truths in theirs]
        if len(pairs) < 2:
            raise InputError(
                f"A paired test needs several nights that both methods stage, not {len(pairs)}."
            )
        return compare_methods(pairs)

    def _by_truths(self) -> dict[tuple[Path, ...], Evaluation]:
        return {self.truths[name]: night for name, night in self.cohort.nights.items()}

    def as_json(self) -> dict[str, Any]:
        return {
            **self.cohort.as_json(),
            "nights": [
                {"predicted": name, "truths": list(map(str, self.truths[name])), **night.as_json()}
                for name, night in self.cohort.nights.items()
            ],
            "failed": dict(self.failed),
            "warnings": list(self.warnings),
        }


def evaluate_files(predicted: Path, truths: Sequence[Path], reading: Reading) -> Evaluation:
    """There is a truth for each scorer. Of `reading`, only the codes hold for the prediction."""
    hypnogram = Reading(reading.codes)(predicted)
    return _evaluate_named(predicted, hypnogram, truths, {str(t): reading(t) for t in truths})


def evaluate_folders(
    predicted: Path, truths: Sequence[Path], reading: Reading, rival: Path | None = None
) -> Evaluated:
    """Evaluate each prediction against its truth in each scorer's folder or manifest.

    `rival` is another method's folder, whose files are taken for neither predictions nor truths.
    """
    folders = [predicted, *truths, *([rival] if rival else [])]
    if len({folder.resolve() for folder in folders}) < len(folders):
        raise InputError(f"{predicted}: each method and each scorer needs a different folder.")
    predictions = read_scorings([predicted], Reading(reading.codes), _own(predicted, folders))
    pairings = {
        source: find_truths(predictions.hypnograms, source, reading, _own(source, folders))
        for source in truths
    }

    nights, files = {}, {}
    failed = {str(path): error for path, error in predictions.failed.items()}
    warnings = [warning for pairing in pairings.values() for warning in pairing.warnings]
    for path, hypnogram in predictions.hypnograms.items():
        found = {folder: p.found[path] for folder, p in pairings.items() if path in p.found}
        faults = [p.failed[path] for p in pairings.values() if path in p.failed]
        if faults or not found:
            failed[str(path)] = faults[0] if faults else pairings[truths[0]].missing[path]
            continue
        warnings += [
            f"{folder} has no scoring of {path}." for folder in truths if folder not in found
        ]
        files[str(path)] = tuple(truth.file for truth in found.values())
        scorers = {str(folder): truth.hypnogram for folder, truth in found.items()}
        try:
            nights[str(path)] = _evaluate_named(path, hypnogram, files[str(path)], scorers)
        except InputError as error:
            failed[str(path)] = str(error)
    if not nights:
        reasons = [*failed.values(), f"{predicted}: it holds no hypnogram."]
        raise InputError(f"No night could be evaluated. {reasons[0]}")
    return Evaluated(Cohort(nights), files, failed, tuple(warnings))


def _own(folder: Path, folders: Sequence[Path]) -> Callable[[Path], bool]:
    """Where another folder lies within this one, as `data/out` may, leave its files to it."""
    inner = [other for other in map(Path.resolve, folders) if folder.resolve() in other.parents]
    return lambda path: not any(path.resolve().is_relative_to(other) for other in inner)


def _evaluate_named(
    path: Path, predicted: Hypnogram, files: Sequence[Path], scorers: Mapping[str, Hypnogram]
) -> Evaluation:
    try:
        return evaluate(predicted, scorers)
    except InputError as error:
        subject = f"{path} and {files[0]}" if len(files) == 1 else path
        raise InputError(f"{subject}: {error}") from error
