"""One night's streams in an `.npz` file: an array for each modality, and a few optional ones."""

import json
from pathlib import Path

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Streams
from nap_jax.io.atomic import atomic_write
from nap_jax.io.streams.checks import checked, reading_numpy

FORMAT_VERSION = 1
_LARGEST_BYTES = 2**31


def read_streams(path: str | Path) -> Streams:
    """Read and check a file. One that states no `format_version` has the first."""
    path = Path(path)
    with reading_numpy(path), path.open("rb") as opened, np.load(opened) as file:
        if sum(member.file_size for member in file.zip.infolist()) > _LARGEST_BYTES:
            raise InputError(f"{path}: it unpacks to over 2 GB, which is more than any one night.")
        arrays = {name: np.asarray(array) for name, array in file.items()}
        if (version := arrays.pop("format_version", FORMAT_VERSION)) > FORMAT_VERSION:
            raise InputError(f"{path}: its format version {version} is newer; upgrade nap-jax.")
        names = json.loads(str(arrays.pop("names", "{}")))
        channels, predictors = (
            {modality: tuple(listed) for modality, listed in names.get(axis, {}).items()}
            for axis in ("channels", "predictors")
        )
        subject = arrays.pop("subject").astype(str).item() if "subject" in arrays else None
        stages = arrays.pop("stages", None)
    return checked(Streams(arrays, channels, predictors, stages, subject), path)


def write_streams(streams: Streams, path: str | Path) -> None:
    streams = checked(streams, path)
    names = {"channels": dict(streams.channels), "predictors": dict(streams.predictors)}
    extras = {
        "format_version": FORMAT_VERSION,
        "names": json.dumps(names),
        "stages": streams.stages,
        "subject": streams.subject,
    }
    arrays = {name: np.asarray(value) for name, value in extras.items() if value is not None}
    with atomic_write(path) as partial, partial.open("wb") as file:
        np.savez(file, **streams.probabilities, **arrays)  # type: ignore[arg-type]
