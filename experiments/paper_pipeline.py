"""The paper's whole pipeline, from two cohorts of raw recordings to its table.

    python experiments/paper_pipeline.py --data DIR --train COHORT --test COHORT

U-Sleep, DeepResNet and SleepTransformer learn the first cohort's EEG, and again its EOG. NAP learns
from their streams on the subjects that they never saw. All are then scored on the second cohort.
It uses a GPU if JAX sees one, and the same command resumes it after a kill. It has not been run at
full size, so there is no run time or result. `--quick` takes a minute on simulated EDF files.
"""

import hashlib
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import jax
import numpy as np
from _shared import run, shortened
from _throughput import nights_per_second

from nap_jax.core.errors import InputError
from nap_jax.core.streams import soft_vote, vote_of
from nap_jax.evaluation.comparison import Comparison
from nap_jax.evaluation.metrics import score_fusion
from nap_jax.evaluation.splits import hold_out
from nap_jax.io.atomic import write_text
from nap_jax.io.cohorts import read_cohort
from nap_jax.io.hypnograms import write_hypnogram
from nap_jax.io.results import Origin
from nap_jax.io.simulated_edf import write_simulated_edf
from nap_jax.io.streams import read_streams, write_streams
from nap_jax.nap.presets import PRESETS
from nap_jax.nap.training import fit_nap
from nap_jax.predictors.deep.predictor import NETWORKS
from nap_jax.signals.simulator import simulate_night
from nap_jax.workflows.cohorts import expert_stages
from nap_jax.workflows.predict import predict_recording
from nap_jax.workflows.predictor_cache import night_digest
from nap_jax.workflows.predictor_training import train_predictor

tell = partial(print, file=sys.stderr)


def simulated_cohort(folder, seeds):
    """The manifest of some short nights, written as EDF files with their scorings."""
    for seed in seeds:
        night = simulate_night(stages=np.repeat(np.arange(5), 4), seed=seed)
        write_simulated_edf(night.recording, folder / f"{seed}.edf")
        write_hypnogram(night.hypnogram, folder / f"{seed}.csv")
    rows = "".join(f"{seed}.edf,{seed}.csv,{seed}\n" for seed in seeds)
    write_text(folder / "cohort.csv", "recording,hypnogram,subject\n" + rows)
    return folder / "cohort.csv"


def require_apart(first, second):
    seen = {Origin.of_file(night.recording).sha256 for night in first}
    for night in second:
        if Origin.of_file(night.recording).sha256 in seen:
            raise InputError(f"{night.recording}: it is in both cohorts; test on other people.")


def streams_of(cohort, predictors, folder):
    """Each night's streams, with the expert's stages. They are computed once for these models."""
    versions = [predictor.provenance["version"] for predictor in predictors]
    for night in cohort:
        try:
            digest = hashlib.sha256(repr((versions, night_digest(night))).encode()).hexdigest()
            path, staged = folder / f"{digest[:32]}.npz", None
            if not path.exists():
                recording, staged = predict_recording(night.recording, predictors, {}, None)
                staged = replace(staged, stages=expert_stages(night, recording))
        except InputError as error:
            tell(f"Left out: {error}")
            continue
        if staged:
            write_streams(staged, path)
        yield replace(read_streams(path), subject=night.subject)


def experiment(data, work, quick, train, test, preset, steps, codes, jobs):
    work /= "paper_pipeline"
    if quick:
        train = simulated_cohort(work / "first", range(6))
        test = simulated_cohort(work / "second", range(6, 9))
        preset, steps = "small", 4
        jax.config.update("jax_disable_most_optimizations", True)  # It is nearly all compiling.
    else:
        train, test = data / train, data / test
    first, second = read_cohort(train, codes, tell), read_cohort(test, codes, tell)
    require_apart(first, second)
    print(f"Running on: {jax.devices()[0].device_kind}", flush=True)

    options = {"preset": preset, "cohort_name": train.name, "cache": work / "cache", "jobs": jobs}
    options |= {"steps": steps} if steps else {}
    predictors, speeds = [], {}
    for name in NETWORKS:
        for kind in ("eeg", "eog"):
            result = train_predictor(
                name, first, work / f"{name}-{kind}", modalities=kind, **options
            )
            for note in (*result.skipped, *result.warnings):
                tell(f"{result.predictor.name}: {note}")
            # One name for the EEG's model and the EOG's makes them one row of the table.
            predictors.append(replace(result.predictor, name=name))
        speeds[name] = nights_per_second(predictors[-2], hours=1 if quick else 8)
        print(f"{name} ({preset}): {speeds[name]} nights per second, of one channel", flush=True)

    seen = {*result.subjects["training"], *result.subjects["validation"]}
    unseen = [night for night in first if night.subject not in seen]
    training, validation = hold_out(list(streams_of(unseen, predictors, work / "streams")), 5)
    nap, _ = fit_nap(training, validation, shortened(PRESETS["paper"], quick), folder=work / "nap")
    nap = replace(nap, training_data=f"{train.name}: {len(training)} nights")
    nap.save(work / "nap" / "nap.safetensors")

    nights = list(streams_of(second, predictors, work / "streams"))
    if not nights:
        raise InputError(f"{test}: none of its nights can be used.")
    methods = {name: partial(vote_of, name) for name in NETWORKS}
    methods |= {"soft_vote": soft_vote, "nap": nap}
    comparison = Comparison({name: score_fusion(fuse, nights) for name, fuse in methods.items()})
    print(comparison)
    if quick:
        print("These nights are simulated and the models barely trained: this is no accuracy.")
    return {
        **{name: round(scores.mean(), 4) for name, scores in comparison.scores.items()},
        "simulated": quick,
        "preset": preset,
        "device": jax.devices()[0].device_kind,
        "nights_per_second": speeds,
        "details": comparison.as_json(),
    }


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 1)  # A batch has too few groups for a device a core.
    run(
        experiment,
        train={
            "type": Path,
            "default": "sleep-cassette",
            "help": "a manifest or folder, from DATA",
        },
        test={"type": Path, "default": "sleep-telemetry", "help": "the same, of other people"},
        preset={"choices": ["paper", "small"], "default": "paper", "help": "the predictors' size"},
        steps={"type": int, "help": "for each predictor, if not the preset's"},
        codes={"help": "what integer stages mean, such as aasm"},
        jobs={"type": int, "default": 1, "help": "processes that preprocess nights"},
    )
