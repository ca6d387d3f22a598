"""What the three networks share.

Signals are laid out with their features first: there are so few of them at the full rate that the
usual order would leave a CPU's vector units nearly empty.
"""

from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree

Signals = Float[Array, "feature window sample"]
Logits = Float[Array, "window epoch stage"]


class Network(nn.Module):
    """Maps `(inputs, present, training)` to `Logits`, and never looks at an absent epoch."""

    window: int = 35
    """Epochs seen at once."""

    @nn.nowrap
    def exactly(self, variables: PyTree, inputs: Array, present: Array, **options: Any) -> Any:
        """`apply` in single precision, which accelerators do not use unless they are asked."""
        with jax.default_matmul_precision("highest"):
            return self.apply(variables, inputs.astype("float32"), present, **options)


class Conv(nn.Module):
    """A convolution that keeps the length."""

    width: int
    size: int = 1

    @nn.compact
    def __call__(self, x: Signals) -> Float[Array, "output window sample"]:
        # Inside the training loop's scan, a CPU does this several times faster than `lax.conv`.
        padded = jnp.pad(x, ((0, 0), (0, 0), ((self.size - 1) // 2, self.size // 2)))
        taps = jnp.concatenate([padded[..., i : i + x.shape[-1]] for i in range(self.size)])
        kernel = self.param("kernel", nn.initializers.lecun_normal(), (len(taps), self.width))
        bias = self.param("bias", nn.initializers.zeros, (self.width, 1))
        return (kernel.T @ taps.reshape(len(taps), -1) + bias).reshape(-1, *x.shape[1:])


def batch_norm(training: bool, axis: int = 0, affine: bool = True) -> nn.BatchNorm:
    """In training it keeps only the latest statistics: see `training.settled`."""
    return nn.BatchNorm(not training, axis, momentum=0.0, use_bias=affine, use_scale=affine)


def max_pool(x: Signals, size: int) -> Float[Array, "feature window pooled"]:
    return x.reshape(*x.shape[:2], -1, size).max(-1)
