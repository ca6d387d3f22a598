"""What NAP fuses: the stage probabilities of every predictor on every channel."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.stages import N_STAGES

Probabilities = Float[np.ndarray, "epoch channel predictor stage"]


@dataclass(frozen=True, eq=False)
class Streams:
    """One night's predictions. A stream is one predictor on one channel."""

    probabilities: Mapping[str, Probabilities]
    """By modality. NaN marks a stream that is missing at an epoch; hard labels are one-hot."""
    channels: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By modality, the names along the channel axis, where they are known."""
    predictors: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By modality, the names along the predictor axis, where they are known."""
    stages: Int[np.ndarray, " epoch"] | None = None
    """Expert labels, for training and testing."""
    subject: str | None = None

    @property
    def n_epochs(self) -> int:
        return len(next(iter(self.probabilities.values())))

    def flat(self) -> Float[np.ndarray, "epoch stream stage"]:
        """All streams side by side, modality after modality."""
        grids = self.probabilities.values()
        return np.concatenate([grid.reshape(len(grid), -1, N_STAGES) for grid in grids], axis=1)


@dataclass(frozen=True, eq=False)
class Fusion:
    """Fused probabilities, and how much each stream counted towards them."""

    probabilities: Float[np.ndarray, "epoch stage"]
    """NaN where every stream is missing."""
    weights: Mapping[str, Float[np.ndarray, "epoch channel predictor"]]
    """By modality. They sum to 1 over all streams of an epoch; a missing stream has 0."""


def vote_of(predictor: str, streams: Streams) -> Fusion:
    """The vote of one predictor over its channels."""
    grids = {
        name: np.where(np.equal(streams.predictors[name], predictor)[:, None], grid, np.nan)
        for name, grid in streams.probabilities.items()
    }
    return soft_vote(Streams(grids))


def soft_vote(streams: Streams) -> Fusion:
    """The mean of the streams present at each epoch, which the paper calls SOMNUS."""
    present = {name: ~np.isnan(grid[..., 0]) for name, grid in streams.probabilities.items()}
    count = np.sum([mask.sum((1, 2)) for mask in present.values()], axis=0)
    share = 1 / np.maximum(count, 1).astype(np.float32)
    mean = np.nansum(streams.flat(), axis=1) * share[:, None]
    return Fusion(
        probabilities=np.where(count[:, None] > 0, mean, np.nan),
        weights={name: mask * share[:, None, None] for name, mask in present.items()},
    )
