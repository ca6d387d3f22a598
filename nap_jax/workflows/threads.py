"""Sharing one night's channels among the cores. NumPy works without holding Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8
"""Each holds a channel's working copies, and beyond this they mostly wait for Python's lock."""


def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(asked) if asked.isdecimal() else MOST_THREADS, MOST_THREADS) or 1


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The results in order. The caller's context, such as `np.errstate`, holds in each thread."""
    context = copy_context()
    # Our matrix products are small, so BLAS's own threads would only compete with these.
    with threadpool_limits(1, "blas"), ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(lambda item: context.copy().run(function, item), items))
