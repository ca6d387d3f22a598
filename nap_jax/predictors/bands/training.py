"""Training a band-power network on nights, naps and days, from any lead."""

import math
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TypeVar

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Array, Float, Int, PRNGKeyArray, PyTree

from nap_jax.core.stages import UNSCORED, W
from nap_jax.io.band_tables import BandNight
from nap_jax.io.prepared_nights import PreparedNight
from nap_jax.predictors.bands.inputs import BANDS, N_INPUTS, band_inputs
from nap_jax.training.loop import Schedule, Task, train
from nap_jax.training.losses import cross_entropy, stage_weights

_DAY = 2880

Night = TypeVar("Night", BandNight, PreparedNight)


@dataclass(frozen=True)
class BandRecipe:
    schedule: Schedule = Schedule(
        steps=3000, learning_rate=5e-3, weight_decay=0.1, check_every=1000
    )
    segments: int = 16
    length: int = 128
    balance: float = 0.4
    naps: float = 0.15
    """The share of segments that come from a crop of 10 minutes to 2 hours, scaled on its own."""
    days: float = 0.15
    """The share that come from a night lengthened with wake, up to 24 hours."""
    blends: float = 0.25
    """The share mixed with another EEG: a lead between two, or an EOG against a mastoid."""
    colour: float = 0.25
    """The SD of a log gain on each band, as another lead or amplifier would have."""
    contrast: float = 0.08
    """The SD of the log of a factor on how far each band swings, as another noise floor gives."""
    offset: float = 0.1
    """The SD of a shift of each input."""

    def with_steps(self, steps: int) -> "BandRecipe":
        return replace(self, schedule=replace(self.schedule, steps=steps))

    def shortened(self, effort: float) -> "BandRecipe":
        return self.with_steps(math.ceil(self.schedule.steps * effort))


@dataclass(frozen=True)
class _Loss:
    network: nn.Module

    def __call__(self, params: PyTree, segment: PyTree, key: PRNGKeyArray) -> tuple[Array, Array]:
        inputs, present, stages, weights = segment
        logits = self.network.apply({"params": params}, inputs, present)
        return cross_entropy(logits, stages, weights)  # type: ignore[arg-type]


def fit_network(
    network: nn.Module, nights: Sequence[BandNight], recipe: BandRecipe, folder: Path | None = None
) -> PyTree:
    """The network's parameters, after training on a random channel of each night."""
    task, params = band_task(network, nights, recipe, lambda night, _: night)
    task = replace(task, settings={**task.settings, "nights": [night.name for night in nights]})
    return train(task, params, recipe.schedule, folder).params


def band_task(
    network: nn.Module,
    nights: Sequence[Night],
    recipe: BandRecipe,
    read: Callable[[Night, np.random.Generator], BandNight],
) -> tuple[Task, PyTree]:
    """What to learn, and the parameters to start from. A night is `read` whenever it is drawn."""
    weights = stage_weights((night.stages for night in nights), recipe.balance)
    lengths = np.array([len(night.stages) for night in nights])

    def segment(night: Night, rng: np.random.Generator) -> PyTree:
        return *draw_segment(read(night, rng), recipe, rng), weights

    def sample(rng: np.random.Generator) -> PyTree:
        chosen = rng.choice(len(nights), recipe.segments, p=lengths / lengths.sum())
        segments = [segment(nights[index], rng) for index in chosen]
        return tuple(np.stack(part) for part in zip(*segments, strict=True))

    key = jax.random.key(recipe.schedule.seed)
    params = jax.jit(network.init)(key, np.zeros((1, N_INPUTS)), np.ones(1, bool))["params"]
    name, settings = type(network).__name__, {"recipe": asdict(recipe)}
    return Task(name, _Loss(network), sample, None, recipe.segments, settings), params


def draw_segment(night: BandNight, recipe: BandRecipe, rng: np.random.Generator) -> PyTree:
    """Inputs, presence and stages of a stretch of a recording that a user might have brought."""
    epochs = _draw_recording(night.stages, recipe, rng)
    log_power, modality = _draw_lead(night, recipe, rng)
    # Starting up to half a segment outside lets the recording's ends be seen as often as the rest.
    last, half = max(len(epochs) - recipe.length, 0), recipe.length // 2
    first = np.clip(rng.integers(-half, last + half), 0, last)
    stretch = slice(first, first + recipe.length)
    inputs = band_inputs(log_power[epochs], modality)[stretch]
    inputs[:, :-1] += rng.normal(0, recipe.offset, N_INPUTS - 1) * inputs[:, :-1].any(0)
    padding = (0, recipe.length - len(inputs))
    return (
        np.pad(inputs, (padding, (0, 0))),
        np.arange(recipe.length) < len(inputs),
        np.pad(night.stages[epochs[stretch]], padding, constant_values=UNSCORED),
    )


def _draw_recording(
    stages: Int[np.ndarray, " epoch"], recipe: BandRecipe, rng: np.random.Generator
) -> Int[np.ndarray, " kept"]:
    """The night's epochs in the order of a nap, of a whole day or of the night itself."""
    night, wake, kind = np.arange(len(stages)), np.flatnonzero(stages == W), rng.random()
    if kind < recipe.naps:
        length = min(round(20 * 12 ** rng.random()), len(night))
        return night[rng.integers(len(night) - length + 1) :][:length]
    if kind < recipe.naps + recipe.days and len(wake) and len(night) < _DAY:
        day = np.resize(wake, rng.integers(_DAY - len(night)))
        return np.insert(day, rng.integers(len(day) + 1), night)
    return night


def _draw_lead(
    night: BandNight, recipe: BandRecipe, rng: np.random.Generator
) -> tuple[Float[np.ndarray, "epoch band"], str]:
    channel = rng.integers(len(night.modalities))
    modality, log_power = night.modalities[channel], night.log_power[:, channel]
    others = [i for i, kind in enumerate(night.modalities) if kind == "eeg" and i != channel]
    if others and rng.random() < recipe.blends:
        other = night.log_power[:, rng.choice(others)]
        log_power = np.log(np.exp(log_power) + np.exp(other + rng.normal()))
    middle = log_power.mean(0)
    swing = (log_power - middle) * rng.lognormal(0, recipe.contrast, len(BANDS))
    return (middle + rng.normal(0, recipe.colour, len(BANDS)) + swing).astype(np.float32), modality
