"""SHAE by subject: staging results, the ablation, the solutions and what the experts lean on.

    python experiments/shae_sleep_edf.py --data DIR [--cohort sleep-edf-78] [--jobs N]

DIR holds the cohort's EDF files or, for Sleep-EDF, its band-power tables. A fold takes about a
minute on one core, and the run resumes. `--jobs` or `--scheduler` runs several folds at once
(docs/clusters.md). The result is in docs/shae.md.
"""

import re

import numpy as np
from _shared import ON_WORKERS, run

from nap_jax import InputError, ShaeRecipe
from nap_jax.core.stages import STAGES
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.splits import subject_folds
from nap_jax.io.band_tables import sleep_edf_files, subject_of
from nap_jax.io.cohorts import find_cohort
from nap_jax.io.feature_tables import read_band_table
from nap_jax.reports.shae import plot_search, plot_shap_map
from nap_jax.shae.ensemble import ROLES
from nap_jax.shae.trees import Effort
from nap_jax.workflows.shae_folds import cross_validate
from nap_jax.workflows.shae_nights import cohort_tables
from nap_jax.workflows.workers import Workers

COHORTS = {
    # Its subjects' names, and its number of folds; None leaves one subject out at a time.
    "sleep-edf-20": (r"SC4[01]\d", None),
    "sleep-edf-78": (r"SC4\d\d", 10),
    "dreams": (r"subject\d+", None),
}
SLIGHT = Effort(epochs_per_stage=100, rounds=2, step=0.5)
QUICK = ShaeRecipe(
    sizes=2, largest_size=8, generations=3, trial=SLIGHT, final=SLIGHT, validation_epochs=500
)
TOPICS = ("delta", "theta", "alpha", "sigma|spindle", "beta", "EOG", "EMG")


def nights_of(data, quick, cohort="sleep-edf-20"):
    """From raw recordings if there are any, or else from band-power tables."""
    wanted, most = re.compile(COHORTS[cohort][0]).fullmatch, 8 if quick else None
    if recordings := [night for night in find_cohort(data) if wanted(night.subject)]:
        return cohort_tables(recordings[:most], named={})
    if paths := [path for path in sleep_edf_files(data) if wanted(subject_of(path))]:
        return list(map(read_band_table, paths[:most]))
    raise InputError(f"{data}: it has no nights of {cohort}.")


def print_table(header, rows):
    """In Markdown, from a mapping of each row's name to its cells."""
    lines = [header, ["---"] * len(header), *([name, *cells] for name, cells in rows.items())]
    for line in lines:
        cells = (f"{c:.3f}".removeprefix("0") if isinstance(c, float) else str(c) for c in line)
        print(f"| {' | '.join(cells)} |")
    print()


def show_scores(scores):
    p_values = Comparison(scores, ours="shae").p_values
    rows = {
        name: [*own.pooled.figures().values(), f"{p_values[name]:.1g}" if name != "shae" else ""]
        for name, own in scores.items()
    }
    print_table(["Pooled", "Accuracy", "Kappa", "Macro-F1", *STAGES, "p"], rows)
    print_table(
        ["Expert", *STAGES], dict(zip(STAGES, scores["shae"].pooled.confusion, strict=True))
    )


def show_models(models, stem):
    sizes, weights = np.array([m.sizes for m in models]), np.array([m.weights for m in models])
    solutions = {
        "Median size": np.median(sizes, axis=0).astype(int),
        "Range": [f"{own.min()}-{own.max()}" for own in sizes.T],
        "Mean weight": weights.mean(axis=0).tolist(),
        "SD": weights.std(axis=0).tolist(),
    }
    print_table(["Over folds", *ROLES], solutions)

    first, shares = models[0], np.mean([model.feature_shares for model in models], axis=0)
    about = {topic: [bool(re.search(topic, name)) for name in first.features] for topic in TOPICS}
    rows = {
        topic.replace("|", " or "): [f"{share:.0%}" for share in (*shares @ own, np.mean(own))]
        for topic, own in about.items()
        if any(own)
    }
    print_table(["Share of SHAP", *ROLES, "Share of features"], rows)
    plot_shap_map(ROLES, first.features, shares).savefig(f"{stem}-shap.png")
    plot_search(ROLES, first.sizes, first.weights, first.history).savefig(f"{stem}-search.png")


def experiment(data, work, quick, cohort, jobs, scheduler):
    workers = Workers(jobs, scheduler)
    nights = nights_of(data, quick, cohort)
    n_folds = 2 if quick else COHORTS[cohort][1] or len({night.subject for night in nights})
    recipe = QUICK if quick else ShaeRecipe()
    result = cross_validate(subject_folds(nights, n_folds), recipe, work / "shae", workers)
    show_scores(result.scores)
    show_models(result.models, work / "shae" / cohort)
    figures = {name: round(own.pooled.macro_f1, 4) for name, own in result.scores.items()}
    return {
        **figures,
        "features": len(nights[0].features),
        "details": result.scores["shae"].as_json(),
    }


if __name__ == "__main__":
    run(experiment, cohort={"choices": COHORTS, "default": "sleep-edf-20"}, **ON_WORKERS)
