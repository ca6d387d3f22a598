"""U-Sleep (Perslev et al. 2021): a U-Net over the samples, averaged over each epoch."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nap_jax.core.stages import N_STAGES
from nap_jax.predictors.deep.layers import Logits, Network, Signals, batch_norm, max_pool


class USleep(Network):
    widths: tuple[int, ...] = (6, 9, 11, 15, 20, 28, 40, 55, 77, 108, 152, 214, 302)
    """Of each level, and last of the bottom."""
    kernel: int = 9
    pool: int = 2

    @nn.compact
    def __call__(
        self,
        samples: Float[Array, "window epoch sample"],
        present: Bool[Array, "window epoch"],
        training: bool,
    ) -> Logits:
        def block(x: Signals, width: int, size: int) -> Float[Array, "window sample output"]:
            return batch_norm(training)(nn.elu(nn.Conv(width, size)(x)))

        *levels, bottom = self.widths
        x = (samples * present[..., None]).reshape(len(samples), -1, 1)
        length = x.shape[1]
        x = jnp.pad(x, ((0, 0), (0, -length % self.pool ** len(levels)), (0, 0)))

        skips = []
        for width in levels:
            skips.append(block(x, width, self.kernel))
            x = max_pool(skips[-1], self.pool)
        x = block(x, bottom, self.kernel)
        for skip in reversed(skips):
            x = block(jnp.repeat(x, self.pool, axis=1), skip.shape[-1], self.pool)
            x = block(jnp.concatenate([skip, x], axis=-1), skip.shape[-1], self.kernel)

        x = jnp.tanh(nn.Dense(N_STAGES + 1)(x[:, :length])).reshape(*samples.shape, -1).mean(2)
        return nn.Dense(N_STAGES)(nn.elu(nn.Dense(N_STAGES)(x)))
