"""Working through a night in blocks, whose temporary arrays fit the processor's cache."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

_BLOCK_SAMPLES = 1 << 18
_thread_pools = cache(ThreadpoolController)


def blocks(n_rows: int, row_length: int) -> list[slice]:
    """Runs of whole rows that cover them all."""
    # NumPy transforms four rows at a time, and any that are left over one by one.
    step = 4 * max(1, _BLOCK_SAMPLES // row_length // 4)
    return [slice(first, min(first + step, n_rows)) for first in range(0, n_rows, step)]


def in_blocks(function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray) -> np.ndarray:
    """The same as `function(rows)`, for a function that treats each row on its own."""
    return np.concatenate([function(rows[block]) for block in blocks(*rows.shape)])


def serial_blas() -> AbstractContextManager[object]:
    """On a block's small products, BLAS's threads gain nothing, and on busy cores lose tenfold."""
    return _thread_pools().limit(limits=1, user_api="blas")
