"""Finding the scoring that belongs to each night: by name, or by the recording that was staged."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.io.cohorts import ScoredRecording, first_of
from nap_jax.io.hypnograms import RESULT_TAG
from nap_jax.io.recordings import RECORDING_SUFFIXES
from nap_jax.io.results import Origin, ResultFiles
from nap_jax.workflows.scorings import Scorings, night_names


@dataclass(frozen=True)
class Pairing:
    truths: dict[Path, Path] = field(default_factory=dict)
    """Night -> its scoring."""
    missing: dict[Path, str] = field(default_factory=dict)
    """Night -> a message, where no scoring has its name."""
    failed: dict[Path, str] = field(default_factory=dict)
    """Night -> why the scoring that has its name cannot be used."""
    unclaimed: set[Path] = field(default_factory=set)
    """The scorings of no night."""


def pair_by_name(nights: Collection[Path], truths: Scorings) -> Pairing:
    """Pair recordings or predictions with the scorings whose names say they are of that night."""
    found = Pairing(unclaimed={*truths.hypnograms, *truths.failed})
    for path, matches in _named_alike(nights, [*truths.hypnograms, *truths.failed]).items():
        if not matches:
            found.missing[path] = (
                f"{path}: no truth is named after this night alone; rename one to match."
            )
            continue
        found.unclaimed.difference_update(matches)
        try:
            found.truths[path] = _only_truth(path, matches, truths)
        except InputError as error:
            found.failed[path] = str(error)
    return found


def pair_with_cohort(
    predictions: Collection[Path], cohort: Sequence[ScoredRecording], copies: bool
) -> tuple[dict[Path, ScoredRecording], list[str]]:
    """The night of each prediction that has one to itself, and warnings.

    A result of `nap stage` says which recording it is of, by path and by checksum. Any other
    prediction must be named after its recording. With `copies`, so may the result of another
    file, such as a filtered copy, unless its name is a mere number.
    """
    nights = {night.recording: night for night in cohort}
    origins = {recording: Origin.of_file(recording) for recording in nights}
    by_place = {_place(recording): recording for recording in nights}
    # `nap fuse` knows no recording, but keeps the name that told one from its namesakes.
    by_long_name = {origin.names()[-1]: recording for recording, origin in origins.items()}
    by_file_name = defaultdict(list)
    for recording in nights:
        by_file_name[recording.name].append(recording)

    found, elsewhere = {}, []
    for path, alike in _named_alike(predictions, nights).items():
        source, sha256 = _source_of(path)
        named = alike[0] if len(alike) == 1 else None
        if source is None:
            found[path] = by_long_name.get(path.stem.removesuffix(RESULT_TAG), named)
        elif place := by_place.get(_place(source)):
            found[path] = place
        elif named and copies and not source.stem.isdecimal():
            found[path] = named
            elsewhere.append(f"{path} is of {source}, and is paired by name with {named}.")
        else:
            moved = (r for r in by_file_name[source.name] if origins[r].sha256 == sha256)
            found[path] = next(moved, None)

    claims = Counter(found.values())
    paired = {path: nights[own] for path, own in found.items() if own and claims[own] == 1}
    return paired, first_of(elsewhere)


def _source_of(prediction: Path) -> tuple[Path | None, str | None]:
    """The recording that a result's JSON names, and its checksum."""
    files = ResultFiles(prediction.parent, prediction.stem.removesuffix(RESULT_TAG))
    match files.summary():
        case {"source": {"path": str(path), "sha256": str(sha256)}}:
            source = Path(path.replace("\\", "/"))
            if source.suffix.lower() in RECORDING_SUFFIXES:
                return source, sha256
    return None, None


def _place(recording: Path) -> tuple[Path, str]:
    """The same for a night in two formats, and for every way to reach its folder."""
    return recording.parent.resolve(), recording.stem


def _named_alike(nights: Collection[Path], files: Iterable[Path]) -> dict[Path, list[Path]]:
    """For each night, the files with a name that no other night has."""
    by_name = defaultdict(list)
    for path in files:
        for name in set(night_names(path)) - {""}:
            by_name[name].append(path)
    names = {path: night_names(path) for path in nights}
    namesakes = Counter(name for own in names.values() for name in set(own))
    return {
        path: min(
            (by_name[n] for n in own if namesakes[n] == 1 and n in by_name), key=len, default=[]
        )
        for path, own in names.items()
    }


def _only_truth(night: Path, matches: list[Path], truths: Scorings) -> Path:
    """The one truth among the matches. Copies of it in other formats do not count."""
    for path in matches:
        if path in truths.failed:
            raise InputError(truths.failed[path])
    first, *others = (truths.hypnograms[path].stages for path in matches)
    if not all(np.array_equal(first, other) for other in others):
        raise InputError(
            f"{night}: several truths have its name ({', '.join(map(str, matches))}); name the "
            "folder of one scorer, or for nap evaluate the folder of each."
        )
    return matches[0]
