"""A staged night, with all that explains it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Float

import nap_jax
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED
from nap_jax.core.streams import Streams
from nap_jax.io.results import FORMAT, Origin, ResultFiles, assign_files


@dataclass(frozen=True, eq=False, repr=False)
class StagingResult:
    hypnogram: Hypnogram
    """The stages, and the fused probabilities behind them."""
    streams: Streams
    """What each predictor made of each channel."""
    weights: Mapping[str, Float[np.ndarray, "epoch channel predictor"]]
    """By modality, how much each stream counted at each epoch."""
    dropped: Mapping[str, str]
    """Channel name -> why it is not used."""
    warnings: tuple[str, ...]
    settings: Mapping[str, Any]
    """The options, and the models with their versions."""
    origin: Origin

    @property
    def channels(self) -> list[str]:
        return [name for names in self.streams.channels.values() for name in names]

    def mean_weights(self) -> dict[str, dict[str, float]]:
        """Channel -> predictor -> its share of the fusion, over the scored epochs."""
        scored = self.hypnogram.stages != UNSCORED
        return {
            channel: dict(zip(self.streams.predictors[modality], shares, strict=True))
            for modality, weights in self.weights.items()
            for channel, shares in zip(
                self.streams.channels[modality],
                weights[scored].mean(axis=0, dtype=float).round(4).tolist(),
                strict=True,
            )
        }

    def summary(self) -> dict[str, Any]:
        """The content of the JSON file."""
        start = self.hypnogram.start
        return {
            **FORMAT,
            "nap_jax_version": nap_jax.__version__,
            "source": self.origin.as_json(),
            "start": start and start.isoformat(),
            "epoch_seconds": EPOCH_SECONDS,
            "epochs": self.hypnogram.counts(),
            "channels": self.channels,
            "modalities": {name: list(names) for name, names in self.streams.channels.items()},
            "dropped": dict(self.dropped),
            "warnings": list(self.warnings),
            "mean_weights": self.mean_weights(),
            **self.settings,
        }

    def save(
        self, folder: str | os.PathLike[str], name: str | None = None, exports: Sequence[str] = ()
    ) -> Path:
        """Write `<name>.hypnogram.csv` and `<name>.json`, and return the CSV's path.

        The name is by default the recording's, made longer if another recording's result has it.
        `exports` adds the hypnogram as `edf` (EDF+ annotations), `bids` or `eannot` (Luna).
        """
        if name is None:
            (files,) = assign_files([self.origin], Path(folder))
        else:
            files = ResultFiles(Path(folder), name)
        files.write(self.hypnogram, self.summary(), exports)
        return files.hypnograms()[0]

    def __repr__(self) -> str:
        return f"StagingResult({self.hypnogram!r}, channels={self.channels})"
