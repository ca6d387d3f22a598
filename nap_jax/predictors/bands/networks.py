"""Small networks over a night of band powers. Absent epochs act as the night's edge."""

from functools import partial

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, PyTree

from nap_jax.core.stages import N_STAGES
from nap_jax.predictors.bands.inputs import band_inputs

# Accelerators otherwise multiply at a lower precision than the CPU, and stage differently.
Dense = partial(nn.Dense, precision="highest")

_LENGTH_STEP = 1024


class DilatedNet(nn.Module):
    """bandnet: a residual stack of dilated convolutions over epochs, each of width 3."""

    width: int = 48
    dilations: tuple[int, ...] = (1, 2, 4, 8, 16, 1)

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "epoch input"], present: Bool[Array, " epoch"]
    ) -> Float[Array, "epoch stage"]:
        x = Dense(self.width)(nn.relu(Dense(self.width)(inputs)))
        for gap in self.dilations:
            # On the CPU, shifted slices and one product are many times faster than `lax.conv`.
            h = jnp.pad(nn.LayerNorm()(x) * present[:, None], ((gap, gap), (0, 0)))
            taps = jnp.concatenate([h[: -2 * gap], h[gap:-gap], h[2 * gap :]], axis=-1)
            x = x + nn.relu(Dense(self.width)(taps))
        return Dense(N_STAGES)(nn.LayerNorm()(x))


class RecurrentNet(nn.Module):
    """A bidirectional GRU over epochs."""

    width: int = 48

    @nn.compact
    def __call__(
        self, inputs: Float[Array, "epoch input"], present: Bool[Array, " epoch"]
    ) -> Float[Array, "epoch stage"]:
        x = nn.relu(Dense(self.width)(nn.relu(Dense(self.width)(inputs))))
        states = [x, self._gru(x, present, "forward"), self._gru(x, present, "backward")]
        return Dense(N_STAGES)(nn.relu(Dense(self.width)(jnp.concatenate(states, axis=-1))))

    def _gru(
        self, x: Float[Array, "epoch width"], present: Bool[Array, " epoch"], direction: str
    ) -> Float[Array, "epoch width"]:
        shape = (self.width, 3 * self.width)
        recurrent = self.param(direction, nn.initializers.orthogonal(), shape)

        def step(state: Array, now: tuple[Array, Array]) -> tuple[Array, Array]:
            drive, is_present = now
            echo = jnp.matmul(state, recurrent, precision="highest").reshape(3, -1)
            reset, keep = nn.sigmoid(drive[:2] + echo[:2])
            state = (keep * state + (1 - keep) * jnp.tanh(drive[2] + reset * echo[2])) * is_present
            return state, state

        drives = Dense(3 * self.width)(x).reshape(len(x), 3, -1)
        reverse = direction == "backward"
        return jax.lax.scan(step, jnp.zeros(self.width), (drives, present), reverse=reverse)[1]


def predict(
    network: nn.Module, params: PyTree, log_power: Float[np.ndarray, "epoch band"], modality: str
) -> Float[np.ndarray, "epoch stage"]:
    """Stage one channel. Epochs whose powers are NaN stay NaN, and have no effect on the rest."""
    n_epochs = len(log_power)
    # Padding to a round length lets nights share compiled code.
    present = np.pad(np.isfinite(log_power).all(-1), (0, -n_epochs % _LENGTH_STEP))
    if not present.any():
        return np.full((n_epochs, N_STAGES), np.nan, np.float32)
    known = band_inputs(log_power[present[:n_epochs]], modality)
    inputs = np.zeros((len(present), known.shape[1]), np.float32)
    inputs[present] = known
    return np.asarray(_probabilities(network, params, inputs, present))[:n_epochs]


@partial(jax.jit, static_argnums=0)
def _probabilities(network: nn.Module, params: PyTree, inputs: Array, present: Array) -> Array:
    logits = network.apply({"params": params}, inputs, present)
    return jnp.where(present[:, None], nn.softmax(logits), jnp.nan)  # type: ignore[arg-type]
