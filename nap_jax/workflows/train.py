"""From labelled streams to a NAP of one's own, judged beside the vote on unseen subjects."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import jax
import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.stages import UNSCORED
from nap_jax.core.streams import Fusion, Streams, soft_vote
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.evaluation.splits import hold_out
from nap_jax.io.atomic import atomic_write, write_text
from nap_jax.io.compiled import keep_compiled
from nap_jax.io.streams import Source, checked, find_streams
from nap_jax.nap.fuser import Fuser
from nap_jax.nap.presets import recipe_for
from nap_jax.nap.training import fit_nap
from nap_jax.training.devices import use_every_core
from nap_jax.training.run_folder import History, saved_settings

FORMAT_VERSION = 1
HELD_OUT_ONE_IN = 5


@dataclass(frozen=True, eq=False)
class TrainingResult:
    fuser: Fuser
    comparison: Comparison
    """On the test subjects, whom neither training nor early stopping saw."""
    history: History
    subjects: dict[str, list[str]]
    """Of `training`, `validation` and `test`."""
    warnings: tuple[str, ...]

    def summary(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            **{name: round(scores.mean(), 4) for name, scores in self.comparison.scores.items()},
            "test": self.comparison.as_json(),
            "subjects": self.subjects,
            "warnings": list(self.warnings),
        }

    def save(self, folder: Path) -> None:
        """Write `nap.safetensors`, `scores.json` and `curves.png`."""
        self.fuser.save(folder / "nap.safetensors")
        write_text(folder / "scores.json", json.dumps(self.summary(), indent=2) + "\n")
        from nap_jax.reports.curves import plot_learning_curves

        with atomic_write(folder / "curves.png") as partial:
            plot_learning_curves(self.history).savefig(partial, format="png", dpi=120)


@dataclass(frozen=True)
class _Night:
    subject: str
    read: Callable[[], Streams]


def train_nap(
    nights: str | Path | Iterable[str | Path | Streams],
    folder: str | Path | None = None,
    *,
    preset: str = "anchored",
    start: Fuser | None = None,
    **settings: Any,
) -> TrainingResult:
    """Train a NAP. A fifth of the subjects test it, and a fifth of the rest stop it early.

    Args:
        nights: Labelled `Streams`, `.npz` files, folders of them or SLEEPYLAND output folders.
        folder: Where to keep the run. Calling again with the same arguments resumes it.
        preset: `anchored` or `paper`.
        start: A model to adapt, such as `Fuser.load()`, instead of training from scratch.
        settings: Changes to the preset, such as `steps=500`: see `Recipe.but`.
    """
    folder = None if folder is None else Path(folder)
    recipe = recipe_for(preset, start is not None, _as_begun(folder) | settings)
    use_every_core()
    keep_compiled()
    everyone, warnings = _survey([nights] if isinstance(nights, str | Path) else nights)
    if (count := len({night.subject for night in everyone})) < 3:
        raise InputError(
            f"Training needs 3 subjects or more, to train, validate and test on, not {count}."
        )
    # The split ignores the run's seed, so that trying seeds never moves a test subject.
    rest, test = hold_out(everyone, HELD_OUT_ONE_IN)
    training, validation = hold_out(rest, HELD_OUT_ONE_IN)
    sides = {"training": training, "validation": validation, "test": test}
    subjects = {side: sorted({night.subject for night in own}) for side, own in sides.items()}

    checks = [night.read() for night in validation]
    fuser, history = fit_nap(
        (n.read() for n in training), checks, recipe, start=start, folder=folder
    )

    methods: dict[str, Callable[[Streams], Fusion]] = {"soft_vote": soft_vote}
    methods |= {"start": start, "nap": fuser} if start else {"nap": fuser}
    comparison = Comparison(
        {name: score_fusion(fuse, (n.read() for n in test)) for name, fuse in methods.items()}
    )
    if comparison.scores["nap"].mean() <= comparison.scores["soft_vote"].mean():
        warnings.append("On the test subjects, this NAP is no better than the soft vote.")
    data = f"{len(training)} nights of {len(subjects['training'])} subjects"
    fuser = replace(
        fuser,
        training_data=f"{data}, after: {start.training_data}" if start else data,
        scores={"test": comparison.as_json()},
    )
    result = TrainingResult(fuser, comparison, history, subjects, tuple(warnings))
    if folder and jax.process_index() == 0:
        result.save(folder)
    return result


def _as_begun(folder: Path | None) -> dict[str, Any]:
    """The settings whose default has changed, as a run here has them, so that it still resumes."""
    saved = (folder and saved_settings(folder)) or {}
    return {"astray": saved["augmentation"]["astray"]} if "augmentation" in saved else {}


def _survey(inputs: Iterable[str | Path | Streams]) -> tuple[list[_Night], list[str]]:
    """Check every night before any training, and learn whose it is."""
    inputs = list(inputs)
    sources = find_streams(given for given in inputs if not isinstance(given, Streams))
    sources += [_in_memory(n, i) for i, n in enumerate(inputs) if isinstance(n, Streams)]
    nights, nameless = [], 0
    for source in sources:
        streams = source.read()
        if streams.stages is None:
            raise InputError(f"{source.path}: it has no 'stages', and training needs them.")
        if not ((streams.stages != UNSCORED) & np.isfinite(streams.flat()).any((1, 2))).any():
            raise InputError(f"{source.path}: none of its epochs has both a stage and a stream.")
        nameless += not streams.subject
        nights.append(_Night(streams.subject or source.path.stem, source.read))
    caution = (
        f"{nameless} of {len(nights)} nights name no 'subject', so each counts as a different "
        "person; if two are one person's, the test figures are too good."
    )
    return nights, [caution] if nameless else []


def _in_memory(streams: Streams, index: int) -> Source:
    name = Path(f"night {index}")
    return Source(name, lambda: checked(streams, name))
