"""The published checkpoints: in the user's own folder, or downloaded once into the cache."""

import hashlib
import os
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.io.downloads import download
from nap_jax.io.torch_file import read_tensors
from nap_jax.io.user_cache import cache_folder

VARIABLE = "NAP_JAX_ROBUSTSLEEPNET"
"""Names a folder that holds the checkpoints. While it is set, nothing is downloaded."""
SOURCE = (
    "https://raw.githubusercontent.com/Dreem-Organization/RobustSleepNet/"
    "c8ff3f6f857299eb2bf2e9400483084d5ecd4106/pretrained_model"
)
FILE = "best_model.gz"
COHORTS = ("MESA", "MrOS", "SHHS", "MASS", "DOD-H", "DOD-O", "Sleep-EDF")

Folder = str | os.PathLike[str] | None


@dataclass(frozen=True)
class Checkpoint:
    id: str
    never_saw: str
    sha256: str

    @property
    def trained_on(self) -> tuple[str, ...]:
        return tuple(cohort for cohort in COHORTS if cohort != self.never_saw)

    @property
    def url(self) -> str:
        return f"{SOURCE}/{self.id}/{FILE}"

    def on_disk(self, folder: Folder = None) -> Path | None:
        """The checked file, or None if it is still to be downloaded.

        Raises:
            InputError: If the user named a folder, and the right file is not in it.
        """
        folder = folder or os.environ.get(VARIABLE)
        if not folder:
            return self._cached if self._is(self._cached) else None
        if os.path.isfile(folder):  # noqa: PTH113  Unlike `is_file`, it never raises.
            raise InputError(f"{folder}: it is a file; name the folder that holds {FILE}.")
        # The file alone, a copy of the authors' folder, or a clone of their repository.
        places = "", self.id, f"pretrained_model/{self.id}"
        paths = [Path(folder, place, FILE).expanduser() for place in places]
        if found := next(filter(self._is, paths), None):
            return found
        damaged = any(map(os.path.isfile, paths))
        cause = f"its {FILE} has the wrong SHA-256" if damaged else f"it has no {FILE}"
        raise InputError(
            f"{folder}: {cause} for RobustSleepNet {self.id[:8]}; save {self.url} as {paths[1]}."
        )

    def tensors(self, folder: Folder = None) -> dict[str, np.ndarray]:
        """The weights, under the authors' names for them."""
        way_out = f"fetch it on another machine, put it in a folder and set {VARIABLE} to that"
        path = self.on_disk(folder) or download(self.url, self._cached, self.sha256, way_out)
        with tarfile.open(path) as archive:
            return read_tensors(archive.extractfile("state.torch").read())  # type: ignore[union-attr]

    @property
    def _cached(self) -> Path:
        return cache_folder() / "robustsleepnet" / self.id / FILE

    def _is(self, path: Path) -> bool:
        try:
            return hashlib.sha256(path.read_bytes()).hexdigest() == self.sha256
        except FileNotFoundError:
            return False
        except OSError as error:
            raise InputError(f"{path}: cannot be read ({error.strerror}).") from error


CHECKPOINTS = {
    "robustsleepnet": Checkpoint(
        "0dfcee73-055a-4c4d-929c-8fdf630e14f1",
        never_saw="Sleep-EDF",
        sha256="f25df5e1efc3c43ef1d487f03b3430ef691070bb58fca78b560150e23f63fe0a",
    ),
    "robustsleepnet-no-dodo": Checkpoint(
        "a2eb4aed-90de-4968-8535-a424588c0dfa",
        never_saw="DOD-O",
        sha256="e79d91595e25feece64348a1e3ca537529e0a3a28a5eaecfacfdb5ed68a13eb0",
    ),
}
"""By the name of the predictor."""
