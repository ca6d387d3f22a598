"""A scored night as a predictor learns from it: one file, whose inputs are read piece by piece."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from nap_jax.core.errors import InputError
from nap_jax.core.recording import Recording
from nap_jax.core.stages import UNSCORED
from nap_jax.io.atomic import atomic_write

FORMAT_VERSION = 1


@dataclass(frozen=True, eq=False)
class PreparedNight:
    path: Path
    name: str
    subject: str
    stages: Int[np.ndarray, " epoch"]
    """Unscored also where no channel is usable."""
    usable: Bool[np.ndarray, "channel epoch"]
    modalities: Sequence[str]
    """Of each channel."""
    checksum: str
    """Of the inputs."""
    account: Mapping[str, Any]
    """The `channels` used, those `dropped`, and the `warnings` of reading the recording."""

    @classmethod
    def open(cls, path: Path, name: str, subject: str) -> Self:
        try:
            with safe_open(path, "numpy") as file:
                facts = json.loads(file.metadata()["facts"])
                stages, usable = file.get_tensor("stages"), file.get_tensor("usable")
        except (OSError, SafetensorError) as error:
            raise _lost(path) from error
        return cls(path, name, subject, stages, usable, **facts)

    def inputs(
        self, channel: int, epochs: slice = slice(None)
    ) -> Float[np.ndarray, "epoch *input"]:
        first, stop, _ = epochs.indices(len(self.stages))
        try:
            with safe_open(self.path, "numpy") as file:
                return file.get_slice(str(channel))[first:stop]
        except (OSError, SafetensorError) as error:
            raise _lost(self.path) from error


def write_prepared_night(
    path: Path,
    recording: Recording,
    inputs: Sequence[Float[np.ndarray, "epoch *input"]],
    stages: Int[np.ndarray, " epoch"],
) -> None:
    """Store the `inputs` of each of the recording's channels."""
    usable = np.stack([channel.usable for channel in recording.channels])
    stages = np.where(usable.any(0), stages, UNSCORED).astype(np.int8)
    arrays = {str(index): np.ascontiguousarray(own) for index, own in enumerate(inputs)}
    facts = {
        "modalities": [channel.modality for channel in recording.channels],
        "checksum": hashlib.sha256(save(arrays)).hexdigest(),
        "account": {
            "channels": [channel.name for channel in recording.channels],
            "dropped": dict(recording.dropped),
            "warnings": recording.warnings,
        },
    }
    metadata = {"format_version": str(FORMAT_VERSION), "facts": json.dumps(facts)}
    with atomic_write(path) as partial:
        partial.write_bytes(save(arrays | {"stages": stages, "usable": usable}, metadata))


def _lost(path: Path) -> InputError:
    return InputError(f"{path}: this part of the cache is gone or damaged; run the command again.")
