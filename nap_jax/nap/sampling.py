"""Dimension-adaptive sampling: each batch draws its length, modalities, channels, predictors."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.nap.buckets import Shape, bucket_for, plan_buckets
from nap_jax.nap.cohort import MISSING_ROW, Cohort, Night


@dataclass(frozen=True)
class Sampling:
    """The defaults are the paper's."""

    lengths: tuple[int, int] = (20, 80)
    """The shortest and the longest segment, in epochs."""
    subsets: bool = True
    """Otherwise every batch has every stream."""
    most_predictors: int | None = None
    """Caps a batch's predictors, and so its cost, where the cohort has many."""
    recordings: int = 8
    segments: int = 4
    """From each recording."""
    buckets: int | None = None
    """Compiled shapes at most. By default 12 on a CPU and, where padding is cheap, 1."""

    def __post_init__(self) -> None:
        if len(self.lengths) != 2 or not 1 <= self.lengths[0] <= self.lengths[1]:
            raise InputError("The lengths must be the shortest and the longest, such as [20, 80].")
        if min(self.recordings, self.segments) < 1:
            raise InputError("A batch needs at least one recording and one segment.")


@dataclass(frozen=True)
class Augmentation:
    """Makes the predictors unfamiliar, afresh for each segment. The defaults change nothing."""

    temperature: float = 0.0
    """The SD of the log of a factor on each predictor's log-probabilities."""
    offset: float = 0.0
    """The SD of a shift of each predictor's log-probability of each stage."""
    hard: float = 0.0
    """The chance that a predictor gives only its label."""
    anonymous: float = 0.0
    """The chance that the modalities are ones that NAP does not know."""
    astray: float = 0.0
    """The chance that a channel, never a batch's first, shows another part of the night."""


class Draw(NamedTuple):
    """What a batch holds."""

    epochs: int
    streams: Mapping[str, tuple[int, int]]
    """By modality, the numbers of channels and of predictors."""

    @property
    def shape(self) -> Shape:
        channels, predictors = zip(*self.streams.values(), strict=True)
        return Shape(self.epochs, sum(channels), max(predictors))


class Batch(NamedTuple):
    probabilities: Float[Array | np.ndarray, "*segment epoch channel predictor stage"]
    modality: Int[Array | np.ndarray, "*segment channel"]
    stages: Int[Array | np.ndarray, "*segment epoch"]
    sharpness: Float[Array | np.ndarray, "*segment predictor 1"]
    """A factor on the log-probabilities."""
    offset: Float[Array | np.ndarray, "*segment predictor stage"]


@dataclass(frozen=True, eq=False)
class Sampler:
    cohort: Cohort
    modalities: tuple[str, ...]
    """The model's, which number the cohort's."""
    sampling: Sampling = Sampling()
    augmentation: Augmentation = Augmentation()

    def __call__(self, rng: np.random.Generator) -> Batch:
        draw = self.draw(rng)
        return self.fill(draw, bucket_for(draw.shape, self.buckets), rng)

    @cached_property
    def buckets(self) -> tuple[Shape, ...]:
        count = self.sampling.buckets or (12 if jax.default_backend() == "cpu" else 1)
        rng = np.random.default_rng(0)
        largest = Draw(self.sampling.lengths[1], self._extents).shape
        return plan_buckets([self.draw(rng).shape for _ in range(2000)], largest, count)

    def draw(self, rng: np.random.Generator) -> Draw:
        epochs = int(rng.integers(*self.sampling.lengths, endpoint=True))
        if not self.sampling.subsets:
            return Draw(epochs, self._extents)
        names = list(self._extents)
        chosen = rng.permutation(names)[: rng.integers(len(names)) + 1].tolist()
        return Draw(epochs, {n: tuple(rng.integers(self._extents[n]) + 1) for n in chosen})

    def fill(self, draw: Draw, shape: Shape, rng: np.random.Generator) -> Batch:
        """Random segments of random nights, padded to `shape`. What a night lacks is masked."""
        holders = np.flatnonzero(np.any([self._has[name] for name in draw.streams], axis=0))
        count = self.sampling.recordings
        nights = rng.choice(holders, count, replace=len(holders) < count)
        parts = [self._segments(self.cohort.nights[i], draw, shape, rng) for i in nights]
        rows, stages = map(np.concatenate, zip(*parts, strict=True))

        noise, size = self.augmentation, (len(rows), shape.predictors)
        numbers = [self.modalities.index(n) for n, (c, _) in draw.streams.items() for _ in range(c)]
        anonymous = len(self.modalities) * (rng.random((len(rows), 1)) < noise.anonymous)
        modality = np.pad(numbers, (0, shape.channels - len(numbers))) + anonymous
        sharpness = rng.lognormal(0, noise.temperature, (*size, 1))
        sharpness[rng.random(size) < noise.hard] = 1e4
        offset = rng.normal(0, noise.offset, (*size, N_STAGES))
        return Batch(
            self.cohort.table[rows],
            modality.astype(np.int32),
            stages,
            sharpness.astype(np.float32),
            offset.astype(np.float32),
        )

    def _segments(
        self, night: Night, draw: Draw, shape: Shape, rng: np.random.Generator
    ) -> tuple[
        Int[np.ndarray, "segment epoch channel predictor"], Int[np.ndarray, "segment epoch"]
    ]:
        """Rows of the cohort's table, and their stages."""
        count, length = self.sampling.segments, min(draw.epochs, len(night.stages))
        # The first start is the segment's own; the rest are for channels that go astray.
        starts = rng.integers(len(night.stages) - length + 1, size=(count, 1, shape.channels))
        epochs = starts + np.arange(length)[:, None]
        epochs = np.where(
            rng.random(starts.shape) < self.augmentation.astray, epochs, epochs[..., :1]
        )
        stages = np.full((count, shape.epochs), UNSCORED, np.int32)
        stages[:, :length] = night.stages[epochs[..., 0]]

        rows, first = np.full((count, *shape), MISSING_ROW), 0
        for name, (n_channels, n_predictors) in draw.streams.items():
            if block := night.blocks.get(name):
                channels = _subsets(rng, count, block.channels, n_channels)
                predictors = _subsets(rng, count, block.predictors, n_predictors)
                own = slice(first, first + channels.shape[1])
                lines = (epochs[..., own] * block.channels + channels[:, None]) * block.predictors
                cells = block.first_row + lines[..., None] + predictors[:, None, None]
                rows[:, :length, own, : predictors.shape[1]] = cells
            first += n_channels
        return rows, stages

    @cached_property
    def _extents(self) -> dict[str, tuple[int, int]]:
        cap = self.sampling.most_predictors
        return {name: (c, min(p, cap or p)) for name, (c, p) in self.cohort.extents.items()}

    @cached_property
    def _has(self) -> dict[str, np.ndarray]:
        return {
            n: np.array([n in night.blocks for night in self.cohort.nights]) for n in self._extents
        }


def _subsets(
    rng: np.random.Generator, count: int, total: int, size: int
) -> Int[np.ndarray, "count chosen"]:
    return rng.random((count, total)).argsort()[:, :size]
