"""Finding the scoring that belongs to each night, by name."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from nap_jax.core.errors import InputError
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
    by_name = defaultdict(list)
    for path in [*truths.hypnograms, *truths.failed]:
        for name in set(night_names(path)) - {""}:
            by_name[name].append(path)

    found = Pairing(unclaimed={*truths.hypnograms, *truths.failed})
    namesakes = Counter(name for path in nights for name in set(night_names(path)))
    for path in nights:
        names = [name for name in night_names(path) if namesakes[name] == 1 and name in by_name]
        if not names:
            found.missing[path] = (
                f"{path}: no truth is named after this night alone; rename one to match."
            )
            continue
        matches = min((by_name[name] for name in names), key=len)
        found.unclaimed.difference_update(matches)
        try:
            found.truths[path] = _only_truth(path, matches, truths)
        except InputError as error:
            found.failed[path] = str(error)
    return found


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
