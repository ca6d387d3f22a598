"""SHAE's search on Sleep-EDF-20's first fold: its rivals, its speed, and the coarse grid's cost.

    python experiments/shae_search.py --data DIR

Every figure is of validation, and times are CPU seconds. About 8 minutes on one core, mostly to
fit every size. The result is in docs/shae.md.
"""

from dataclasses import replace
from itertools import product
from time import process_time

import numpy as np
from _shared import run
from shae_sleep_edf import QUICK, nights_of, print_table

from nap_jax import ShaeRecipe
from nap_jax.evaluation.splits import all_but, subject_folds
from nap_jax.evolution import ALGORITHMS
from nap_jax.shae.epochs import Epochs
from nap_jax.shae.fitting import fill_cache, take_turn, trial_probabilities, validation_rows
from nap_jax.shae.search import search

SEEDS, TIMED_CANDIDATES = 10, 4


def histories(cache, recipe, seeds, algorithm="alpha"):
    recipes = (replace(recipe, seed=seed) for seed in range(seeds))
    return np.array([search(cache, own, algorithm).history for own in recipes], float)


def seconds_to_refit(epochs, turns, recipe):
    """For one candidate: the mean of a few, whose sizes are spread evenly over the range."""
    sizes = (np.arange(TIMED_CANDIDATES) + 0.5) / TIMED_CANDIDATES * recipe.largest_size
    chosen = validation_rows(epochs, recipe)
    started = process_time()
    for turn in turns:
        rows = epochs.rows[chosen[turn.validating[chosen]]]
        for size, role in product(sizes, range(len(turn.importance))):
            trial_probabilities(turn, role, round(size), rows, recipe)
    return (process_time() - started) / TIMED_CANDIDATES


def experiment(data, work, quick):
    nights = nights_of(data, quick)
    training = all_but(subject_folds(nights, len({night.subject for night in nights})), 0)
    recipe, seeds = (QUICK, 2) if quick else (ShaeRecipe(), SEEDS)
    epochs = Epochs.of(training, recipe.context)
    turns = [take_turn(epochs, group, recipe) for group in subject_folds(training, recipe.folds)]

    started = process_time()
    cache = fill_cache(epochs, turns, recipe)
    search(cache, recipe)
    cached = process_time() - started
    refitted = seconds_to_refit(epochs, turns, recipe) * recipe.members * recipe.generations

    found = {
        name: histories(cache, recipe, seeds, name) for name in ALGORITHMS[: 1 if quick else 4]
    }
    every_size = fill_cache(epochs, turns, replace(recipe, sizes=None))
    found["alpha, every size"] = histories(every_size, recipe, seeds)
    marks = np.ceil(np.array([1e-6, 0.2, 0.5, 1]) * recipe.generations).astype(int) - 1
    rows = {
        name: [f"{value:.4f}" for value in (*own[:, marks].mean(axis=0), own[:, -1].std(ddof=1))]
        for name, own in found.items()
    }
    print_table(["Best macro-F1 after", "1 generation", "20%", "50%", "100%", "SD"], rows)
    best = {name: round(own[:, -1].mean(), 4) for name, own in found.items()}
    return {
        **best,
        "grid_cost": round(best["alpha, every size"] - best["alpha"], 4),
        "cached_seconds": round(cached, 1),
        "refitted_seconds_extrapolated": round(refitted),
        "speed_up": round(refitted / cached),
    }


if __name__ == "__main__":
    run(experiment)
