"""AdamW with gradient accumulation and early stopping, for any model."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax
from jaxtyping import Array, PyTree
from rich.console import Console
from rich.progress import Progress

from nap_jax.core.errors import InputError
from nap_jax.training.devices import Loss, gradient_adder, replicated, scattered
from nap_jax.training.run_folder import History, RunFolder


@dataclass(frozen=True)
class Schedule:
    steps: int
    """Optimiser steps at most."""
    learning_rate: float = 1e-3
    anneal: bool = True
    """Warm up, then decay along a cosine; otherwise hold the rate constant."""
    weight_decay: float = 0.01
    accumulate: int = 1
    """Batches a step."""
    check_every: int = 100
    """Steps between validations, and between checkpoints."""
    patience: int = 15
    """Stop after this many validations without a new best."""
    seed: int = 0

    def __post_init__(self) -> None:
        if min(self.steps, self.accumulate, self.check_every, self.patience) < 1:
            raise InputError(
                "Each of steps, accumulate, check_every and patience must be 1 or more."
            )


@dataclass(frozen=True, eq=False)
class Task:
    """What to learn. The loop knows nothing else about the model or the data."""

    name: str
    loss: Loss
    """Equal losses share their compiled code, so a frozen dataclass makes a good one."""
    sample: Callable[[np.random.Generator], PyTree]
    """Draws a batch: arrays whose first axis runs over examples. Each new shape compiles once."""
    validate: Callable[[PyTree], float] | None = None
    """Higher is better. Without it, the last parameters count as the best."""
    together_on_cpu: int | None = 1
    """How many examples a CPU core works on at once. None, for all, needs no `lax.scan`, inside
    which a CPU's convolutions are several times slower."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Saved with the run, which resumes only under the same."""


@dataclass(frozen=True, eq=False)
class Trained:
    params: PyTree
    history: History
    """At each check: `step`, the mean `loss` since the last, and the `validation` score."""


def train(task: Task, params: PyTree, schedule: Schedule, folder: Path | None = None) -> Trained:
    """Fit `params`, and return those that validated best, the starting ones included.

    With a `folder`, the run is logged and checkpointed there, and a second call takes it up. Each
    step's randomness comes from its number, so a resumed run equals an unbroken one.
    """
    run = folder and RunFolder(folder, {**task.settings, "schedule": asdict(schedule)})
    params = jax.device_get(params)
    state = {"params": params, "optimiser": _optimiser(schedule).init(params), "best": params}
    state, history = run.restore(state) if run else (state, [])
    if not history:
        history = [_check(task, params, step=0, loss=None)]

    console = Console(stderr=True)
    with Progress(
        console=console, disable=jax.process_index() > 0 or not console.is_terminal
    ) as bar:
        line = bar.add_task(task.name, total=schedule.steps, completed=history[-1]["step"])
        while not _finished(history, schedule):
            first = history[-1]["step"]
            steps = range(first, min(first + schedule.check_every, schedule.steps))
            live, losses = replicated((state["params"], state["optimiser"])), []
            for step in steps:
                live, loss = take_step(task, schedule, live, step)
                losses.append(loss)
                # Staying one step ahead overlaps sampling with computing, and queues no more.
                losses[max(0, len(losses) - 2)].block_until_ready()
                bar.advance(line)
            params, moments = jax.device_get(live)
            history = [*history, _check(task, params, steps.stop, float(np.mean(losses)))]
            best = params if _checks_since_best(history) == 0 else state["best"]
            state = {"params": params, "optimiser": moments, "best": best}
            if run:
                run.save(state, history)
    return Trained(state["best"], history)


def take_step(task: Task, schedule: Schedule, live: PyTree, step: int) -> tuple[PyTree, Array]:
    """One optimiser step on `live`, the replicated parameters and optimiser state; and its loss."""
    rng = np.random.default_rng([schedule.seed, step])
    add_gradient = gradient_adder(task.loss, task.together_on_cpu)
    totals = _zero_totals(live[0])
    for _ in range(schedule.accumulate):
        batch = scattered(task.sample(rng))
        totals = add_gradient(totals, live[0], batch, rng.integers(2**32, dtype=np.uint32))
    return _updater(schedule)(live, totals)


def start(params: PyTree, schedule: Schedule) -> PyTree:
    """What `take_step` starts from."""
    return replicated((params, _optimiser(schedule).init(params)))


def _optimiser(schedule: Schedule) -> optax.GradientTransformation:
    rate: optax.ScalarOrSchedule = schedule.learning_rate
    if schedule.anneal:
        warm_up = schedule.steps // 20
        rate = optax.warmup_cosine_decay_schedule(0.0, rate, warm_up, schedule.steps)
    adamw = optax.adamw(rate, weight_decay=schedule.weight_decay)
    return optax.chain(optax.clip_by_global_norm(1.0), adamw)


@jax.jit
def _zero_totals(params: PyTree) -> PyTree:
    # Multiplying, unlike `zeros_like`, keeps the parameters' devices.
    zeros = jax.tree.map(lambda leaf: leaf * 0, params)
    return jnp.sum(jax.tree.leaves(zeros)[0]), zeros


@cache
def _updater(schedule: Schedule) -> Callable[[PyTree, PyTree], tuple[PyTree, Array]]:
    @jax.jit
    def update(live: PyTree, totals: PyTree) -> tuple[PyTree, Array]:
        params, moments = live
        loss, gradient = jax.tree.map(lambda total: total / schedule.accumulate, totals)
        changes, moments = _optimiser(schedule).update(gradient, moments, params)
        return (optax.apply_updates(params, changes), moments), loss

    return update


def _check(task: Task, params: PyTree, step: int, loss: float | None) -> dict[str, Any]:
    if loss is not None and not np.isfinite(loss):
        raise InputError(f"{task.name} diverged by step {step}; lower the learning rate.")
    return {"step": step, "loss": loss, "validation": task.validate and task.validate(params)}


def _checks_since_best(history: History) -> int:
    if history[-1]["validation"] is None:
        return 0
    return len(history) - 1 - int(np.argmax([check["validation"] for check in history]))


def _finished(history: History, schedule: Schedule) -> bool:
    return history[-1]["step"] >= schedule.steps or _checks_since_best(history) >= schedule.patience
