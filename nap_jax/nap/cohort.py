"""Many nights' streams in one table, from which a batch is a single lookup."""

import hashlib
import math
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import jax
import numpy as np
from jaxtyping import Array, Float, Int

from nap_jax.core.stages import N_STAGES
from nap_jax.core.streams import Streams

MISSING_ROW = 0
"""The table's row of NaN, which padding points to."""


class Block(NamedTuple):
    """Where one night's modality lies in the table, as `[epoch, channel, predictor]`."""

    first_row: int
    channels: int
    predictors: int


@dataclass(frozen=True, eq=False)
class Night:
    stages: Int[np.ndarray, " epoch"]
    blocks: Mapping[str, Block]


@dataclass(frozen=True, eq=False)
class Cohort:
    file: Float[np.ndarray, "row stage"]
    """Every row, mapped from a temporary file."""
    table: Float[Array | np.ndarray, "row stage"]
    """A copy on the device where it fits, and otherwise `file` itself."""
    nights: tuple[Night, ...]
    checksum: str

    def streams(self, index: int) -> Streams:
        night, grids = self.nights[index], {}
        for name, (first, *sizes) in night.blocks.items():
            shape = (len(night.stages), *sizes)
            rows = self.file[first : first + math.prod(shape)]
            grids[name] = rows.reshape(*shape, N_STAGES)
        return Streams(grids, stages=night.stages)

    @property
    def extents(self) -> dict[str, tuple[int, int]]:
        """By modality, the most channels and the most predictors that any night has."""
        extents: dict[str, tuple[int, int]] = {}
        for night in self.nights:
            for name, block in night.blocks.items():
                channels, predictors = extents.get(name, (0, 0))
                extents[name] = max(channels, block.channels), max(predictors, block.predictors)
        return dict(sorted(extents.items()))


def pack(nights: Iterable[Streams], room: int | None = None) -> Cohort:
    """Read labelled nights one at a time. A table under `room` bytes goes to the device."""
    packed, digest = [], hashlib.sha256()
    with tempfile.TemporaryFile() as file:
        row_bytes = file.write(np.full(N_STAGES, np.nan, np.float32).tobytes())
        for streams in nights:
            if streams.stages is None:
                raise ValueError("Training needs streams that have their `stages`.")
            stages, blocks = streams.stages.astype(np.int8), {}
            digest.update(stages.tobytes())
            for name, grid in streams.probabilities.items():
                blocks[name] = Block(file.tell() // row_bytes, *grid.shape[1:3])
                rows = grid.astype(np.float32).tobytes()
                file.write(rows)
                digest.update(name.encode() + rows)
            packed.append(Night(stages, blocks))
        file.flush()
        mapped = table = np.memmap(file, np.float32, "r").reshape(-1, N_STAGES)
    if table.nbytes <= (_room() if room is None else room):
        # A CPU's device memory is NumPy's, and NumPy's lookup needs no compiling.
        table = np.array(table) if jax.default_backend() == "cpu" else jax.device_put(table)
    return Cohort(mapped, table, tuple(packed), digest.hexdigest())


def _room() -> int:
    """A quarter of the accelerator's memory, or 2 GB of the host's; rows stay within int32."""
    memory = jax.local_devices()[0].memory_stats() or {}
    return min(memory.get("bytes_limit", 2**33) // 4, 2**35)
