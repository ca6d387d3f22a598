"""Smoke tests of U-Sleep, DeepResNet and SleepTransformer, and their cost on a CPU.

    python experiments/deep_predictors.py --data DIR

Each small preset learns a simulated cohort, and then real wake and N3 epochs in five folds by
subject, beside a threshold on delta over beta power. Each published size takes training steps and
stages a night. About 7 minutes on one core. The result is in docs/predictor-training.md.
"""

import time

import jax
import numpy as np
from _shared import run
from _throughput import nights_per_second

from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import N3, STAGES
from nap_jax.evaluation.metrics import rounded
from nap_jax.evaluation.splits import all_but, hold_out, subject_folds
from nap_jax.predictors.deep.predictor import NETWORKS, DeepModel
from nap_jax.predictors.deep.training import settled
from nap_jax.predictors.learners import learner_for
from nap_jax.signals.simulator import simulate_night
from nap_jax.signals.spectra import band_powers, median_welch
from nap_jax.training.loop import start, take_step
from nap_jax.workflows.predictor_cache import ScoredSignals
from nap_jax.workflows.predictor_training import fit_predictor, night_cache, score_predictor

RATE = 128


def simulated(count):
    for seed in range(count):
        night = simulate_night(2, eog=[], seed=seed)
        yield ScoredSignals(night.recording, night.hypnogram.stages, str(seed))


def wake_and_n3(data):
    """Each person's epochs as one night, shuffled so that neighbours give nothing away."""
    with np.load(data / "ucd" / "wake_n3_epochs.npz") as table:
        signal, stages, subjects = table["signal"], table["stages"], table["subject"]
    rng = np.random.default_rng(0)
    for subject in np.unique(subjects):
        own = rng.permutation(np.flatnonzero(subjects == subject))
        channel = Channel("EEG", "eeg", RATE, signal[own].astype("f4").ravel(), own >= 0)
        yield ScoredSignals(Recording(str(subject), (channel,)), stages[own], str(subject))


def threshold_accuracy(training, test):
    def ratio_and_truth(nights):
        epochs = np.concatenate([n.recording.channels[0].samples for n in nights])
        spectra = median_welch(epochs.reshape(-1, 30 * RATE), RATE, 4)
        delta, beta = band_powers(*spectra, [(0.5, 4), (16, 30)]).T
        return delta / np.maximum(beta, 1e-12), np.concatenate([n.stages for n in nights]) == N3

    ratio, truth = ratio_and_truth(training)
    threshold = max(ratio, key=lambda cut: np.mean((ratio > cut) == truth))
    ratio, truth = ratio_and_truth(test)
    return np.mean((ratio > threshold) == truth)


def learned(name, known, test, steps, cache):
    """The agreement on `test` of the small preset, cut to so many steps."""
    learner = learner_for(name, "small", ["eeg"], steps=steps, check_every=max(steps // 2, 1))
    store = night_cache(learner, cache, {})
    training, validation, unseen = (store.fill(own)[0] for own in (*hold_out(known, 8), test))
    return score_predictor(fit_predictor(learner, training, validation)[0], unseen)["voted"].pooled


def at_full_size(name, nights, cache):
    learner = learner_for(name, "paper", ["eeg"], batch=8, anneal=False)
    task, params = learner.task(night_cache(learner, cache, {}).fill(nights)[0])
    live, _ = jax.block_until_ready(
        take_step(task, learner.schedule, start(params, learner.schedule), 0)
    )
    began = time.process_time()
    (moved, _), loss = jax.device_get(take_step(task, learner.schedule, live, 1))
    seconds = time.process_time() - began
    group = jax.tree.map(lambda leaf: leaf[0], task.sample(np.random.default_rng(0)))
    model = DeepModel(
        learner.network, settled(learner.network, moved, [group]), learner.preprocessing
    )
    return {
        "parameters": sum(leaf.size for leaf in jax.tree.leaves(params)),
        "loss": round(float(loss), 3),
        "all_moved": jax.tree.all(jax.tree.map(lambda a, b: bool((a != b).any()), params, moved)),
        "cpu_seconds_a_step": round(seconds, 1),
        "nights_per_cpu_second": nights_per_second(model, clock=time.process_time),
    }


def experiment(data, work, quick):
    cache, nights = work / "deep_predictors", list(simulated(4 if quick else 12))
    folds = subject_folds(list(wake_and_n3(data)), 5)
    splits = [(all_but(folds, index), folds[index]) for index in range(1 if quick else 5)]
    figures = {"threshold": rounded(np.mean([threshold_accuracy(*split) for split in splits]))}
    for name in ["sleeptransformer"] if quick else NETWORKS:
        f1 = learned(name, *hold_out(nights, 4), 2 if quick else 600, cache).f1
        real = [learned(name, *split, 2 if quick else 200, cache).accuracy for split in splits]
        figures[name] = {
            "simulated_f1": dict(zip(STAGES, map(rounded, f1), strict=True)),
            "wake_or_n3": rounded(np.mean(real)),
            "by_fold": list(map(rounded, real)),
            **({} if quick else at_full_size(name, nights, cache)),
        }
        print(name, figures[name], flush=True)
    return figures


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 1)  # A batch here is one group, for one device.
    run(experiment)
