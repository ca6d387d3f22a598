"""The network for one channel, and the authors' weights in its layout."""

from collections.abc import Mapping

import flax.linen as nn
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Float, PyTree

from nap_jax.core.stages import N_STAGES

VIRTUAL_CHANNELS = 4
LAYERS = 2

Tensors = Mapping[str, np.ndarray]


class BidirectionalGru(nn.Module):
    width: int

    @nn.compact
    def __call__(self, x: Float[Array, "step batch input"]) -> Float[Array, "step batch state"]:
        forward, backward = (nn.GRUCell(self.width, name=name) for name in ("forward", "backward"))
        both = nn.Bidirectional(nn.RNN(forward), nn.RNN(backward), time_major=True)
        return both(x)  # type: ignore[return-value]


class Network(nn.Module):
    """A GRU over each epoch's frames, pooled by attention; then two over each window's epochs."""

    @nn.compact
    def __call__(
        self, spectra: Float[Array, "frame epoch window bin"]
    ) -> Float[Array, "epoch window stage"]:
        n_frames, n_epochs, n_windows, _ = spectra.shape
        centred = spectra - spectra.mean((0, 1))
        x = centred / (centred.std((0, 1), ddof=1) + 1e-15)

        x = nn.Dense(32, name="filters")(x).reshape(n_frames, n_epochs * n_windows, -1)
        x = nn.Dense(50, name="reduction")(BidirectionalGru(64, name="frames")(x))
        keys = jnp.tanh(nn.Dense(25, name="keys")(x))
        attention = nn.softmax(nn.Dense(1, use_bias=False, name="query")(keys), axis=0)
        x = (attention * x).sum(0).reshape(n_epochs, n_windows, -1)

        for layer in range(LAYERS):
            skipped = nn.Dense(100, name=f"skip_{layer}")(x)
            x = (skipped + BidirectionalGru(50, name=f"epochs_{layer}")(x)) / 2
        return nn.Dense(N_STAGES, name="classifier")(x)


def converted(tensors: Tensors) -> PyTree:
    """The parameters of `Network`, from a PyTorch checkpoint."""
    params = {
        "filters": _dense(tensors, "encoder_eeg.encoder.filter_reduction"),
        # Attention over one channel returns it, so the virtual channels are all copies of it.
        "frames": _gru(tensors, "encoder_eeg.encoder.gru", copies=VIRTUAL_CHANNELS),
        "reduction": _dense(tensors, "reducer_eeg.reduction"),
        "keys": _dense(tensors, "reducer_eeg.attention.context_matrix"),
        "query": {"kernel": tensors["reducer_eeg.attention.context_vector.weight"].T},
        "classifier": _dense(tensors, "classifier"),
    }
    for layer in range(LAYERS):
        name = f"sequence_encoder.encoder.{layer}"
        params[f"skip_{layer}"] = _dense(tensors, f"{name}.residual_connection")
        params[f"epochs_{layer}"] = _gru(tensors, f"{name}.gru")
    return params


def _dense(tensors: Tensors, name: str) -> PyTree:
    return {"kernel": tensors[f"{name}.weight"].T, "bias": tensors[f"{name}.bias"]}


def _gru(tensors: Tensors, name: str, copies: int = 1) -> PyTree:
    """Where the input is several `copies` of a vector, their weights are added up to take one."""

    def cell(suffix: str) -> PyTree:
        # PyTorch stacks the reset gate, the update gate and the new state, in that order.
        (ir, iz, new), (hr, hz, hn), input_bias, state_bias = (
            np.split(tensors[f"{name}.{part}_l0{suffix}"].T, 3, axis=-1)
            for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        return {
            "ir": {"kernel": sum(np.split(ir, copies)), "bias": input_bias[0] + state_bias[0]},
            "iz": {"kernel": sum(np.split(iz, copies)), "bias": input_bias[1] + state_bias[1]},
            "in": {"kernel": sum(np.split(new, copies)), "bias": input_bias[2]},
            "hr": {"kernel": hr},
            "hz": {"kernel": hz},
            "hn": {"kernel": hn, "bias": state_bias[2]},
        }

    return {"forward": cell(""), "backward": cell("_reverse")}
