"""A night as named numbers, an epoch a row."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float, Int

from nap_jax.core.recording import Channel


class Input(NamedTuple):
    """A channel that features are taken from."""

    name: str
    modality: str
    is_envelope: bool = False

    @classmethod
    def of(cls, channel: Channel) -> "Input":
        return cls(channel.name, channel.modality, channel.is_envelope)

    @property
    def kind(self) -> str:
        """Channels of one kind have the same features."""
        return self.modality.upper() + " envelope" * self.is_envelope

    def __str__(self) -> str:
        return f"{self.name} ({self.kind})"


@dataclass(frozen=True, eq=False)
class FeatureTable:
    name: str
    features: tuple[str, ...]
    values: Float[np.ndarray, "epoch feature"]
    """In order of time. NaN where a channel had failed."""
    stages: Int[np.ndarray, " epoch"] | None = None
    """Expert labels, for training and testing."""
    subject: str | None = None
    inputs: tuple[Input, ...] = ()
    """Where the features came from; empty if they were read from a table."""
    warnings: tuple[str, ...] = ()

    @property
    def complete(self) -> Bool[np.ndarray, " epoch"]:
        return np.isfinite(self.values).all(axis=1)
