"""How a fit tells its caller how far it has come."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

Track = Callable[[Sequence[Any], str], Iterable[Any]]
"""Yields the items, and may show how far the work that it is told of has come."""


def silently(items: Sequence[Any], description: str) -> Iterable[Any]:
    return items
