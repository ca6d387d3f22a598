"""What the three networks share."""

from functools import reduce
from typing import Any

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PyTree

Signals = Float[Array, "window sample feature"]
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


def batch_norm(training: bool, affine: bool = True) -> nn.BatchNorm:
    """In training it keeps only the latest statistics: see `training.settled`."""
    return nn.BatchNorm(not training, momentum=0.0, use_bias=affine, use_scale=affine)


def max_pool(x: Signals, size: int) -> Float[Array, "window pooled feature"]:
    # The gradient of `max` looks for values equal to the largest, and is NaN where the compiler
    # has computed them twice, with different rounding.
    groups = jnp.unstack(x.reshape(len(x), -1, size, x.shape[-1]), axis=2)
    return reduce(lambda one, other: jnp.where(one >= other, one, other), groups)
