"""A SHAE of one channel as one of NAP's predictors."""

from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar, Self

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.core.recording import Channel
from nap_jax.shae.features import channel_features
from nap_jax.shae.model import PerStage, Shae


@dataclass(frozen=True, eq=False)
class ShaePredictor:
    """Stages every channel of the modality that the model was fitted on."""

    model: Shae
    name: str = "shae"

    min_rate: ClassVar = 49.0

    def __post_init__(self) -> None:
        if self.modalities not in (("eeg",), ("eog",)):
            raise InputError(
                f"{self.name}: only a SHAE fitted on one EEG or EOG channel can be a predictor."
            )

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Named after its file."""
        return cls(Shae.load(path), Path(path).stem)

    @property
    def modalities(self) -> tuple[str, ...]:
        return tuple(channel.modality for channel in self.model.inputs)

    @property
    def provenance(self) -> dict[str, str]:
        return self.model.provenance

    def __call__(self, channel: Channel) -> PerStage:
        table = FeatureTable(channel.name, self.model.features, channel_features(channel))
        return self.model.predict(table)
