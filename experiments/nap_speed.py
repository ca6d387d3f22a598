"""A training step of the paper's NAP: ours against eager PyTorch, on the same sampled shapes.

    python experiments/nap_speed.py                            # two cores: about 3 minutes
    python experiments/nap_speed.py --steps 5000 --compiled    # a whole run, for a GPU

It needs PyTorch, which nap-jax itself does not. The streams are random, so `--data` is not used.
Both sides draw their batches inside the timed loop; only ours pads them.
The result is in docs/results.md.
"""

import os
import time
from dataclasses import replace

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")  # The two share one GPU.

import jax
import numpy as np
import torch
from _shared import run
from _torch_nap import TorchNap
from flax.traverse_util import flatten_dict

from nap_jax.core.streams import Streams
from nap_jax.nap.buckets import bucket_for
from nap_jax.nap.cohort import pack
from nap_jax.nap.model import Nap, initial_params
from nap_jax.nap.presets import PRESETS
from nap_jax.nap.sampling import Sampler
from nap_jax.nap.training import nap_task
from nap_jax.training.loop import start, take_step

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def random_cohort(eeg, eog):
    rng = np.random.default_rng(0)

    def night():
        grids = {n: rng.dirichlet(np.ones(5), (900, c, 3)) for n, c in (("eeg", eeg), ("eog", eog))}
        return Streams(grids, stages=rng.integers(5, size=900))

    return pack(night() for _ in range(16))


def by_modality(batch, draw):
    grids, first = {}, 0
    for channels, predictors in draw.streams.values():
        own = batch.probabilities[:, :, first : first + channels, :predictors]
        grids[int(batch.modality[0, first])] = torch.tensor(own, device=DEVICE)
        first += channels
    return grids


def time_jax(recipe, sampler, params, draws):
    queue, weights = iter(draws), np.ones((32, 5), np.float32)

    def sample(rng):
        draw = next(queue)
        return sampler.fill(draw, bucket_for(draw.shape, sampler.buckets), rng), weights

    task = replace(nap_task(sampler.cohort, [], recipe), sample=sample)
    live, began = start(params, recipe.schedule), time.perf_counter()
    for step in range(len(draws) // recipe.schedule.accumulate):
        live, _ = take_step(task, recipe.schedule, live, step)
    jax.block_until_ready(live)
    return time.perf_counter() - began


def time_torch(recipe, sampler, model, draws):
    optimiser = torch.optim.AdamW(model.parameters(), 1e-3, fused=True)
    rng, began = np.random.default_rng(0), time.perf_counter()
    for count, draw in enumerate(draws, 1):
        batch = sampler.fill(draw, draw.shape, rng)
        logits, stages = model(by_modality(batch, draw)), torch.tensor(batch.stages, device=DEVICE)
        torch.nn.functional.cross_entropy(logits.flatten(0, 1), stages.flatten().long()).backward()
        if count % recipe.schedule.accumulate == 0:
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
    next(model.parameters()).cpu()  # Waits for a GPU.
    return time.perf_counter() - began


def largest_difference(recipe, sampler, params, model, draw):
    batch = sampler.fill(draw, draw.shape, np.random.default_rng(0))
    apply = jax.jit(Nap(recipe.model).apply)
    ours = apply({"params": params}, batch.probabilities[0], batch.modality[0]).logits
    theirs = model.eval()(by_modality(batch, draw))[0].detach().cpu().numpy()
    model.train()
    return float(np.abs(ours - theirs).max())


def experiment(data, work, quick, steps, compiled, channels):
    jax.config.update("jax_enable_compilation_cache", False)
    recipe = PRESETS["paper"]
    if quick:
        recipe, steps = recipe.but(subsets=False, lengths=(48, 48), accumulate=1), 2
    cohort, rng = random_cohort(*channels), np.random.default_rng(1)
    sampler = Sampler(cohort, recipe.model.modalities, recipe.sampling)
    on_host = replace(sampler, cohort=replace(cohort, table=np.array(cohort.file)))
    draws = [sampler.draw(rng) for _ in range(steps * recipe.schedule.accumulate)]
    params = jax.device_get(initial_params(recipe.model, jax.random.key(0)))
    model = TorchNap(recipe.model, flatten_dict(params, sep="/")).to(DEVICE)
    widest = max(draws, key=lambda draw: (len(draw.streams), np.prod(draw.shape)))
    if (difference := largest_difference(recipe, on_host, params, model, widest)) > 0.01:
        raise SystemExit(f"The two models are not the same: their logits differ by {difference}.")

    # A first pass includes compiling, and later ones do not. The sides take turns.
    sides = {
        "jax": lambda: time_jax(recipe, sampler, params, draws),
        "torch": lambda: time_torch(recipe, on_host, model, draws),
    }
    if compiled:
        fused = torch.compile(model, dynamic=True)
        sides["torch_compile"] = lambda: time_torch(recipe, on_host, fused, draws)
    passes = [{name: timed() for name, timed in sides.items()} for _ in range(2 if compiled else 3)]
    step_ms = {name: round(min(p[name] for p in passes[1:]) / steps * 1e3, 1) for name in sides}
    return {
        "device": {"jax": jax.default_backend(), "torch": DEVICE},
        "buckets": len(sampler.buckets),
        "step_ms": step_ms,
        "whole_run_s": {name: round(seconds, 1) for name, seconds in passes[0].items()},
        "speed_up": round(step_ms["torch"] / step_ms["jax"], 2),
        "largest_difference": difference,
    }


if __name__ == "__main__":
    run(
        experiment,
        steps={"type": int, "default": 20},
        compiled={"action": "store_true", "help": "also time torch.compile"},
        channels={"type": int, "nargs": 2, "default": [2, 1], "help": "of EEG and of EOG"},
    )
