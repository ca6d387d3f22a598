"""The Dreem Open Datasets: an HDF5 file a person, which holds its own hypnogram."""

import re
from collections.abc import Sequence
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.cohorts.nights import ScoredRecording, Survey, in_full
from nap_jax.io.hypnograms import read_hypnogram

_PUBLISHED_NAME = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}")


def dod(files: Sequence[Path]) -> Survey:
    nights, faults = [], []
    for path in (path for path in files if path.suffix.lower() in (".h5", ".hdf5")):
        published = _PUBLISHED_NAME.fullmatch(path.stem)
        try:
            read_hypnogram(path)
        except InputError as error:
            faults += [str(error)] if published else []
        else:
            subject = path.stem if published else f"{in_full(path).parent.name}/{path.stem}"
            nights.append(ScoredRecording(path, path, subject))
    return Survey(nights, faults)
