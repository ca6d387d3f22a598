"""DeepResNet (Olesen et al. 2021): residual blocks down to one step a second, then a GRU."""

import flax.linen as nn
from jaxtyping import Array, Bool, Float

from nap_jax.core.stages import N_STAGES
from nap_jax.predictors.deep.layers import Logits, Network, batch_norm, max_pool


class DeepResNet(Network):
    widths: tuple[int, ...] = (4, 8, 16, 32, 64, 128, 256)
    """Of each block's bottleneck. Its output is four times as wide."""
    pool: int = 2
    units: int = 1024
    """Of the GRU, each way."""

    @nn.compact
    def __call__(
        self,
        samples: Float[Array, "window epoch sample"],
        present: Bool[Array, "window epoch"],
        training: bool,
    ) -> Logits:
        x = (samples * present[..., None]).reshape(len(samples), -1, 1)
        for width in self.widths:
            h = nn.relu(batch_norm(training)(nn.Dense(width)(x)))
            h = nn.relu(batch_norm(training)(nn.Conv(width, 3)(h)))
            h = batch_norm(training)(nn.Dense(4 * width)(h))
            x = max_pool(nn.relu(h + nn.Dense(4 * width)(x)), self.pool)

        forward, backward = (nn.RNN(nn.GRUCell(self.units)) for _ in range(2))
        states = nn.Bidirectional(forward, backward)(x)
        return nn.Dense(N_STAGES)(states).reshape(*present.shape, -1, N_STAGES).mean(2)
