"""What the benchmark times in Python, ours and the peers', each in a process of its own.

    python _benchmark_calls.py TASK [NAME=VALUE]... -- PATH...

A task returns a function of one path, and only the calls of that are timed. Libraries and models
load within the first call. The last line of output is JSON: each call's wall and CPU seconds.
"""

import json
import sys
import time
from functools import cache
from importlib.resources import files
from pathlib import Path

GSSC_CHUNK = 32
"""Epochs at once. Its default, the whole night, takes longer and needs more memory."""


def yasa_package():
    def call(path):
        import mne
        import yasa

        load_once()
        # Preloading is no faster, and needs a third more memory.
        raw = mne.io.read_raw_edf(path, verbose="error")
        for name in raw.ch_names:
            yasa.SleepStaging(raw, eeg_name=name).predict()

    @cache
    def load_once():
        import joblib

        joblib.load = cache(joblib.load)  # It would read its classifier for every channel.

    return call


def gssc_package():
    def call(path):
        import mne

        raw = mne.io.read_raw_edf(path, preload=True, verbose="error")
        # One channel at a time: by default it would also stage every pair of an EEG and an EOG.
        for name in raw.ch_names:
            eeg, eog = ([], [name]) if name.startswith("E") else ([name], [])
            model().mne_infer(raw.copy().pick([name]), eeg=eeg, eog=eog)

    @cache
    def model():
        import torch
        from gssc.infer import EEGInfer

        # The package cannot load its own networks on PyTorch 2.6 and later.
        paths = (files("gssc.nets") / f"{name}_net_v1.pt" for name in ("sig", "gru"))
        networks = (torch.load(path, weights_only=False) for path in paths)
        return EEGInfer(*networks, use_cuda=False, chunk_n=GSSC_CHUNK)

    return call


def ours():
    import nap_jax

    return nap_jax


def stage(**options):
    stager = cache(lambda: ours().Stager.load(**options))
    return lambda path: stager()(path).hypnogram.probabilities


def fuse():
    fuser = cache(lambda: ours().Fuser.load())
    return lambda path: fuser()(ours().read_streams(path)).probabilities


def report(night, out):
    result = ours().stage(night, predictors="bandnet", method="vote")
    return lambda _: result.save(out)


def inspect():
    return lambda path: ours().load_recording(path)


def stats():
    return lambda path: ours().sleep_statistics(ours().read_hypnogram(path))


def evaluate(truth):
    return lambda path: ours().evaluate(*map(ours().read_hypnogram, (path, truth))).as_json()


def train(steps):
    return lambda nights: ours().train_nap(nights, steps=int(steps), buckets=1)


def shae_features():
    return lambda cohort: ours().read_nights(cohort)


def shae_fit():
    return lambda cohort: ours().fit_shae(cohort)


def main(task, *arguments):
    split = arguments.index("--")
    call = globals()[task](**dict(option.split("=", 1) for option in arguments[:split]))
    times = []
    for path in arguments[split + 1 :]:
        wall, cpu = time.perf_counter(), time.process_time()
        output = call(Path(path))
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
        output = output.tolist() if hasattr(output, "tolist") else None  # Frees a large result.
    backend = sys.modules["jax"].default_backend() if "jax" in sys.modules else "cpu"
    print(json.dumps({"times": times, "output": output, "backend": backend}))


if __name__ == "__main__":
    main(*sys.argv[1:])
