"""Real streams for NAP, from band-power predictors that never saw the subjects they stage."""

import hashlib
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import flax.linen as nn
import numpy as np
from jaxtyping import Float

from nap_jax.core.streams import Streams
from nap_jax.evaluation.splits import all_but, hold_out
from nap_jax.io.atomic import atomic_write
from nap_jax.io.band_tables import BandNight
from nap_jax.predictors.bands import networks, trees
from nap_jax.predictors.bands.training import BandRecipe, fit_network

BandPredictor = Callable[[np.ndarray, str], np.ndarray]
"""(one channel's log band powers, its modality) -> stage probabilities."""

Predictions = dict[str, Float[np.ndarray, "epoch channel stage"]]
"""By night."""


@dataclass(frozen=True)
class Network:
    module: nn.Module
    recipe: BandRecipe

    def fit(self, nights: Sequence[BandNight], effort: float) -> BandPredictor:
        params = fit_network(self.module, nights, self.recipe.shortened(effort))
        return partial(networks.predict, self.module, params)

    def unweighted(self) -> Self:
        return replace(self, recipe=replace(self.recipe, balance=0))


@dataclass(frozen=True)
class Trees:
    rounds: int = 150
    balance: float = 0.5

    def fit(self, nights: Sequence[BandNight], effort: float) -> BandPredictor:
        model = trees.fit_trees(nights, math.ceil(self.rounds * effort), self.balance)
        return partial(trees.predict, model)

    def unweighted(self) -> Self:
        return replace(self, balance=0)


# These meet only whole nights of one montage, so they need little of bandnet's augmentation.
_PLAIN = BandRecipe(naps=0, days=0, blends=0, colour=0.1, contrast=0)

KINDS: dict[str, Network | Trees] = {
    "bandnet": Network(networks.DilatedNet(), _PLAIN.with_steps(1500)),
    "trees": Trees(),
    "gru": Network(
        networks.RecurrentNet(), replace(_PLAIN, segments=32, length=64).with_steps(1100)
    ),
    "short": Network(networks.DilatedNet(32, (1,)), replace(_PLAIN, balance=0).with_steps(500)),
    "epochwise": Network(networks.DilatedNet(32, ()), replace(_PLAIN, balance=0.7).with_steps(400)),
}
"""Three strong predictors; a weaker one that sees 3 epochs; and a weak one that sees 1."""

STRONG = ("bandnet", "trees", "gru")
UNWEIGHTED = {f"unweighted_{name}": KINDS[name].unweighted() for name in STRONG}
"""The same with plain cross-entropy, which counts no stage more for being rare."""


def predictions(
    kind: str,
    training: Sequence[BandNight],
    unseen: Sequence[BandNight],
    cache: Path,
    effort: float = 1.0,
) -> Predictions:
    """Fit a kind of predictor and stage every channel of the `unseen` nights, or read that back."""
    if shared := {night.subject for night in training} & {night.subject for night in unseen}:
        raise ValueError(f"Subjects {sorted(shared)} are on both sides of the split.")
    names = [[night.name for night in side] for side in (training, unseen)]
    learner = (KINDS | UNWEIGHTED)[kind]
    digest = hashlib.sha256(repr((learner, effort, names)).encode())
    for night in (*training, *unseen):
        digest.update(night.log_power.tobytes() + night.stages.tobytes())
    path = cache / f"{kind}-{digest.hexdigest()[:16]}.npz"
    if not path.exists():
        predictor = learner.fit(training, effort)
        with atomic_write(path) as partial_file, partial_file.open("wb") as file:
            np.savez(
                file, allow_pickle=False, **{n.name: per_channel(predictor, n) for n in unseen}
            )
    with np.load(path) as saved:
        return dict(saved)


def out_of_fold(
    kind: str, folds: Sequence[Sequence[BandNight]], cache: Path, effort: float = 1.0
) -> Predictions:
    """Each fold's nights, staged by a model of the other folds."""
    found: Predictions = {}
    for index, fold in enumerate(folds):
        found |= predictions(kind, all_but(folds, index), fold, cache, effort)
    return found


def nested_streams(
    kinds: Sequence[str],
    folds: Sequence[Sequence[BandNight]],
    test: int,
    cache: Path,
    effort: float = 1.0,
) -> tuple[list[Streams], list[Streams], list[Streams]]:
    """Streams to train a fusion, to validate it, and of fold `test`, which nothing was fitted on.

    Each other fold is staged by predictors that saw neither it nor the test fold. One such set
    stages the test fold too, so that both sides come from predictors of the same strength.
    """

    def streams(fold: int, partner: int) -> list[Streams]:
        by_kind = of_pair(kinds, folds, cache, effort, (fold, partner))
        return [as_streams(night, by_kind) for night in folds[fold]]

    others = [fold for fold in range(len(folds)) if fold != test]
    training, validation = hold_out([n for fold in others for n in streams(fold, test)], 6)
    return training, validation, streams(test, (test + 1) % len(folds))


def of_pair(
    kinds: Sequence[str],
    folds: Sequence[Sequence[BandNight]],
    cache: Path,
    effort: float,
    pair: tuple[int, int],
) -> dict[str, Predictions]:
    """Two folds' nights, by each kind of predictor fitted on the other folds."""
    # In order, so that a pair has the same predictors whichever of the two is the test.
    unseen = [night for index in sorted(pair) for night in folds[index]]
    return {kind: predictions(kind, all_but(folds, *pair), unseen, cache, effort) for kind in kinds}


def per_channel(
    predictor: BandPredictor, night: BandNight
) -> Float[np.ndarray, "epoch channel stage"]:
    leads = zip(night.log_power.swapaxes(0, 1), night.modalities, strict=True)
    return np.stack([predictor(log_power, modality) for log_power, modality in leads], axis=1)


def as_streams(night: BandNight, by_kind: Mapping[str, Predictions]) -> Streams:
    """The night's channels by these predictors, with its stages."""
    grid = np.stack([predicted[night.name] for predicted in by_kind.values()], axis=2)
    grids = {name: grid[:, np.equal(night.modalities, name)] for name in night.modalities}
    predictors = dict.fromkeys(grids, tuple(by_kind))
    return Streams(grids, predictors=predictors, stages=night.stages, subject=night.subject)
