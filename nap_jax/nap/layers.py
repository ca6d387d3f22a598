"""Dense, normalisation and dropout layers for arrays whose features lead."""

import flax.linen as nn
import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, UInt32

Tokens = Float[Array, "feature token"]


class Dense(nn.Module):
    width: int
    bias: bool = True
    starts_at_zero: bool = False

    @nn.compact
    def __call__(self, x: Tokens) -> Float[Array, "output token"]:
        init = nn.initializers.lecun_normal(in_axis=-1, out_axis=-2)
        shape = (self.width, len(x))
        y = self.param("kernel", nn.initializers.zeros if self.starts_at_zero else init, shape) @ x
        return y + self.param("bias", nn.initializers.zeros, (self.width, 1)) if self.bias else y


def standardised(x: Float[Array, "feature *rest"]) -> Float[Array, "feature *rest"]:
    centred = x - x.mean(0)
    return centred * jax.lax.rsqrt(jnp.mean(centred**2, 0) + 1e-5)


class LayerNorm(nn.Module):
    @nn.compact
    def __call__(self, x: Tokens) -> Tokens:
        scale = self.param("scale", nn.initializers.ones, (len(x), 1))
        return standardised(x) * scale + self.param("bias", nn.initializers.zeros, (len(x), 1))


def dropout(x: Tokens, rate: float, seed: UInt32[Array, ""] | None) -> Tokens:
    """Does nothing without a seed."""
    if seed is None or not rate:
        return x
    # On a CPU, JAX's own generator would cost a quarter of the training step. MurmurHash3's
    # finaliser of each element's number is random enough, and fuses with its neighbours.
    bits = jnp.arange(x.size, dtype="uint32").reshape(x.shape) + seed
    for shift, factor in ((16, 0x85EBCA6B), (13, 0xC2B2AE35)):
        bits = (bits ^ (bits >> shift)) * jnp.uint32(factor)
    return x * jnp.where(bits < jnp.uint32(rate * 2**32), 0, 1 / (1 - rate))
