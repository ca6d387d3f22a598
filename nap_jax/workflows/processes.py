"""`Workers` on this machine: processes that divide its cores, and never outlive their parent."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any

from nap_jax.core.errors import InputError

_SPAWN = multiprocessing.get_context("spawn")  # JAX runs threads, so it is not safe to fork.
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")
_CAN_PIN = hasattr(os, "sched_setaffinity")

_function: Callable[[Any], Any]
"""In a worker, what it applies to each item."""


def in_processes(
    function: Callable[[Any], Any], items: Sequence[Any], if_killed: Callable[[Any], Any], jobs: int
) -> Iterator[tuple[int, Any]]:
    killed = yield from _try_each(function, dict(enumerate(items)), jobs)
    # An item that ran out of memory beside others may fit alone.
    killed = yield from _try_each(function, killed, jobs=1)
    yield from ((index, if_killed(item)) for index, item in killed.items())


def share_gpu() -> None:
    """Keep JAX from reserving three quarters of a GPU's memory for this process."""
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")


@dataclass
class _Worker:
    """A pool of one process, since a killed process takes its whole pool with it."""

    function: Callable[[Any], Any]
    cores: Sequence[int]
    lifeline: Connection
    pool: ProcessPoolExecutor | None = None

    def __call__(self, item: Any) -> Any:
        try:
            return (self.pool or self._start()).submit(_apply, item).result()
        except BrokenProcessPool:
            self.stop()
            raise

    def stop(self) -> None:
        if self.pool:
            self.pool.shutdown()
            self.pool = None

    def _start(self) -> ProcessPoolExecutor:
        if _CAN_PIN:
            # XLA has no setting for its threads: it counts the cores that it may use. This pins
            # only the calling thread, from which the process inherits it before any import.
            os.sched_setaffinity(0, self.cores)
        self.pool = ProcessPoolExecutor(1, _SPAWN, _settle, (len(self.cores), self.lifeline))
        try:
            self.pool.submit(_receive, self.function).result()
        except BrokenProcessPool as error:
            raise InputError(
                "A worker process ended as it started. A script that uses several jobs must do so "
                "under `if __name__ == '__main__':`, with functions that can be imported."
            ) from error
        return self.pool


def _try_each(
    function: Callable[[Any], Any], items: dict[int, Any], jobs: int
) -> Generator[tuple[int, Any], None, dict[int, Any]]:
    """Yield the results, and return the items whose worker was killed."""
    lifeline, parents_end = multiprocessing.Pipe(duplex=False)
    workers = [_Worker(function, cores, lifeline) for cores in _divide_cores(jobs)]
    idle: SimpleQueue[_Worker] = SimpleQueue()
    for worker in workers:
        idle.put(worker)

    def call(item: Any) -> Any:
        worker = idle.get()
        try:
            return worker(item)
        finally:
            idle.put(worker)

    killed, threads = {}, ThreadPoolExecutor(jobs)
    with lifeline, parents_end:
        try:
            futures = {threads.submit(call, item): index for index, item in items.items()}
            for future in as_completed(futures):
                index = futures.pop(future)
                try:
                    yield index, future.result()
                except BrokenProcessPool:
                    killed[index] = items[index]
        except BaseException:  # Such as Ctrl-C: do not wait for the items under way.
            threads.shutdown(wait=False, cancel_futures=True)
            parents_end.close()
            raise
        finally:
            threads.shutdown()
            for worker in workers:
                worker.stop()
    return killed


def _divide_cores(jobs: int) -> list[list[int]]:
    cores = sorted(os.sched_getaffinity(0) if _CAN_PIN else range(os.cpu_count() or 1))
    return [cores[job % len(cores) :: jobs] for job in range(jobs)]


def _settle(n_cores: int, lifeline: Connection) -> None:
    os.environ.update(dict.fromkeys(_THREAD_LIMITS, str(n_cores)))
    share_gpu()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C for all.

    def end_with_parent() -> None:
        try:
            lifeline.poll(None)  # Until the parent closes its end, or is killed.
        finally:
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def _receive(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function


def _apply(item: Any) -> Any:
    return _function(item)
