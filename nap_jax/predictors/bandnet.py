"""bandnet: our small network on the five band powers of one EEG or EOG channel."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Self

import jax
import numpy as np
from flax.traverse_util import flatten_dict, unflatten_dict
from jaxtyping import Bool, Float, PyTree

from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.io.model_file import SHIPPED, ModelFile
from nap_jax.predictors.bands.inputs import BANDS
from nap_jax.predictors.bands.networks import DilatedNet, predict
from nap_jax.predictors.needs import BANDNET
from nap_jax.signals.filters import band_passed, resampled
from nap_jax.signals.spectra import band_powers, median_welch

PREPROCESSING: dict[str, Any] = {
    "rate": 100,
    "band_pass": {"eeg": (0.5, 30.0), "eog": (0.5, 15.0)},
    "welch_seconds": 4,
    "bands": BANDS,
}
"""How the Sleep-EDF tables were made, and so how a channel must be treated."""


def log_band_powers(
    channel: Channel, how: Mapping[str, Any] = PREPROCESSING
) -> Float[np.ndarray, "epoch band"]:
    """NaN on the epochs that are not usable."""
    rate = how["rate"]
    samples = band_passed(resampled(channel, rate), rate, *how["band_pass"][channel.modality])
    spectra = median_welch(samples.reshape(-1, EPOCH_SECONDS * rate), rate, how["welch_seconds"])
    power = np.maximum(band_powers(*spectra, how["bands"]), 1e-12)
    return np.where(channel.usable[:, None], np.log(power), np.nan).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Bandnet:
    network: DilatedNet
    params: PyTree
    training_data: str = ""
    scores: Mapping[str, Any] = field(default_factory=dict)
    preprocessing: Mapping[str, Any] = field(default_factory=PREPROCESSING.copy)

    name: ClassVar = BANDNET.name
    min_rate: ClassVar = BANDNET.min_rate

    @classmethod
    def load(cls, path: str | Path | None = None) -> Self:
        """The model in this file; by default, the one that comes with the package."""
        return cls.from_file(ModelFile.load(path or SHIPPED / "bandnet.safetensors", cls.name))

    @classmethod
    def from_file(cls, file: ModelFile) -> Self:
        network, params = file.configured(DilatedNet), unflatten_dict(file.arrays, sep="/")
        return cls(network, params, file.training_data, file.scores, file.preprocessing)

    def save(self, path: str | Path) -> None:
        self.file().save(path)

    @property
    def modalities(self) -> tuple[str, ...]:
        return tuple(self.preprocessing["band_pass"])

    @property
    def provenance(self) -> dict[str, str]:
        return self.file().provenance

    def file(self) -> ModelFile:
        arrays = flatten_dict(jax.device_get(self.params), sep="/")
        config = {"width": self.network.width, "dilations": self.network.dilations}
        return ModelFile(
            self.name, arrays, config, self.preprocessing, self.training_data, self.scores
        )

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        log_power = log_band_powers(channel, self.preprocessing)
        return self.from_inputs(log_power, channel.usable, channel.modality)

    def from_inputs(
        self,
        inputs: Float[np.ndarray, "epoch band"],
        usable: Bool[np.ndarray, " epoch"],
        modality: str,
    ) -> Float[np.ndarray, "epoch stage"]:
        log_power = np.where(usable[:, None], inputs, np.nan)
        return predict(self.network, self.params, log_power, modality)
