"""Looking inside NAP: what attends to what, over one window of epochs."""

from itertools import zip_longest

import jax
import numpy as np
from jaxtyping import Bool, Float

from nap_jax.core.attention import AttentionMap
from nap_jax.core.errors import InputError
from nap_jax.core.streams import Streams
from nap_jax.nap.fuser import Fuser
from nap_jax.nap.model import Nap

_GRID_AXES = ("channel", "predictor", "epoch")


def attention_maps(
    streams: Streams, epoch: int, fuser: Fuser | None = None
) -> dict[str, AttentionMap]:
    """NAP's attention across `channel`, `epoch` and `predictor`, in the window around an epoch.

    `fuser` is by default the NAP that comes with the package.
    """
    if not 0 <= epoch < streams.n_epochs:
        raise InputError(f"There is no epoch {epoch}; the last is {streams.n_epochs - 1}.")
    fuser = fuser or Fuser.load()
    length = min(fuser.config.window, streams.n_epochs)
    epochs = np.clip(epoch - length // 2, 0, streams.n_epochs - length) + np.arange(length)
    grid, modality = fuser.grid(streams)
    window = grid[epochs]

    apply = jax.jit(Nap(fuser.config).apply, static_argnames="mutable")
    _, sown = apply({"params": fuser.params}, window, modality, mutable="intermediates")
    present = ~np.isnan(window[..., 0]).transpose(1, 2, 0)
    labels = {**_names(streams), "epoch": tuple(map(str, epochs))}
    maps = {axis: np.asarray(own) for axis, (own,) in sown["intermediates"]["encoder"].items()}
    return {axis: AttentionMap(labels[axis], _mean(maps[axis], present, axis)) for axis in maps}


def _mean(
    weights: Float[np.ndarray, "layer key head channel predictor epoch"],
    present: Bool[np.ndarray, "channel predictor epoch"],
    axis: str,
) -> Float[np.ndarray, "layer head query key"]:
    """Over the queries that are present, along the two other axes."""
    others = tuple(n - len(_GRID_AXES) for n, name in enumerate(_GRID_AXES) if name != axis)
    with np.errstate(invalid="ignore"):
        return np.moveaxis((weights * present).sum(others) / present.sum(others), 1, -1)


def _names(streams: Streams) -> dict[str, tuple[str, ...]]:
    """Along NAP's grid, where all modalities share one channel axis and one predictor axis."""
    channels: list[str] = []
    predictors = []
    for modality, grid in streams.probabilities.items():
        numbered = [f"{modality} {n}" for n in range(grid.shape[1])]
        channels += streams.channels.get(modality, numbered)
        predictors.append(streams.predictors.get(modality, list(map(str, range(grid.shape[2])))))
    places = (dict.fromkeys(filter(None, names)) for names in zip_longest(*predictors))
    return {"channel": tuple(channels), "predictor": tuple(map("/".join, places))}
