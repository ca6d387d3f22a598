"""Mapping a function over items: in this process, in local processes or on a Dask cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn, TypeVar

from nap_jax.core.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")


def _give_up(item: Any) -> NoReturn:
    raise InputError("A worker was killed twice at the same work, perhaps for lack of memory.")


@dataclass(frozen=True)
class Workers:
    """Where work is done: in `jobs` local processes, or on the Dask cluster at `scheduler`."""

    jobs: int = 1
    scheduler: str | None = None

    def __post_init__(self) -> None:
        if self.jobs < 1:
            raise InputError(f"The number of jobs must be at least 1, not {self.jobs}.")
        if self.scheduler is not None and self.jobs > 1:
            raise InputError("A cluster has its own workers, so give it no number of jobs.")
        if self.scheduler == "":
            raise InputError("The scheduler's address is empty; give one like tcp://host:8786.")

    def map(
        self, function: Callable[[Item], Result], items: Sequence[Item], folder: Path
    ) -> list[Result]:
        """The results of `as_completed`, in the order of the items."""
        results = dict(self.as_completed(function, items, folder))
        return [results[index] for index in range(len(items))]

    def as_completed(
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        folder: Path,
        if_killed: Callable[[Item], Result] = _give_up,
    ) -> Iterator[tuple[int, Result]]:
        """Yield each item's index and result, as soon as it is known.

        A worker takes one item at a time, in the caller's working directory. An exception in
        `function` is raised here, and ends the rest of the work.

        Args:
            function: Pickled, and sent to each worker once, so it can keep what it loads.
            items: Pickled too, as are the results.
            folder: Where the work is saved. A cluster's workers must see it too.
            if_killed: Stands in for `function` for an item whose worker was killed twice.
        """
        if self.scheduler is not None:
            from nap_jax.workflows.cluster import on_cluster

            return on_cluster(function, items, if_killed, self.scheduler, folder)
        if (jobs := min(self.jobs, len(items))) > 1:
            from nap_jax.workflows.processes import in_processes

            return in_processes(function, items, if_killed, jobs)
        return enumerate(map(function, items))


HERE = Workers()
"""In this process, one item after another."""
