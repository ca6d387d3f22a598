"""Finding nights of streams without reading them, since a cohort may not fit in memory."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Streams
from nap_jax.io.folders import files_under
from nap_jax.io.streams import sleepyland
from nap_jax.io.streams.npz import read_streams


@dataclass(frozen=True)
class Source:
    path: Path
    """The night's file; or, where it has many, a name for them all."""
    read: Callable[[], Streams]
    parts: tuple[Path, ...] = ()
    """Those many files."""


def find_streams(inputs: Iterable[str | Path]) -> list[Source]:
    """Each file, and each night at any depth in each folder, once."""
    sources: dict[Path, Source] = {}
    for given in map(Path, inputs):
        for source in _in_folder(given) if given.is_dir() else [_of_file(given)]:
            sources.setdefault(source.path.resolve(), source)
    return list(sources.values())


def _of_file(path: Path) -> Source:
    return Source(path, partial(read_streams, path))


def _in_folder(folder: Path) -> list[Source]:
    def refuse() -> Streams:
        raise InputError(f"{folder}: it has no .npz files and no MODEL/CHANNEL/ID_PRED.npy files.")

    sources = [_of_file(path) for path in files_under(folder, [".npz"])]
    for night, files in sleepyland.find_nights(folder).items():
        # The suffix keeps a dot in the ID from being taken for one.
        name = night.with_name(f"{night.name}.npy")
        sources.append(Source(name, partial(sleepyland.read_night, night, files), tuple(files)))
    return sources or [Source(folder, refuse)]
