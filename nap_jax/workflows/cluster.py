"""`Workers` on a Dask cluster that shares a file system with the caller."""

import asyncio
import contextlib
import logging
import pickle
import shutil
import socket
import threading
import uuid
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.workflows.processes import share_gpu

if TYPE_CHECKING:
    from distributed import Client, Future

ATTEMPTS = 2
_PATIENCE_SECONDS = 5
"""After so long without a result, the caller looks whether the cluster has any workers."""

_log = logging.getLogger(__name__)
# A Dask worker has threads, but one working directory, and Matplotlib is not thread-safe.
_one_at_a_time = threading.Lock()


def on_cluster(
    function: Callable[[Any], Any],
    items: Sequence[Any],
    if_killed: Callable[[Any], Any],
    address: str,
    folder: Path,
) -> Iterator[tuple[int, Any]]:
    with _connect(address) as client, _ledger_in(folder) as ledger:
        import cloudpickle

        job = _Job(cloudpickle.dumps(function), Path.cwd(), ledger, nap_jax.__version__)
        try:
            for index, result in _gather(client, job, list(map(cloudpickle.dumps, items))):
                yield index, pickle.loads(result) if result else if_killed(items[index])
        except CancelledError as error:
            raise InputError(
                f"{address}: the cluster stopped before the work was done; run it again to go on."
            ) from error
        except ImportError as error:
            raise InputError(
                f"{address}: a worker lacks a module ({error}); give the workers this Python "
                f"environment, with nap-jax {job.version}."
            ) from error


@dataclass(frozen=True)
class _Job:
    """What a worker does with an item. Function, item and result are all pickles."""

    function: bytes = field(compare=False, repr=False)
    directory: Path
    ledger: Path
    """A folder with an entry for each attempt at an item that was begun and never ended."""
    version: str

    def __call__(self, index: int, item: bytes) -> bytes | None:
        """None if the item has killed too many workers to be tried again."""
        import cloudpickle

        with _one_at_a_time:
            self._check_worker()
            # Dask's own count of deaths also blames the items that only waited on the worker.
            entries = [self.ledger / f"{index}.{attempt}" for attempt in range(ATTEMPTS)]
            if not (entry := next((path for path in entries if not path.exists()), None)):
                return None
            entry.touch()
            try:
                with contextlib.chdir(self.directory):
                    return cloudpickle.dumps(_function_of(self)(pickle.loads(item)))
            finally:
                entry.unlink(missing_ok=True)

    def _check_worker(self) -> None:
        worker = f"The worker on {socket.gethostname()}"
        if nap_jax.__version__ != self.version:
            raise InputError(
                f"{worker} has nap-jax {nap_jax.__version__}; install {self.version} there too."
            )
        for seen, folder in [(self.ledger, self.ledger.parent), (self.directory, self.directory)]:
            if not seen.is_dir():
                raise InputError(
                    f"{worker} does not share {folder}; the working directory, the inputs and the "
                    "output must be at the same paths on every worker."
                )


@lru_cache(maxsize=1)
def _function_of(job: _Job) -> Callable[[Any], Any]:
    share_gpu()
    return pickle.loads(job.function)


def _connect(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError as error:
        raise InputError(
            "Dask is not installed; in nap-jax's folder, run pip install '.[dask]'."
        ) from error
    try:
        with ThreadPoolExecutor(1) as thread:  # A notebook's own thread has an event loop already.
            thread.submit(asyncio.run, _greet(address)).result()
        return Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
        cause = str(error) or "timed out"
        raise InputError(
            f"{address}: no Dask scheduler answers there ({cause}); check that it runs, and that "
            "the address is like tcp://host:8786."
        ) from error


async def _greet(address: str) -> None:
    """A `Client` would wait for ever at an open but silent port, such as the dashboard's."""
    import dask
    from distributed import Security, comm

    seconds = dask.utils.parse_timedelta(dask.config.get("distributed.comm.timeouts.connect"))
    async with asyncio.timeout(seconds):
        await (await comm.connect(address, **Security().get_connection_args("client"))).close()


@contextlib.contextmanager
def _ledger_in(folder: Path) -> Iterator[Path]:
    ledger = folder.absolute() / f".{uuid.uuid4().hex}.partial"
    try:
        ledger.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}).") from error
    try:
        yield ledger
    finally:
        shutil.rmtree(ledger, ignore_errors=True)


def _gather(client: "Client", job: _Job, items: list[bytes]) -> Iterator[tuple[int, bytes | None]]:
    from distributed import KilledWorker

    pickled_job = pickle.dumps(job)
    running: dict[Future, int] = {}
    finished: SimpleQueue[Future] = SimpleQueue()

    # Dask sends a local function whole, so the scheduler needs no nap-jax, and a worker without
    # it fails with a plain ImportError.
    def work(index: int, item: bytes) -> bytes | None:
        return pickle.loads(pickled_job)(index, item)

    def submit(indices: Sequence[int]) -> None:
        keys = [f"nap-{uuid.uuid4().hex}" for _ in indices]
        with warnings.catch_warnings():
            # Its advice, to scatter the data, needs workers that a queue may not have started.
            warnings.filterwarnings("ignore", "Sending large graph")
            futures = client.map(work, indices, [items[index] for index in indices], key=keys)
        running.update(zip(futures, indices, strict=True))
        for future in futures:
            future.add_done_callback(finished.put)

    submit(range(len(items)))
    while running:
        future = _next_finished(finished, client)
        index = running.pop(future)
        try:
            yield index, future.result()
        except KilledWorker:
            submit([index])


def _next_finished(finished: SimpleQueue["Future"], client: "Client") -> "Future":
    """Wait as long as it takes, since workers may be in a queue, but say so once."""
    while True:
        with contextlib.suppress(Empty):
            return finished.get(timeout=_PATIENCE_SECONDS)
        with contextlib.suppress(OSError):  # If the scheduler is gone, the futures will say so.
            if not client.nthreads():
                _log.warning("The cluster has no workers. Waiting for one to join; Ctrl-C stops.")
                return finished.get()
