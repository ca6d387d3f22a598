"""A trained U-Sleep, DeepResNet or SleepTransformer, staging whole channels."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any, Self

import flax.linen as nn
import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Bool, Float, PyTree

from nap_jax.core.recording import Channel
from nap_jax.core.stages import N_STAGES
from nap_jax.io.model_file import ModelFile
from nap_jax.predictors.deep.deepresnet import DeepResNet
from nap_jax.predictors.deep.inputs import network_inputs
from nap_jax.predictors.deep.layers import Network
from nap_jax.predictors.deep.sleeptransformer import SleepTransformer
from nap_jax.predictors.deep.usleep import USleep

NETWORKS = {network.__name__.lower(): network for network in (USleep, DeepResNet, SleepTransformer)}

_WINDOWS_AT_ONCE = 8


@dataclass(frozen=True, eq=False)
class DeepModel:
    network: Network
    variables: PyTree
    """The parameters, and the statistics of the batch norms."""
    preprocessing: Mapping[str, Any]

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        variables = jax.device_put(unflatten_dict(file.arrays, sep="/"))
        return cls(file.configured(NETWORKS[file.kind]), variables, file.preprocessing)

    def file(self) -> ModelFile:
        arrays = flatten_dict(jax.device_get(self.variables), sep="/")
        kind = type(self.network).__name__.lower()
        return ModelFile(kind, arrays, sizes_of(self.network), self.preprocessing)

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        inputs = network_inputs(channel, self.preprocessing)
        return self.from_inputs(inputs, channel.usable, channel.modality)

    def from_inputs(
        self,
        inputs: Float[np.ndarray, "epoch *input"],
        usable: Bool[np.ndarray, " epoch"],
        modality: str,
    ) -> Float[np.ndarray, "epoch stage"]:
        """The mean over half-overlapping windows, a fixed number at a time; NaN if not `usable`."""
        n_epochs, window = len(usable), self.network.window
        last = max(n_epochs - window, 0)
        epochs = np.r_[0 : last : (window + 1) // 2, last][:, None] + np.arange(window)
        padded = np.pad(usable, (0, window))
        epochs = epochs[padded[epochs].any(1)]

        sums = np.zeros((len(padded), N_STAGES), np.float32)
        for first in range(0, len(epochs), _WINDOWS_AT_ONCE):
            some = epochs[first : first + _WINDOWS_AT_ONCE]
            full = np.resize(some, (_WINDOWS_AT_ONCE, window))
            windows = inputs.take(full, axis=0, mode="clip"), padded[full]
            found = np.asarray(_probabilities(self.network, self.variables, *windows))
            np.add.at(sums, some, found[: len(some)])
        sums[~padded] = np.nan
        return (sums / sums.sum(-1, keepdims=True))[:n_epochs]


def sizes_of(network: Network) -> dict[str, Any]:
    """What it takes to build the network again."""
    names = (field.name for field in fields(network))
    return {name: getattr(network, name) for name in names if name not in ("parent", "name")}


@partial(jax.jit, static_argnums=0)
def _probabilities(network: Network, variables: PyTree, inputs: Array, present: Array) -> Array:
    return nn.softmax(network.exactly(variables, inputs, present, training=False))
