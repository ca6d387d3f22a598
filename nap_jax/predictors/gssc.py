"""GSSC (Hanna and Flöel 2023), through the installed package, which is under the AGPL.

Its two networks are called directly. Its own entry point gives no probabilities, drops the last
epoch, prints its progress, and cannot load the networks on PyTorch 2.6 and later.
"""

from dataclasses import dataclass
from importlib.metadata import version
from importlib.resources import files
from typing import Any, ClassVar, Self

import numpy as np
from jaxtyping import Float, Float32

from nap_jax.core.recording import Channel
from nap_jax.predictors.joined import on_usable_epochs
from nap_jax.predictors.needs import GSSC
from nap_jax.signals.filters import band_passed, resampled

BAND = (0.3, 30.0)
RATE, EVERY = 256, 3
"""GSSC takes 2,560 samples an epoch, which is every third at 256 Hz."""
CHUNK = 32
"""Epochs encoded at once. A whole night at once would take more memory, and more time too."""


@dataclass(frozen=True, eq=False)
class Gssc:
    """A residual network on each epoch of one EEG or EOG channel, and a GRU over the night."""

    encoder: Any
    context: Any

    name: ClassVar = GSSC.name
    modalities: ClassVar = GSSC.modalities
    min_rate: ClassVar = GSSC.min_rate

    @classmethod
    def load(cls) -> Self:
        import torch

        def network(name: str) -> Any:
            # It is a whole pickled module, but part of the package: as trusted as its code.
            with (files("gssc.nets") / name).open("rb") as file:
                return torch.load(file, map_location="cpu", weights_only=False).eval()

        return cls(network("sig_net_v1.pt"), network("gru_net_v1.pt"))

    @property
    def provenance(self) -> dict[str, str]:
        return {"version": version("gssc")}

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        return on_usable_epochs(self._predict, channel)

    def _predict(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        import torch

        chunks = torch.from_numpy(_standardised(channel)).split(CHUNK)
        with torch.inference_mode():
            codes = [self.encoder({channel.modality: c}, rep_output="rep_only") for c in chunks]
            log_probabilities, _ = self.context(torch.cat(codes).swapaxes(1, 2), None)
        return np.exp(log_probabilities[:, 0].numpy())


def _standardised(channel: Channel) -> Float32[np.ndarray, "epoch 1 sample"]:
    # The band-pass leaves nothing that keeping every third sample could alias.
    samples = band_passed(resampled(channel, RATE), RATE, *BAND)[::EVERY]
    return ((samples - samples.mean()) / (samples.std() or 1)).reshape(len(channel.usable), 1, -1)
