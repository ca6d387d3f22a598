"""Sharing one night's channels among the cores. NumPy works without holding Python's lock."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from typing import TypeVar

from nap_jax.signals.blocks import serial_blas

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8
"""Each holds a channel's working copies, and beyond this they mostly wait for Python's lock."""


def thread_count() -> int:
    """The cores that this process may use, or fewer if `OMP_NUM_THREADS` says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores or 1, int(asked) if asked.isdecimal() else MOST_THREADS, MOST_THREADS) or 1


def in_background(function: Callable[[Item], Result], item: Item) -> Future[Result]:
    """The caller's context, such as `np.errstate`, holds there too."""
    return _pool(thread_count(), os.getpid()).submit(copy_context().run, function, item)


def in_threads(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    with serial_blas():
        futures = [in_background(function, item) for item in items]
        try:
            return [future.result() for future in futures]
        finally:
            for future in futures:
                future.cancel()


@cache
def _pool(size: int, process: int) -> ThreadPoolExecutor:
    """One for each process, since a fork has none of its parent's threads.

    It lasts, because the allocator keeps freed memory by thread: new ones would each add to it.
    """
    return ThreadPoolExecutor(size, thread_name_prefix="nap-jax")
