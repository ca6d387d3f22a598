"""From other models' predictions to hypnograms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.streams import Fusion, Streams, soft_vote
from nap_jax.io.results import FORMAT, Origin, ResultFiles, assign_files
from nap_jax.io.streams import Source, checked, find_streams, read_streams


@dataclass(frozen=True)
class Method:
    """A way to fuse streams, and what a result records about it."""

    fuse: Callable[[Streams], Fusion]
    provenance: Mapping[str, Any]

    @classmethod
    def load(cls, name: str = "nap", model: str | Path | None = None) -> Self:
        if name == "nap":
            from nap_jax.nap.fuser import Fuser

            fuser = Fuser.load(model)
            return cls(fuser, {"method": name, **fuser.provenance})
        if name != "vote":
            raise InputError(f"There is no method called '{name}'; choose nap or vote.")
        if model is not None:
            raise InputError(f"{model}: a model file goes with the method nap, not vote.")
        return cls(soft_vote, {"method": name})


def fuse(
    streams: Streams | Mapping[str, Any] | str | Path,
    method: str = "nap",
    model: str | Path | None = None,
) -> Fusion:
    """Fuse one night, given as `Streams`, as arrays by modality or as an `.npz` file."""
    if isinstance(streams, str | Path):
        streams = read_streams(streams)
    elif not isinstance(streams, Streams):
        streams = Streams({name: np.asarray(grid) for name, grid in streams.items()})
    return Method.load(method, model).fuse(checked(streams, "The streams"))


@dataclass(frozen=True)
class Fused:
    """What became of one night of a batch."""

    source: Path
    csv: Path | None = None
    error: str | None = None


def fuse_files(inputs: Sequence[Path], folder: Path, method: Method) -> Iterator[Fused]:
    """Write a CSV and a JSON for each night found. One bad night stops no other."""
    sources = find_streams(inputs)
    origins = [Origin.of_file(source.path, source.parts) for source in sources]
    for source, origin, files in zip(sources, origins, assign_files(origins, folder), strict=True):
        try:
            _fuse_file(source, origin, files, method)
            yield Fused(source.path, files.hypnograms()[0])
        except InputError as error:
            yield Fused(source.path, error=str(error))


def _fuse_file(source: Source, origin: Origin, files: ResultFiles, method: Method) -> None:
    streams = source.read()
    try:
        hypnogram = Hypnogram.from_probabilities(method.fuse(streams).probabilities)
    except InputError as error:
        raise InputError(f"{source.path}: {error}") from error
    summary = {
        **FORMAT,
        "nap_jax_version": nap_jax.__version__,
        "source": origin.as_json(),
        "epochs": hypnogram.counts(),
        "shapes": {name: grid.shape for name, grid in streams.probabilities.items()},
        "models": {"fusion": dict(method.provenance)},
    }
    files.write(hypnogram, summary)
