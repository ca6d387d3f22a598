"""SleepTransformer (Phan et al. 2022): attention over an epoch's frames, then over epochs."""

import flax.linen as nn
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float

from nap_jax.core.positions import position_code
from nap_jax.core.stages import N_STAGES
from nap_jax.predictors.deep.layers import Logits, Network, batch_norm

Tokens = Float[Array, "sequence token feature"]


class SleepTransformer(Network):
    width: int = 128
    """The published one is the number of frequencies. For another, they are mapped linearly."""
    layers: int = 4
    heads: int = 8
    feed_forward: int = 1024
    pooling: int = 64
    dropout: float = 0.1

    @nn.compact
    def __call__(
        self,
        spectra: Float[Array, "window epoch frame frequency"],
        present: Bool[Array, "window epoch"],
        training: bool,
    ) -> Logits:
        # This standardises each frequency, in the end by the statistics of the training data.
        x = batch_norm(training, affine=False)(spectra, mask=present[..., None, None])
        x = x.reshape(-1, *x.shape[2:])
        if x.shape[-1] != self.width:
            x = nn.Dense(self.width)(x)
        x = self._encoded(x, None, training)
        relevance = nn.Dense(1, use_bias=False)(jnp.tanh(nn.Dense(self.pooling)(x)))
        x = (nn.softmax(relevance, axis=1) * x).sum(1).reshape(*present.shape, -1)

        x = self._encoded(x, present[:, None, None], training)
        for _ in range(2):
            x = self._dropped(nn.relu(nn.Dense(self.feed_forward)(x)), training)
        return nn.Dense(N_STAGES)(x)

    def _encoded(
        self, x: Tokens, mask: Bool[Array, "sequence 1 1 token"] | None, training: bool
    ) -> Tokens:
        x += position_code(self.width, x.shape[1]).T
        for _ in range(self.layers):
            query, key, value = (
                nn.Dense(self.width)(x).reshape(*x.shape[:2], self.heads, -1) for _ in range(3)
            )
            attended = nn.dot_product_attention(query, key, value, mask=mask).reshape(x.shape)
            x = nn.LayerNorm()(x + self._dropped(nn.Dense(self.width)(attended), training))
            hidden = nn.relu(nn.Dense(self.feed_forward)(x))
            x = nn.LayerNorm()(x + self._dropped(nn.Dense(self.width)(hidden), training))
        return x

    def _dropped(self, x: Tokens, training: bool) -> Tokens:
        return nn.Dropout(self.dropout, deterministic=not training)(x)
