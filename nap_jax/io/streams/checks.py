"""Telling probabilities from what people pass by mistake."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.stages import N_STAGES, STAGES, UNSCORED
from nap_jax.core.streams import Streams

# Wide enough for probabilities saved as float16 or rounded to two decimals.
_SUM_TOLERANCE = 0.03


def one_hot(labels: Int[np.ndarray, "*epoch"]) -> Float[np.ndarray, "*epoch stage"]:
    """Hard labels as a stream; an unscored epoch is missing."""
    return np.where(labels[..., None] == UNSCORED, np.nan, np.eye(N_STAGES, dtype="f4")[labels])


def checked(streams: Streams, where: object) -> Streams:
    """The streams in float32, summing to 1; or a refusal that names the array and the fault."""
    if not streams.probabilities:
        raise InputError(f"{where}: it has no array of probabilities, such as 'eeg' or 'eog'.")
    grids = {}
    for name, grid in streams.probabilities.items():
        if grid.ndim != 4 or grid.shape[-1] != N_STAGES or not grid.size:
            raise InputError(
                f"{where}: '{name}' has shape {grid.shape}, not (epoch, channel, predictor, "
                f"{N_STAGES}); give hard labels one-hot."
            )
        grids[name] = as_probabilities(grid, f"{where}: '{name}'")
    if len({name.lower() for name in grids}) < len(grids):
        raise InputError(f"{where}: two of {', '.join(grids)} differ only in case; join them.")
    lengths = {name: len(grid) for name, grid in grids.items()}
    stages = streams.stages
    if stages is not None:
        stages = as_labels(stages, f"{where}: 'stages'")
        lengths["stages"] = len(stages)
    require_one_length(lengths, where)
    if all(np.isnan(grid).all() for grid in grids.values()):
        raise InputError(f"{where}: every probability is NaN, so there is nothing to fuse.")
    return replace(streams, probabilities={n.lower(): g for n, g in grids.items()}, stages=stages)


def as_probabilities(array: np.ndarray, what: str) -> Float[np.ndarray, "*epoch stage"]:
    if array.dtype.kind not in "biuf":
        raise InputError(f"{what} holds {array.dtype.name} values, not probabilities.")
    with np.errstate(over="ignore", invalid="ignore"):
        values = array.astype(np.float32)
        total, missing = values.sum(-1, keepdims=True), np.isnan(values)
    faults = {
        "is NaN for only some stages; a missing stream is NaN for all": missing != np.isnan(total),
        "is negative; if these are logits or log-probabilities, apply a softmax": values < 0,
        "is all zeros; mark a missing stream with NaN": total == 0,
        "does not sum to 1 over the stages; if these are logits, apply a softmax": (
            abs(total - 1) > _SUM_TOLERANCE
        ),
    }
    for fault, found in faults.items():
        if found.any():
            raise InputError(f"{what} at epoch {np.argwhere(found)[0, 0]} {fault}.")
    return values / total


def as_labels(array: np.ndarray, what: str) -> Int[np.ndarray, " epoch"]:
    allowed = f"one number an epoch: 0 to 4 for {', '.join(STAGES)}, or -1 for unscored"
    if array.ndim != 1 or array.dtype.kind not in "iuf":
        raise InputError(f"{what} must be {allowed}.")
    if (strange := ~np.isin(array, np.arange(UNSCORED, N_STAGES))).any():
        raise InputError(f"{what} holds {array[strange][0]}, but must be {allowed}.")
    return array.astype(np.int8)


def require_one_length(lengths: dict[str, int], where: object) -> None:
    (first, expected), *rest = lengths.items()
    for name, length in rest:
        if length != expected:
            raise InputError(f"{where}: '{name}' has {length} epochs, but '{first}' {expected}.")


@contextmanager
def reading_numpy(path: Path) -> Iterator[None]:
    """Turn the many ways in which NumPy fails on a bad file into one refusal."""
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"{path}: it is damaged, or is not a NumPy file of plain numbers and text."
        ) from error
