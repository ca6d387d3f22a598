"""The NAP network of Dei Rossi et al. (arXiv 2511.03488), and our anchored variant of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray, PyTree, UInt32

from nap_jax.core.errors import InputError
from nap_jax.core.positions import position_code
from nap_jax.core.stages import N_STAGES
from nap_jax.nap.attention import AXES, attend_along
from nap_jax.nap.layers import Dense, LayerNorm, Tokens, dropout, standardised

FLOOR = 1e-3
"""Added to a probability before its logarithm, so that no stage is ever ruled out."""
DOUBT = 0.15
"""The share of a hard label that the anchored model spreads over all stages."""


@dataclass(frozen=True)
class NapConfig:
    """The defaults are the paper's."""

    modalities: tuple[str, ...] = ("eeg", "eog")
    width: int = 24
    layers: int = 4
    heads: int = 6
    pathways: tuple[str, ...] = ("channel", "epoch", "predictor")
    """The axes that share the heads: the paper's spatial, temporal and blending attention."""
    feed_forward: int = 96
    fusion_width: int = 48
    attention_fusion: bool = True
    """Otherwise the streams are averaged."""
    head_width: int = 16
    dropout: float = 0.1
    anchored: bool = False
    """Learn a correction to the soft vote, and see log-probabilities beside probabilities."""
    reach: float | None = None
    """If set, this replaces the position code: see `nearness`."""
    window: int = 35
    """Epochs seen at once at inference."""
    precision: str = "highest"
    """Of matrix products. Lower ones, such as `bfloat16`, are faster on some accelerators."""

    def __post_init__(self) -> None:
        if not self.pathways or not set(self.pathways) <= set(AXES):
            raise InputError(f"The pathways must be one or more of {', '.join(AXES)}.")
        if min(self.width, self.layers, self.heads, self.window) < 1 or self.dropout >= 1:
            raise InputError("NAP's sizes must be positive, and its dropout below 1.")
        if self.width % self.heads or self.heads % len(self.pathways):
            raise InputError("The heads must divide the width, and the pathways the heads.")


Seeds = Sequence[UInt32[Array, "*layer"] | None]
"""For an encoder layer's three dropouts; None at inference."""


class Output(NamedTuple):
    logits: Float[Array, "epoch stage"]
    weights: Float[Array, "epoch channel predictor"]
    """Each stream's share of the fusion."""


class EncoderLayer(nn.Module):
    """Attention along each pathway side by side, then a feed-forward block; both pre-norm."""

    config: NapConfig

    @nn.compact
    def __call__(
        self,
        x: Tokens,
        seeds: Seeds,
        present: Float[Array, "channel predictor epoch"],
        priors: Mapping[str, Float[ArrayLike, "head _key _query"]],
    ) -> tuple[Tokens, None]:
        c = self.config
        size, n_paths = c.width // c.heads, len(c.pathways)
        projected = Dense(3 * c.width, bias=False, name="qkv")(LayerNorm(name="attention_norm")(x))
        # Tokens stay flat until they must not: XLA's CPU back end can crash on arrays of rank 8.
        query, key, value = jnp.unstack(projected.reshape(3, size, n_paths, -1, x.shape[1]))
        # The gains of LN(Q) and LN(K) only ever multiply, so one stands for both.
        gain = self.param("gain", nn.initializers.ones, (*query.shape[:3], 1))
        roles = standardised(query) * gain, standardised(key), value
        by_pathway = zip(*(jnp.unstack(role, axis=1) for role in roles), strict=True)
        mixed = []
        for axis, own in zip(c.pathways, by_pathway, strict=True):
            q, k, v = (role.reshape(size, -1, *present.shape) for role in own)
            mixed.append(attend_along(axis, q, k, v, present, priors[axis]).reshape(-1, x.shape[1]))
            if self.is_mutable_collection("intermediates"):
                # Attending to one-hot values gives the weights, which `attend` never forms.
                items = jnp.indices(q.shape[1:])[AXES[axis] - 1]
                marks = jax.nn.one_hot(items, q.shape[AXES[axis]], axis=0)
                weights = attend_along(axis, q, k, marks, present, priors[axis])
                self.sow("intermediates", axis, weights)
        merged = Dense(c.width, bias=False, name="merge")(jnp.concatenate(mixed))
        x += dropout(merged, c.dropout, seeds[0])
        hidden = Dense(c.feed_forward, name="expand")(LayerNorm(name="feed_forward_norm")(x))
        hidden = dropout(nn.gelu(hidden), c.dropout, seeds[1])
        return x + dropout(Dense(c.width, name="contract")(hidden), c.dropout, seeds[2]), None


class Nap(nn.Module):
    """Fuses one stretch of epochs.

    All modalities lie along the one channel axis, and never attend to one another. NaN marks what
    is missing or is padding. A modality numbered past `config.modalities` has no learned vector.
    """

    config: NapConfig

    @nn.compact
    def __call__(
        self,
        probabilities: Float[Array, "epoch channel predictor stage"],
        modality: Int[Array, " channel"],
        dropout_key: PRNGKeyArray | None = None,
    ) -> Output:
        seeds: Seeds = [None] * 4
        if dropout_key is not None:
            seeds = list(jax.random.bits(dropout_key, (4, self.config.layers), "uint32"))
        grid = probabilities.transpose(3, 1, 2, 0)
        present = 1.0 - jnp.isnan(grid[0])
        grid = jnp.nan_to_num(grid)
        if self.config.anchored:
            # Left as it is, a label puts the anchor so far out that the head learns little else.
            is_label = jnp.count_nonzero(grid, axis=0) == 1
            grid = jnp.where(is_label, grid * (1 - DOUBT) + DOUBT / N_STAGES, grid)
        with jax.default_matmul_precision(self.config.precision):
            encoded = self._encode(self._embed(grid, modality), present, modality, seeds[:3])
            fused, weights = self._fuse(encoded, present)
            logits = self._classify(fused, None if seeds[3] is None else seeds[3][0])
        if self.config.anchored:
            logits += jnp.log(grid.sum((1, 2)) / jnp.maximum(present.sum((0, 1)), 1) + FLOOR)
        return Output(logits.T, weights.transpose(2, 0, 1))

    def _embed(
        self, grid: Float[Array, "stage channel predictor epoch"], modality: Int[Array, " channel"]
    ) -> Tokens:
        c = self.config
        inputs = jnp.concatenate([grid, jnp.log(grid + FLOOR) / 4 + 1]) if c.anchored else grid
        x = Dense(c.width, name="embed")(inputs.reshape(len(inputs), -1))
        vectors = self.param("modality", nn.initializers.normal(0.02), (c.width, len(c.modalities)))
        of_channel = vectors @ jax.nn.one_hot(modality, len(c.modalities)).T
        context = of_channel[:, :, None, None]
        if not c.reach:
            context += position_code(c.width, grid.shape[-1])[:, None, None]
        return (x.reshape(c.width, *grid.shape[1:]) + context).reshape(x.shape)

    def _encode(
        self,
        x: Tokens,
        present: Float[Array, "channel predictor epoch"],
        modality: Int[Array, " channel"],
        seeds: Seeds,
    ) -> Tokens:
        c = self.config
        ones = np.ones((c.heads // len(c.pathways), 1, 1), np.float32)
        n_epochs = present.shape[-1]
        priors = {
            "channel": ones * (modality[:, None] == modality),
            "epoch": nearness(len(ones), n_epochs, c.reach) if c.reach else ones,
            "predictor": ones,
        }
        stack = nn.scan(
            EncoderLayer,
            variable_axes={"params": 0, "intermediates": 0},
            split_rngs={"params": True},
            in_axes=(0, nn.broadcast, nn.broadcast),
            length=c.layers,
            # A loop compiles sooner, but on a CPU it copies all that the gradient needs.
            unroll=c.layers if jax.default_backend() == "cpu" else 1,
        )
        return LayerNorm(name="encoder_norm")(
            stack(c, name="encoder")(x, seeds, present, priors)[0]
        )

    def _fuse(
        self, x: Tokens, present: Float[Array, "channel predictor epoch"]
    ) -> tuple[Float[Array, "feature epoch"], Float[Array, "channel predictor epoch"]]:
        scores = jnp.zeros(present.shape)
        if self.config.attention_fusion:
            hidden = jnp.tanh(Dense(self.config.fusion_width, name="fusion")(x))
            scores = Dense(1, bias=False, name="fusion_score")(hidden).reshape(present.shape)
        weights = nn.softmax(jnp.where(present > 0, scores, -1e30), axis=(0, 1)) * present
        return jnp.sum(x.reshape(-1, *present.shape) * weights, axis=(1, 2)), weights

    def _classify(
        self, fused: Float[Array, "feature epoch"], seed: UInt32[Array, ""] | None
    ) -> Float[Array, "stage epoch"]:
        c = self.config
        hidden = dropout(nn.gelu(Dense(c.head_width, name="hidden")(fused)), c.dropout, seed)
        return Dense(N_STAGES, starts_at_zero=c.anchored, name="head")(hidden)


def nearness(n_heads: int, n_epochs: int, reach: float) -> Float[np.ndarray, "head key query"]:
    """Even heads look back and odd ones ahead, discounting an epoch d away by `exp(-d / reach)`.

    What came just before and after is most of what context tells. From a position code, a head of
    size 4 needs a long run to learn that.
    """
    ahead = np.subtract.outer(np.arange(n_epochs), np.arange(n_epochs))
    distance = ahead * np.where(np.arange(n_heads) % 2, 1, -1)[:, None, None]
    return np.where(distance >= 0, np.exp(-np.clip(distance / reach, 0, 30)), 0).astype(np.float32)


def initial_params(config: NapConfig, key: PRNGKeyArray) -> PyTree:
    one_stream = jnp.ones((1, 1, 1, N_STAGES)), jnp.zeros(1, int)
    return jax.jit(Nap(config).init)(key, *one_stream)["params"]
