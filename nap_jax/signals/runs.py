"""Runs and counts of True in a mask."""

import numpy as np
from jaxtyping import Bool, Int


def count(mask: Bool[np.ndarray, "row n"]) -> Int[np.ndarray, " row"]:
    """Of each row. Counting packed bits is several times faster than `np.count_nonzero`."""
    return np.bitwise_count(np.packbits(mask, axis=1)).sum(axis=1)


def runs(mask: Bool[np.ndarray, " n"]) -> Int[np.ndarray, "run 2"]:
    """The first index of each run, and the index after it."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def lasting(mask: Bool[np.ndarray, " n"], length: int) -> Bool[np.ndarray, " n"]:
    """Only the runs that are at least `length` long, or that fill the whole mask."""
    kept = np.zeros_like(mask)
    for first, stop in runs(mask):
        kept[first:stop] = stop - first >= min(length, len(mask))
    return kept
