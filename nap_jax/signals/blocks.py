"""Working through a night in blocks, whose temporary arrays fit the processor's cache."""

from collections.abc import Callable

import numpy as np

_BLOCK_SAMPLES = 1 << 17


def blocks(n_rows: int, row_length: int) -> list[slice]:
    """Runs of whole rows that cover them all."""
    step = max(1, _BLOCK_SAMPLES // row_length)
    return [slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step)]


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """The same as `function(rows)`, for a function that treats each row on its own."""
    return np.concatenate([function(rows[block]) for block in blocks(*rows.shape)])
