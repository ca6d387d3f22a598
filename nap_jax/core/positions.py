"""The position code that NAP and SleepTransformer add to their tokens."""

import numpy as np
from jaxtyping import Float


def position_code(width: int, length: int) -> Float[np.ndarray, "feature position"]:
    """The transformer's sinusoids: sine on even features, cosine on odd ones."""
    feature = np.arange(width)[:, None]
    angle = np.arange(length) / 10_000 ** (feature // 2 * 2 / width)
    return np.where(feature % 2, np.cos(angle), np.sin(angle)).astype(np.float32)
