"""Fitting SHAE: rank the features, try each subset size, search, and fit the six chosen."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from jaxtyping import Bool, Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.core.stages import N_STAGES
from nap_jax.evaluation.splits import subject_folds
from nap_jax.shae.ensemble import GLOBAL, ROLES, Classifier
from nap_jax.shae.epochs import Epochs
from nap_jax.shae.model import Shae
from nap_jax.shae.progress import Track, silently
from nap_jax.shae.recipe import ShaeRecipe
from nap_jax.shae.search import Cache, search
from nap_jax.shae.trees import Examples, Rows

Importance = Float[np.ndarray, "role feature"]


@dataclass(frozen=True, eq=False)
class Fit:
    """A model with what it was chosen on, from which experiments derive rivals."""

    model: Shae
    epochs: Epochs
    cache: Cache


@dataclass(frozen=True, eq=False)
class Turn:
    """A group of subjects validates, and the others teach.

    Every training subject has a turn, since weights chosen on a few would fit those few. Each turn
    ranks the features anew: a ranking that had seen its validation would flatter small subsets.
    """

    examples: Examples
    validating: Bool[np.ndarray, " epoch"]
    importance: Importance


def fit(tables: Sequence[FeatureTable], recipe: ShaeRecipe, track: Track = silently) -> Fit:
    """Every step sees these nights alone."""
    groups = subject_folds(tables, recipe.folds, recipe.seed)
    first = tables[0]
    for table in tables:
        if table.features != first.features:
            raise InputError(f"{table.name}: its features are not those of {first.name}.")
    epochs = Epochs.of(tables, recipe.context)
    turns = [take_turn(epochs, group, recipe) for group in track(groups, "Ranking by SHAP")]
    cache = fill_cache(epochs, turns, recipe, track)
    (solution,) = [search(cache, recipe) for _ in track([cache], "Searching sizes and weights")]
    importance = np.mean([turn.importance for turn in turns], axis=0)
    classifiers = tuple(
        fit_final(epochs, role, top(importance[role], solution.sizes[role]), recipe)
        for role in track(range(len(ROLES)), "Fitting the six classifiers")
    )
    model = Shae(
        features=first.features,
        inputs=first.inputs,
        recipe=recipe,
        classifiers=classifiers,
        weights=solution.weights,
        importance=importance,
        history=solution.history,
        training_data=(
            f"{len(epochs.stages):,} epochs in {len(tables)} nights of "
            f"{len({table.subject for table in tables})} subjects"
        ),
    )
    return Fit(model, epochs, cache)


def take_turn(epochs: Epochs, group: Sequence[FeatureTable], recipe: ShaeRecipe) -> Turn:
    validating = np.isin(epochs.subjects, [str(table.subject) for table in group])
    examples = epochs.sample(recipe.trial.epochs_per_stage, recipe.seed, among=~validating)
    return Turn(examples, validating, shap_importance(examples, recipe))


def shap_importance(examples: Examples, recipe: ShaeRecipe) -> Importance:
    """For each role, the mean absolute SHAP values of a classifier on all features."""
    every, rows = np.arange(examples.rows.shape[1]), examples.rows[: recipe.shap_epochs]
    trials = Classifier.fit(examples, range(len(ROLES)), every, recipe.trial, recipe)
    return np.array([np.abs(trial.shap(rows)[..., :-1]).mean(axis=(0, 1)) for trial in trials])


def top(importance: Float[np.ndarray, " feature"], size: int) -> Int[np.ndarray, " size"]:
    return np.argsort(-importance, kind="stable")[:size]


def fill_cache(
    epochs: Epochs, turns: Sequence[Turn], recipe: ShaeRecipe, track: Track = silently
) -> Cache:
    """Fit a trial classifier for each turn, role and size, and keep what it predicts."""
    sizes = recipe.subset_sizes(epochs.rows.shape[1])
    chosen = validation_rows(epochs, recipe)
    outputs = np.empty((len(sizes), 2 * N_STAGES, len(chosen)), np.float32)
    for turn, role in track(list(product(turns, range(len(ROLES)))), "Trying subset sizes"):
        own = turn.validating[chosen]
        rows = epochs.rows[chosen[own]]
        for size, output in zip(sizes, outputs, strict=True):
            probabilities = trial_probabilities(turn, role, size, rows, recipe).T
            output[role : role + len(probabilities), own] = probabilities
    return Cache(np.array(sizes), outputs[:, :GLOBAL], outputs[:, GLOBAL:], epochs.stages[chosen])


def validation_rows(epochs: Epochs, recipe: ShaeRecipe) -> Int[np.ndarray, " chosen"]:
    order = np.random.default_rng(recipe.seed).permutation(len(epochs.stages))
    return order[: recipe.validation_epochs]


def trial_probabilities(
    turn: Turn, role: int, size: int, rows: Rows, recipe: ShaeRecipe
) -> Float[np.ndarray, "epoch output"]:
    columns = top(turn.importance[role], size)
    (trial,) = Classifier.fit(turn.examples, [role], columns, recipe.trial, recipe)
    return trial.probabilities(rows)


def fit_final(
    epochs: Epochs, role: int, columns: Int[np.ndarray, " chosen"], recipe: ShaeRecipe
) -> Classifier:
    """Each role draws its own sample, so that together they see more of a large cohort."""
    examples = epochs.sample(recipe.final.epochs_per_stage, recipe.seed + role)
    (classifier,) = Classifier.fit(examples, [role], columns, recipe.final, recipe)
    return classifier
