"""Pretrained predictors, their vote and the shipped NAP on a cohort, and which of them saw it."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Fusion, Streams, soft_vote, vote_of
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.io.results import Origin, assign_files
from nap_jax.io.streams import read_streams
from nap_jax.nap.fuser import Fuser
from nap_jax.predictors.catalogue import CATALOGUE, SHIPPED_TRAINING
from nap_jax.predictors.registry import Choice, expand, needs_of
from nap_jax.workflows import batch
from nap_jax.workflows.batch_plan import Task
from nap_jax.workflows.predictor_files import with_model_files

_DOD_NIGHT = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}\.h"
_PUBLISHED_NAMES = {
    SHIPPED_TRAINING: r"SC4[2-9]\d\d",
    "Sleep-EDF": r"(SC4|ST7)\d{3}",
    "NSRR": r"(shhs[12]|mesa|mros|chat|cfs|ccshs|sof|abc|homepap)-",
    "SHHS": r"shhs[12]-",
    "MESA": r"mesa-",
    "MrOS": r"mros-",
    "MASS": r"01-0[1-5]-\d{4}",
    # Only their folders tell these two apart, so a night in neither may be of both.
    "DOD-H": rf"^(?!.*dod[-_]?o\b).*{_DOD_NIGHT}",
    "DOD-O": rf"^(?!.*dod[-_]?h\b).*{_DOD_NIGHT}",
}
"""For each training cohort, what `folder/file` has in it for one of its recordings."""
_CASSETTE_NIGHT = r"SC4\d{3}"
_UNCONFIRMED = "Its training cohorts are not confirmed, and may include this one."


@dataclass(frozen=True, eq=False)
class ZeroShot:
    comparison: Comparison
    """Each predictor voted over its channels, then `vote` and `nap`."""
    flags: Mapping[str, str]
    """Row -> why it is not, or may not be, zero-shot."""
    left_out: Mapping[str, str]
    """Recording -> why."""


def zero_shot(
    nights: Sequence[ScoredRecording],
    folder: Path,
    predictors: Choice = "best",
    jobs: int = 1,
    tell: Callable[[str], object] = lambda message: None,
) -> ZeroShot:
    """Stage the nights into `folder`, where finished ones are kept, and score every method."""
    chosen = with_model_files(predictors)
    results = assign_files([Origin.of_file(night.recording) for night in nights], folder)
    tasks = [Task(n.recording, own, n, n.subject) for n, own in zip(nights, results, strict=True)]
    options = batch.Options(predictors, report=False, streams=True)
    scored, left_out = {}, {}
    for number, outcome in enumerate(batch.run(tasks, options, jobs), start=1):
        task, reason = outcome.task, outcome.error or outcome.no_expert
        tell(f"Night {number} of {len(tasks)}: {reason or f'{task.path}: {outcome.status}'}")
        if reason:
            left_out[str(task.path)] = reason
        else:
            scored[task.path] = read_streams(task.files.streams)
    if not scored:
        raise InputError(" ".join(["No night could be scored.", *[*left_out.values()][:1]]))

    streams = [scored[path] for path in sorted(scored)]
    names = [needs.name for needs in needs_of(chosen)]
    methods: dict[str, Callable[[Streams], Fusion]] = {n: partial(vote_of, n) for n in names}
    methods |= {"vote": soft_vote, "nap": Fuser.load()}
    comparison = Comparison({name: score_fusion(fuse, streams) for name, fuse in methods.items()})
    return ZeroShot(comparison, flags(chosen, [*scored]), left_out)


def flags(predictors: Choice, recordings: Sequence[Path]) -> dict[str, str]:
    """Why each predictor, the vote or NAP is not zero-shot. Cohorts are known by their files."""
    files = [f"{path.absolute().parent.name}/{path.name}" for path in recordings]
    # A user's own model may be called bandnet too, yet have learned from any cohort.
    own = dict(
        (p, _flag(CATALOGUE[p].trained_on, files)) if isinstance(p, str) else (p.name, _UNCONFIRMED)
        for p in expand(predictors)
    )
    doubtful = ", ".join(name for name, flag in own.items() if flag)
    inherited = doubtful and f"It fuses {doubtful}."
    found = own | {"vote": inherited, "nap": f"{_flag([SHIPPED_TRAINING], files)} {inherited}"}
    return {name: flag.strip() for name, flag in found.items() if flag.strip()}


def _flag(trained_on: Sequence[str], files: Sequence[str]) -> str:
    def count(pattern: str) -> int:
        return sum(bool(re.search(pattern, file, re.IGNORECASE)) for file in files)

    if not trained_on:
        return _UNCONFIRMED
    if seen := [(cohort, n) for cohort in trained_on if (n := count(_PUBLISHED_NAMES[cohort]))]:
        shares = ", and on ".join(f"{cohort} ({n} of {len(files)} nights)" for cohort, n in seen)
        return f"It was trained on {shares}."
    if SHIPPED_TRAINING in trained_on and count(_CASSETTE_NIGHT):
        return f"It was trained on other people of this cohort: {SHIPPED_TRAINING}."
    return ""
