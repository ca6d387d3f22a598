"""What a frozen single-channel stager must offer to be fused."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, runtime_checkable

import numpy as np
from jaxtyping import Float

from nap_jax.core.recording import Channel

Predict = Callable[[Channel], Float[np.ndarray, "epoch stage"]]


class Suitability(Protocol):
    """The part of a predictor that says which channels it can stage."""

    @property
    def name(self) -> str: ...

    @property
    def modalities(self) -> tuple[str, ...]:
        """The kinds of channel that it can stage."""

    @property
    def min_rate(self) -> float:
        """It suits only channels sampled faster than this, in Hz."""


@runtime_checkable
class Predictor(Suitability, Protocol):
    @property
    def provenance(self) -> Mapping[str, Any]:
        """What a result records about it, as JSON: at least a `version`."""

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        """Stage probabilities, a row for each entry of `channel.usable`; NaN where it is False."""
