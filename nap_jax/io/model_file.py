"""Model files: safetensors, with a JSON manifest in the header. Loading one runs no code."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self, TypeVar

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nap_jax.core.errors import InputError
from nap_jax.core.stages import STAGES
from nap_jax.io.atomic import atomic_write

FORMAT_VERSION = 2
"""In version 1, a NAP's calibration has no slopes."""
SHIPPED = Path(__file__).parents[1] / "weights"
_DESCRIPTIVE = ("kind", "config", "preprocessing", "training_data", "scores")

Config = TypeVar("Config")


@dataclass(frozen=True, eq=False)
class ModelFile:
    """A trained model, with what it takes to use it and to judge it."""

    kind: str
    arrays: Mapping[str, np.ndarray]
    config: Mapping[str, Any]
    preprocessing: Mapping[str, Any] = field(default_factory=dict)
    training_data: str = ""
    scores: Mapping[str, Any] = field(default_factory=dict)

    @property
    def checksum(self) -> str:
        """SHA-256 of all that decides the model's output."""
        settings = json.dumps([self.kind, self.config, self.preprocessing], sort_keys=True)
        digest = hashlib.sha256(settings.encode())
        for name, array in sorted(self.arrays.items()):
            digest.update(f"{name}{array.shape}{array.dtype}".encode() + array.tobytes())
        return digest.hexdigest()

    @property
    def provenance(self) -> dict[str, str]:
        """What a result records about the model that made it."""
        return {"version": self.checksum[:12], "training_data": self.training_data}

    def configured(self, kind: Callable[..., Config]) -> Config:
        """The configuration as a hashable object: JSON gave lists where it had tuples."""
        return kind(**{k: tuple(v) if isinstance(v, list) else v for k, v in self.config.items()})

    def save(self, path: str | Path) -> None:
        manifest = {"format_version": FORMAT_VERSION, "stages": STAGES, "sha256": self.checksum}
        manifest |= {name: getattr(self, name) for name in _DESCRIPTIVE}
        arrays = {name: np.asarray(array, order="C") for name, array in self.arrays.items()}
        with atomic_write(Path(path)) as partial:
            partial.write_bytes(save(arrays, {"manifest": json.dumps(manifest)}))

    @classmethod
    def load(cls, path: str | Path, kind: str | None = None) -> Self:
        """Read a model, refusing a damaged file, one from a newer release, or another `kind`."""
        if not Path(path).is_file():
            raise InputError(f"{path}: there is no such model file.")
        try:
            with safe_open(path, "numpy") as file:
                manifest = json.loads(file.metadata()["manifest"])
                if manifest["format_version"] > FORMAT_VERSION:
                    raise InputError(
                        f"{path}: its format version {manifest['format_version']} is newer than "
                        f"this release reads ({FORMAT_VERSION}); upgrade nap-jax."
                    )
                arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            model = cls(arrays=arrays, **{name: manifest[name] for name in _DESCRIPTIVE})
            intact = manifest["sha256"] == model.checksum and manifest["stages"] == list(STAGES)
        except (OSError, SafetensorError, json.JSONDecodeError, KeyError, TypeError) as error:
            raise InputError(f"{path}: it is damaged, or is not a nap-jax model file.") from error
        if not intact:
            raise InputError(f"{path}: it is damaged (its checksum is wrong); copy it again.")
        if kind not in (None, model.kind):
            raise InputError(f"{path}: it holds a {model.kind} model, where a {kind} is needed.")
        return model
