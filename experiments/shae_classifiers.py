"""Five kinds of base classifier on Sleep-EDF-20, five folds by subject.

    python experiments/shae_classifiers.py --data DIR

Each is one five-class model on all features with context, untuned. The SVM is slow, so all learn
from the same 1,000 epochs a stage and are tested on every fourth epoch. Needs the extra
`catboost`. About 2 minutes on one core. The result is in docs/shae.md.
"""

from collections import Counter, defaultdict
from functools import partial
from time import process_time

import numpy as np
from _shared import run
from shae_sleep_edf import SLIGHT, nights_of, print_table
from sklearn.ensemble import RandomForestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from nap_jax.core.stages import STAGES
from nap_jax.evaluation.metrics import agreement
from nap_jax.evaluation.splits import all_but, subject_folds
from nap_jax.shae.epochs import Epochs
from nap_jax.shae.trees import CatBoost, Effort, Task, XGBoost


def boosted(library, examples, rows, effort):
    (trees,) = library.fit(examples.rows, examples.weights, [Task(examples.labels, seed=0)], effort)
    return trees.margins(rows).argmax(axis=1)


def forest(examples, rows, effort):
    return RandomForestClassifier(effort.rounds, random_state=0).fit(*examples).predict(rows)


def svm(examples, rows, effort):
    return SVC().fit(*examples).predict(rows)


def neighbours(examples, rows, effort):
    """It takes no weights, so to it the stages are equally common."""
    return KNeighborsClassifier(15).fit(examples.rows, examples.labels).predict(rows)


CLASSIFIERS = {
    "CatBoost": partial(boosted, CatBoost),
    "XGBoost": partial(boosted, XGBoost),
    "Random forest": forest,
    "SVM": svm,
    "k-NN": neighbours,
}


def experiment(data, work, quick):
    folds = subject_folds(nights_of(data, quick), 2 if quick else 5)
    effort = SLIGHT if quick else Effort(epochs_per_stage=1000, rounds=100, step=0.15)
    truth, predicted, seconds = [], defaultdict(list), Counter()
    for index, fold in enumerate(folds):
        examples = Epochs.of(all_but(folds, index), True).sample(effort.epochs_per_stage, seed=0)
        scaler, test = StandardScaler().fit(examples.rows), Epochs.of(fold, True)
        examples = examples._replace(rows=scaler.transform(examples.rows))
        truth.append(test.stages[::4])
        for name, classify in CLASSIFIERS.items():
            started = process_time()
            predicted[name].append(classify(examples, scaler.transform(test.rows[::4]), effort))
            seconds[name] += process_time() - started

    results = {n: agreement(*map(np.concatenate, (truth, own))) for n, own in predicted.items()}
    rows = {n: [*own.figures().values(), round(seconds[n])] for n, own in results.items()}
    print_table(["Pooled", "Accuracy", "Kappa", "Macro-F1", *STAGES, "CPU s"], rows)
    return {name: round(own.macro_f1, 4) for name, own in results.items()}


if __name__ == "__main__":
    run(experiment)
