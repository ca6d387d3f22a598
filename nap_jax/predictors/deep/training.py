"""Training a deep predictor on class-balanced windows, drawn from a cohort on disk.

The loop's example is a group of windows from different nights, and batch norm takes its statistics
within the group (ghost batch norm). The statistics for staging are measured afresh for the
parameters at hand. So training has no state but the optimiser's, and neither the number of devices
nor a resumed run changes the result.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, PRNGKeyArray, PyTree

from nap_jax.core.errors import InputError
from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.io.prepared_nights import PreparedNight
from nap_jax.predictors.deep.inputs import network_inputs
from nap_jax.predictors.deep.layers import Network
from nap_jax.predictors.deep.predictor import DeepModel, sizes_of
from nap_jax.training.loop import Schedule, Task
from nap_jax.training.losses import cross_entropy

_SETTLING_GROUPS = 16
_BLANKED = 0.1
"""The share of windows that lose a stretch, as at a failed lead or in a very short recording."""


@dataclass(frozen=True)
class DeepLearner:
    network: Network
    preprocessing: Mapping[str, Any]
    schedule: Schedule
    batch: int = 32
    """Windows a batch."""
    group: int = 8
    """Windows that share the statistics of batch norm, and so a device."""

    prepare = staticmethod(network_inputs)

    def __post_init__(self) -> None:
        if self.batch < 1 or self.batch % self.group:
            raise InputError(f"The batch must be a multiple of {self.group}, not {self.batch}.")

    def task(self, nights: Sequence[PreparedNight]) -> tuple[Task, PyTree]:
        """What to learn, and the parameters to start from."""
        draw_group = group_sampler(nights, self.network.window, self.group)

        def sample(rng: np.random.Generator) -> PyTree:
            return _stacked([draw_group(rng) for _ in range(self.batch // self.group)])

        settings = {"network": sizes_of(self.network), "batch": self.batch, "group": self.group}
        name, loss = type(self.network).__name__, _Loss(self.network)
        task = Task(name, loss, sample, together_on_cpu=None, settings=settings)
        rng = np.random.default_rng(self.schedule.seed)
        return task, initial_params(self.network, draw_group(rng), rng)

    def model(self, params: PyTree, nights: Sequence[PreparedNight]) -> DeepModel:
        draw_group = group_sampler(nights, self.network.window, self.group)
        rng = np.random.default_rng(self.schedule.seed)
        groups = [draw_group(rng) for _ in range(_SETTLING_GROUPS)]
        return DeepModel(self.network, settled(self.network, params, groups), self.preprocessing)


def group_sampler(
    nights: Sequence[PreparedNight], window: int, size: int
) -> Callable[[np.random.Generator], PyTree]:
    """Draws the inputs, presence and stages of `size` windows.

    Each lies at random around an epoch, for which first the stage is drawn, then a night that has
    it, and then a channel that is usable there.
    """
    having = {stage: [n for n in nights if stage in n.stages] for stage in range(N_STAGES)}
    stages = [stage for stage, own in having.items() if own]

    def draw_window(rng: np.random.Generator) -> PyTree:
        stage = rng.choice(stages)
        night = having[stage][rng.integers(len(having[stage]))]
        epoch, channel = rng.choice(np.argwhere((night.usable & (night.stages == stage)).T))
        first = np.clip(epoch - rng.integers(window), 0, max(len(night.stages) - window, 0))
        stretch = slice(first, first + window)
        present = night.usable[channel, stretch].copy()
        if rng.random() < _BLANKED:
            present[slice(*np.sort(rng.integers(-window // 2, 3 * window // 2, 2).clip(0)))] = False
            present[epoch - first] = True
        # A night shorter than the window is filled up with its last epoch, marked as absent.
        filled = np.arange(window).clip(max=len(present) - 1)
        present = np.pad(present, (0, window - len(present)))
        labels = np.where(present, night.stages[stretch][filled], UNSCORED)
        return night.inputs(channel, stretch)[filled], present, labels

    return lambda rng: _stacked([draw_window(rng) for _ in range(size)])


def initial_params(network: Network, group: PyTree, rng: np.random.Generator) -> PyTree:
    """LeCun-normal kernels. Drawing them with JAX would take longer to compile than the network."""
    inputs, present, _ = group
    shapes = jax.eval_shape(
        partial(network.init, training=False), jax.random.key(0), inputs.astype("f4"), present
    )

    def drawn(path: Any, leaf: jax.ShapeDtypeStruct) -> np.ndarray:
        if (name := path[-1].key) == "kernel":
            return rng.normal(0, np.prod(leaf.shape[:-1]) ** -0.5, leaf.shape).astype(np.float32)
        return np.full(leaf.shape, {"scale": 1, "bias": 0}[name], np.float32)

    return jax.tree.map_with_path(drawn, shapes["params"])


def settled(network: Network, params: PyTree, groups: Sequence[PyTree]) -> PyTree:
    """The parameters, with each batch norm's mean and variance over all of these groups."""
    params = jax.device_put(params)
    found = [_statistics(network, params, *group[:2]) for group in groups]
    of_groups = flatten_dict(_stacked(found))
    pooled = {path: values.mean(0) for path, values in of_groups.items()}
    for *layer, name in of_groups:
        if name == "mean":
            pooled[*layer, "var"] += of_groups[*layer, "mean"].var(0)
    return {"params": params, "batch_stats": unflatten_dict(pooled)}


@dataclass(frozen=True)
class _Loss:
    network: Network

    def __call__(self, params: PyTree, group: PyTree, key: PRNGKeyArray) -> tuple[Array, Array]:
        inputs, present, stages = group
        logits, _ = _in_training(self.network, params, inputs, present, key)
        return cross_entropy(logits.reshape(-1, N_STAGES), stages.ravel(), jnp.ones(N_STAGES))


def _in_training(
    network: Network, params: PyTree, inputs: Array, present: Array, key: PRNGKeyArray
) -> tuple[Array, PyTree]:
    return network.exactly(
        {"params": params}, inputs, present, training=True, rngs=key, mutable="batch_stats"
    )


@partial(jax.jit, static_argnums=0)
def _statistics(network: Network, params: PyTree, inputs: Array, present: Array) -> PyTree:
    return _in_training(network, params, inputs, present, jax.random.key(0))[1]["batch_stats"]


def _stacked(trees: Sequence[PyTree]) -> PyTree:
    return jax.tree.map(lambda *leaves: np.stack(leaves), *trees)
