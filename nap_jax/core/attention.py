"""Where one of NAP's attentions looks."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Float


@dataclass(frozen=True, eq=False)
class AttentionMap:
    """Attention along one axis of the streams, averaged over the two other axes."""

    labels: tuple[str, ...]
    """The channels, predictors or epochs along that axis."""
    weights: Float[np.ndarray, "layer head query key"]
    """A query's weights sum to 1; they are NaN if it is missing throughout."""
