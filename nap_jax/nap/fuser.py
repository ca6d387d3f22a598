"""A trained NAP, applied to whole nights."""

from collections.abc import Mapping
from dataclasses import asdict, astuple, dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Array, Float, Int, PyTree

from nap_jax.core.errors import InputError
from nap_jax.core.stages import N_STAGES
from nap_jax.core.streams import Fusion, Streams
from nap_jax.io.compiled import keep_compiled
from nap_jax.io.model_file import SHIPPED, ModelFile
from nap_jax.nap.calibration import Calibration
from nap_jax.nap.confidence import cues
from nap_jax.nap.model import Nap, NapConfig


@dataclass(frozen=True, eq=False)
class Fuser:
    """Call it on `Streams` with any number of modalities, channels, predictors and epochs."""

    config: NapConfig
    params: PyTree
    calibration: Calibration = Calibration()
    training_data: str = ""
    scores: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def load(cls, path: str | Path | None = None) -> Self:
        """The model in this file; by default, the one that comes with the package."""
        file = ModelFile.load(path or SHIPPED / "nap.safetensors", "nap")
        params = unflatten_dict(file.arrays, sep="/")
        numbers = tuple(params.pop("calibration").tolist())
        calibration = Calibration(numbers[:N_STAGES], numbers[N_STAGES], numbers[N_STAGES + 1 :])
        return cls(file.configured(NapConfig), params, calibration, file.training_data, file.scores)

    def save(self, path: str | Path) -> None:
        self._file().save(path)

    @property
    def provenance(self) -> dict[str, str]:
        return self._file().provenance

    def _file(self) -> ModelFile:
        arrays = flatten_dict(jax.device_get(self.params), sep="/")
        arrays["calibration"] = np.hstack(astuple(self.calibration))
        inputs = {"input": "stage probabilities of 30 s epochs"}
        return ModelFile(
            "nap", arrays, asdict(self.config), inputs, self.training_data, self.scores
        )

    def __call__(self, streams: Streams) -> Fusion:
        keep_compiled()
        grid, modality = self.grid(streams)
        probabilities, weights = self._average_windows(grid, modality)
        probabilities = self.calibration(probabilities, cues(streams))
        probabilities[np.isnan(grid[..., 0]).all((1, 2))] = np.nan
        by_modality, first = {}, 0
        for name, own in streams.probabilities.items():
            _, channels, predictors, _ = own.shape
            by_modality[name] = weights[:, first : first + channels, :predictors]
            first += channels
        return Fusion(probabilities, by_modality)

    def grid(
        self, streams: Streams
    ) -> tuple[Float[np.ndarray, "epoch channel predictor stage"], Int[np.ndarray, " channel"]]:
        """All modalities along one channel axis, and each channel's modality by number."""
        known = self.config.modalities
        unknown = tuple(name for name in streams.probabilities if name not in known)
        if unknown and not self.config.anchored:
            raise InputError(f"This NAP was trained on {', '.join(known)}, not on {unknown[0]}.")
        widest = max(own.shape[2] for own in streams.probabilities.values())
        grids, modality = [], []
        for name, own in streams.probabilities.items():
            padding = ((0, 0), (0, 0), (0, widest - own.shape[2]), (0, 0))
            grids.append(np.pad(own.astype(np.float32), padding, constant_values=np.nan))
            modality += [(known + unknown).index(name)] * own.shape[1]
        return np.concatenate(grids, axis=1), np.array(modality)

    def _average_windows(
        self,
        grid: Float[np.ndarray, "epoch channel predictor stage"],
        modality: Int[np.ndarray, " channel"],
    ) -> tuple[Float[np.ndarray, "epoch stage"], Float[np.ndarray, "epoch channel predictor"]]:
        n_epochs, window = len(grid), self.config.window
        last = max(n_epochs - window, 0)
        starts = np.append(np.arange(0, last, -(-window // 2)), last)
        epochs = starts[:, None] + np.arange(window)
        # Windows go in groups of one size, and channels in fours or, where that is cheap, eights:
        # a night of a new length or montage then seldom compiles anything.
        size = 8 if jax.default_backend() == "cpu" else 64
        spare = -len(modality) % (8 if grid.shape[2] <= 2 else 4)
        padded = np.pad(grid, ((0, window), (0, spare), (0, 0), (0, 0)), constant_values=np.nan)
        modality, params = np.pad(modality, (0, spare)), jax.device_put(self.params)
        groups = np.resize(epochs, (-(-len(epochs) // size), size, window))
        outputs = [_on_windows(self.config, params, padded[group], modality) for group in groups]

        seen = np.bincount(epochs.ravel())[:n_epochs]
        means = []
        for parts in zip(*jax.device_get(outputs), strict=True):
            total = np.zeros((len(padded), *parts[0].shape[2:]), np.float32)
            np.add.at(total, epochs, np.concatenate(parts)[: len(epochs)])
            means.append((total[:n_epochs].T / seen.astype(np.float32)).T)
        return means[0], means[1]


@partial(jax.jit, static_argnums=0)
def _on_windows(
    config: NapConfig,
    params: PyTree,
    windows: Float[Array, "window epoch channel predictor stage"],
    modality: Int[Array, " channel"],
) -> tuple[Float[Array, "window epoch stage"], Float[Array, "window epoch channel predictor"]]:
    def fuse(window: Array) -> Any:
        return Nap(config).apply({"params": params}, window, modality)

    # One window at a time stays in a CPU's cache; an accelerator wants them all at once.
    on_cpu = jax.default_backend() == "cpu"
    logits, weights = jax.lax.map(fuse, windows) if on_cpu else jax.vmap(fuse)(windows)
    return jax.nn.softmax(logits), weights
