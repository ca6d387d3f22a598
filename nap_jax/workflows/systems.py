"""The two ways to stage a recording: predictors on each channel, fused; or one SHAE."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor
from nap_jax.core.recording import Recording
from nap_jax.core.streams import Fusion, Streams
from nap_jax.io.arrays import Rates
from nap_jax.io.compiled import keep_compiled
from nap_jax.io.model_file import ModelFile
from nap_jax.predictors.registry import Choice, load_predictors
from nap_jax.workflows.fuse import Method
from nap_jax.workflows.load import Named
from nap_jax.workflows.predict import predict_recording
from nap_jax.workflows.predictor_files import TrainedPredictor, with_model_files
from nap_jax.workflows.shae_channels import load_inputs, model_features

if TYPE_CHECKING:
    from nap_jax.shae.model import Shae


class Evidence(NamedTuple):
    recording: Recording
    """The channels used. Of a file's, only the one that the report shows need have samples."""
    streams: Streams | None
    decide: Callable[[], Fusion]
    """The last step, which needs no signals."""


class System(Protocol):
    @property
    def models(self) -> dict[str, Any]:
        """What a result records about it."""

    def __call__(self, source: Any, named: Named, rate: Rates | None) -> Evidence: ...


@dataclass(frozen=True)
class FusedPredictors:
    predictors: Sequence[Predictor]
    method: Method

    @property
    def models(self) -> dict[str, Any]:
        predictors = {predictor.name: dict(predictor.provenance) for predictor in self.predictors}
        return {"predictors": predictors, "fusion": dict(self.method.provenance)}

    def __call__(self, source: Any, named: Named, rate: Rates | None) -> Evidence:
        recording, streams = predict_recording(source, self.predictors, named, rate)
        return Evidence(recording, streams, lambda: self.method.fuse(streams))


@dataclass(frozen=True)
class ShaeAlone:
    model: "Shae"

    @property
    def models(self) -> dict[str, Any]:
        return {"shae": self.model.provenance}

    def __call__(self, source: Any, named: Named, rate: Rates | None) -> Evidence:
        if named["emg"] is not None:
            raise InputError("A SHAE finds the EMG channel that it was fitted on, so name none.")
        recording = load_inputs(self.model.inputs, source, named["eeg"], named["eog"], rate)
        features = model_features(self.model.inputs, recording)
        return Evidence(recording, None, lambda: Fusion(self.model.predict(features), weights={}))


def load_system(predictors: Choice, method: str, model: Path | None) -> System:
    if model is None or method != "nap" or ModelFile.load(model).kind != "shae":
        fusion = Method.load(method, model)
        loaded = load_predictors(with_model_files(predictors))
        # A vote of YASA needs no JAX, and a trained predictor loads it only when it is called.
        if "jax" in sys.modules or any(isinstance(one, TrainedPredictor) for one in loaded):
            keep_compiled()
        return FusedPredictors(loaded, fusion)

    from nap_jax.shae.model import Shae

    shae = Shae.load(model)
    if predictors != "default":
        raise InputError(f"{model}: a SHAE stages on its own, so name no predictors.")
    if not shae.inputs:
        raise InputError(
            f"{model}: it was fitted on a feature table, so it cannot stage recordings; fit one "
            "on a cohort."
        )
    return ShaeAlone(shae)
