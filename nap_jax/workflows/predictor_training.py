"""From a scored cohort to a predictor of one's own, judged on unseen subjects."""

import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float, PyTree

from nap_jax.core.errors import InputError
from nap_jax.core.stages import STAGES
from nap_jax.core.streams import Streams, soft_vote
from nap_jax.evaluation.metrics import Scores, score
from nap_jax.evaluation.splits import hold_out
from nap_jax.io.atomic import atomic_write, write_text
from nap_jax.io.cohorts import read_cohort
from nap_jax.io.montage import MODALITIES
from nap_jax.io.prepared_nights import PreparedNight
from nap_jax.predictors.bandnet import Bandnet
from nap_jax.predictors.deep.predictor import DeepModel
from nap_jax.predictors.learners import Learner, learner_for
from nap_jax.predictors.needs import Needs
from nap_jax.training.loop import train
from nap_jax.training.run_folder import History
from nap_jax.workflows.load import Named, Names
from nap_jax.workflows.predictor_cache import Night, NightCache, ScoredSignals
from nap_jax.workflows.predictor_files import TrainedPredictor
from nap_jax.workflows.workers import Workers

FORMAT_VERSION = 1
HELD_OUT_ONE_IN = 5
_CHECKED_NIGHTS = 64
"""Each check stages one channel of so many nights at most, however large the cohort is."""

Model = DeepModel | Bandnet
Nights = Sequence[PreparedNight]


@dataclass(frozen=True, eq=False)
class PredictorResult:
    predictor: TrainedPredictor
    path: Path
    """Of the model file."""
    scores: Mapping[str, Scores]
    """On the test subjects: of each `channel` alone, and of each night's channels `voted`."""
    history: History
    nights: Mapping[str, Nights]
    """Of `training`, `validation` and `test`."""
    skipped: Sequence[str]
    """What is wrong with each night that was left out."""
    warnings: Sequence[str]

    @property
    def subjects(self) -> dict[str, list[str]]:
        return {side: sorted({n.subject for n in own}) for side, own in self.nights.items()}

    def summary(self) -> dict[str, Any]:
        return {
            "format_version": FORMAT_VERSION,
            "model": str(self.path),
            **self.predictor.provenance,
            **self.predictor.file.scores,
            "subjects": self.subjects,
            "nights": [{"name": n.name, **n.account} for own in self.nights.values() for n in own],
            "skipped": list(self.skipped),
            "warnings": list(self.warnings),
        }

    def save(self) -> None:
        """Write the model file, and `scores.json` and `curves.png` beside it."""
        from nap_jax.reports.curves import plot_learning_curves

        self.predictor.file.save(self.path)
        write_text(self.path.with_name("scores.json"), json.dumps(self.summary(), indent=2) + "\n")
        with atomic_write(self.path.with_name("curves.png")) as partial:
            plot_learning_curves(self.history).savefig(partial, format="png", dpi=120)


def train_predictor(
    architecture: str,
    cohort: str | os.PathLike[str] | Sequence[Night],
    folder: str | os.PathLike[str],
    *,
    modalities: str | Sequence[str] = "eeg",
    preset: str = "paper",
    eeg: Names = None,
    eog: Names = None,
    emg: Names = None,
    codes: str | None = None,
    cohort_name: str | None = None,
    cache: str | os.PathLike[str] | None = None,
    jobs: int = 1,
    **settings: Any,
) -> PredictorResult:
    """Train a predictor. A fifth of the subjects test it, and a fifth of the rest stop it early.

    Args:
        architecture: `usleep`, `deepresnet`, `sleeptransformer` or `bandnet`.
        cohort: A manifest CSV, a folder in a known layout, or a list of their nights or of
            `ScoredSignals`.
        folder: Where to keep the run and the model. The same call again resumes it.
        modalities: The kind of channel to learn, or several for one model of them all.
        preset: `paper`, the published size, or `small`, for a CPU.
        eeg: The EEG channels to use. By default they are found by their labels.
        eog: The same for EOG.
        emg: The same for EMG.
        codes: The convention, such as `aasm`, if a manifest's hypnograms hold integers.
        cohort_name: What the model file calls the cohort; by default its file's or folder's name.
        cache: Where to keep the preprocessed nights, if not in `folder`. Runs can share one.
        jobs: How many processes preprocess them.
        settings: Changes to the preset: `batch`, and the fields of `Schedule`, such as `steps`.
    """
    kinds = sorted({modalities} if isinstance(modalities, str) else set(modalities))
    learner = learner_for(architecture, preset, kinds, **settings)
    warnings: list[str] = []
    if isinstance(cohort, str | os.PathLike):
        cohort_name = cohort_name or Path(cohort).resolve().name
        cohort = read_cohort(Path(cohort), codes, warnings.append)
    named = {"eeg": eeg, "eog": eog, "emg": emg}
    _check_request(cohort, kinds, named)

    name, folder = "-".join([architecture, *kinds]), Path(folder)
    store = night_cache(learner, Path(cache or folder / "cache"), named)
    prepared, skipped = store.fill(cohort, Workers(jobs))
    nights = _split(cohort, prepared, skipped)
    training = nights["training"]
    if absent := set(kinds).difference(*(night.modalities for night in training)):
        raise InputError(f"No training night has a usable {min(absent).upper()}, so leave it out.")
    model, history = fit_predictor(learner, training, nights["validation"], folder)

    scores = score_predictor(model, nights["test"])
    amount = f"{len(training)} nights of {len({night.subject for night in training})} subjects"
    file = replace(
        model.file(),
        training_data=f"{cohort_name}: {amount}" if cohort_name else amount,
        scores={"test": {how: own.as_json() for how, own in scores.items()}},
    )
    predictor, path = TrainedPredictor(file, name), folder / f"{name}.safetensors"
    warnings += _cautions(training, history)
    result = PredictorResult(predictor, path, scores, history, nights, skipped, warnings)
    result.save()
    return result


def night_cache(learner: Learner, folder: Path, named: Named) -> NightCache:
    how = learner.preprocessing
    needs = Needs("training", how["modalities"], TrainedPredictor.min_rate)
    return NightCache(folder, learner.prepare, how, needs, named)


def fit_predictor(
    learner: Learner, training: Nights, validation: Nights, folder: Path | None = None
) -> tuple[Model, History]:
    """The model with the best mean macro-F1 on `validation`. With a `folder`, it can be resumed."""
    checked = validation[:_CHECKED_NIGHTS]

    def validate(params: PyTree) -> float:
        model = learner.model(params, training)
        streams = [_stream(model, n, turn % len(n.usable)) for turn, n in enumerate(checked)]
        return score([night.stages for night in checked], streams).mean()

    task, params = learner.task(training)
    data = {"training": _checksum(training), "validation": _checksum(validation)}
    settings = {"architecture": task.name, "preprocessing": learner.preprocessing, "data": data}
    task = replace(task, validate=validate, settings=settings | dict(task.settings))
    trained = train(task, params, learner.schedule, folder)
    return learner.model(trained.params, training), trained.history


def score_predictor(model: Model, nights: Nights) -> dict[str, Scores]:
    """Of each `channel` alone, and of each night's channels `voted`."""
    streams = [[_stream(model, n, channel) for channel in range(len(n.usable))] for n in nights]
    grids = (np.stack(own, axis=1)[:, :, None] for own in streams)
    votes = [soft_vote(Streams({"all": grid})).probabilities for grid in grids]
    truths = [night.stages for night in nights for _ in night.usable]
    return {
        "channel": score(truths, [stream for own in streams for stream in own]),
        "voted": score([night.stages for night in nights], votes),
    }


def _stream(model: Model, night: PreparedNight, channel: int) -> Float[np.ndarray, "epoch stage"]:
    inputs = night.inputs(channel)
    return model.from_inputs(inputs, night.usable[channel], night.modalities[channel])


def _check_request(cohort: Sequence[Night], kinds: Sequence[str], named: Named) -> None:
    if (count := len({night.subject for night in cohort})) < 3:
        raise InputError(
            f"Training needs 3 subjects or more, to train, validate and test on, not {count}."
        )
    in_memory = all(isinstance(night, ScoredSignals) for night in cohort)
    if not kinds or not (in_memory or set(kinds) <= set(MODALITIES)):
        raise InputError(
            f"Choose modalities from {', '.join(MODALITIES)}; pass any other as `ScoredSignals`."
        )
    for modality, names in named.items():
        if names and (in_memory or modality not in kinds):
            raise InputError(f"No {modality.upper()} is read from files here, so name none.")


def _split(cohort: Sequence[Night], prepared: Nights, skipped: Sequence[str]) -> dict[str, Nights]:
    # Skipped nights and the seed move nobody, so a cohort's predictors share its test subjects.
    rest, test = hold_out(cohort, HELD_OUT_ONE_IN)
    training, validation = hold_out(rest, HELD_OUT_ONE_IN)
    nights: dict[str, Nights] = {}
    for side, own in {"training": training, "validation": validation, "test": test}.items():
        subjects = {night.subject for night in own}
        nights[side] = [night for night in prepared if night.subject in subjects]
        if not nights[side]:
            raise InputError(
                f"{len(skipped)} of {len(cohort)} nights cannot be used, which leaves none for "
                f"{side}. The first: {skipped[0]}"
            )
    return nights


def _checksum(nights: Nights) -> str:
    digest = hashlib.sha256()
    for night in nights:
        digest.update(night.checksum.encode() + night.stages.tobytes() + night.usable.tobytes())
    return digest.hexdigest()[:16]


def _cautions(training: Nights, history: History) -> list[str]:
    cautions = [
        f"The training nights have no {name}, so the model cannot find it."
        for stage, name in enumerate(STAGES)
        if not any(stage in night.stages for night in training)
    ]
    if max(history, key=lambda check: check["validation"]) is history[0]:
        cautions.append("No step validated better than the untrained model, which was kept.")
    return cautions
