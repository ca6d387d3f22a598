"""Training NAP on labelled streams."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, PRNGKeyArray, PyTree

from nap_jax.core.stages import UNSCORED
from nap_jax.core.streams import Streams
from nap_jax.evaluation.metrics import fused_with_truth, score
from nap_jax.nap.calibration import Calibration, search_offsets
from nap_jax.nap.cohort import Cohort, pack
from nap_jax.nap.finishing import best_trusting, calibrated, trusting
from nap_jax.nap.fuser import Fuser
from nap_jax.nap.model import Nap, NapConfig, initial_params
from nap_jax.nap.presets import Recipe
from nap_jax.nap.sampling import Batch, Sampler
from nap_jax.training.loop import Task, train
from nap_jax.training.losses import cross_entropy, stage_weights
from nap_jax.training.run_folder import History, saved_settings

_FIRST_SHIPPED = "deb8e1e30349"
"""The version of the NAP in release 0.1.0. The shipped one differs only in its confidence."""


@dataclass(frozen=True)
class SegmentLoss:
    config: NapConfig

    def __call__(self, params: PyTree, example: PyTree, key: PRNGKeyArray) -> tuple[Array, Array]:
        segment, weights = example
        output = Nap(self.config).apply(
            {"params": params}, augmented(segment), segment.modality, key
        )
        # An epoch with no stream has nothing to learn from.
        stages = jnp.where(output.weights.any((1, 2)), segment.stages, UNSCORED)  # type: ignore[union-attr]
        return cross_entropy(output.logits, stages, weights)  # type: ignore[union-attr]


def augmented(segment: Batch) -> Array:
    """The segment's probabilities at its temperatures and offsets. Zeros stay zeros."""
    return jax.nn.softmax(jnp.log(segment.probabilities) * segment.sharpness + segment.offset)


def fit_nap(
    training: Iterable[Streams],
    validation: Sequence[Streams],
    recipe: Recipe,
    *,
    start: Fuser | None = None,
    folder: Path | None = None,
) -> tuple[Fuser, History]:
    """Train from scratch, or from `start`, whose architecture then replaces the recipe's.

    The result is the model with the best mean macro-F1 on the `validation` nights, or the last
    one if there are none. With a `folder`, the run is checkpointed there and can be resumed.
    """
    cohort = pack(training)
    first = _starting_point(recipe, tuple(cohort.extents), start)
    task = nap_task(cohort, validation, replace(recipe, model=first.config))
    if start:
        task = replace(task, settings={**task.settings, "start": _version(start, folder)})
    trained = train(task, first.params, recipe.schedule, folder)
    fuser = Fuser(first.config, trained.params)
    trust = recipe.trust
    fuser = best_trusting(fuser, validation) if trust is None else trusting(fuser, trust)
    if recipe.calibrate:
        fuser = calibrated(fuser, cohort, validation)
    return fuser, trained.history


def nap_task(cohort: Cohort, validation: Sequence[Streams], recipe: Recipe) -> Task:
    sampler = Sampler(cohort, recipe.model.modalities, recipe.sampling, recipe.augmentation)
    weights = stage_weights((night.stages for night in cohort.nights), recipe.balance)

    def sample(rng: np.random.Generator) -> PyTree:
        batch = sampler(rng)
        return batch, np.tile(weights, (len(batch.stages), 1))

    def validate(params: PyTree) -> float:
        outputs = fused_with_truth(Fuser(recipe.model, params), validation)
        # A model that will get offsets is judged with them.
        adjust = search_offsets(outputs) if recipe.calibrate else Calibration()
        return score([truth for truth, _ in outputs], [adjust(p) for _, p in outputs]).mean()

    data = {"training": cohort.checksum, "validation": pack(validation, room=0).checksum}
    settings = {**asdict(recipe), "data": data}
    del settings["trust"]  # It acts after the run, so one run serves any value.
    return Task(
        "NAP", SegmentLoss(recipe.model), sample, validate if validation else None, 1, settings
    )


def _version(start: Fuser, folder: Path | None) -> str:
    """The start's version, as the run in `folder` knows it."""
    version, saved = start.provenance["version"], (folder and saved_settings(folder)) or {}
    if saved.get("start") == _FIRST_SHIPPED and version == Fuser.load().provenance["version"]:
        return _FIRST_SHIPPED
    return version


def _starting_point(recipe: Recipe, modalities: tuple[str, ...], start: Fuser | None) -> Fuser:
    if start is None:
        config = replace(recipe.model, modalities=modalities)
        return Fuser(config, initial_params(config, jax.random.key(recipe.schedule.seed)))
    # A new modality starts with a vector of zeros, which is how it was fused before.
    new = tuple(name for name in modalities if name not in start.config.modalities)
    vectors = np.pad(start.params["modality"], ((0, 0), (0, len(new))))
    config = replace(start.config, modalities=start.config.modalities + new)
    return Fuser(config, {**start.params, "modality": vectors})
