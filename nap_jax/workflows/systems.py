"""The two ways to stage a recording: predictors on each channel, fused; or one SHAE."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor
from nap_jax.core.recording import Recording
from nap_jax.core.streams import Fusion, Streams
from nap_jax.io.arrays import Rates
from nap_jax.io.model_file import ModelFile
from nap_jax.predictors.registry import Choice, load_predictors
from nap_jax.workflows.fuse import Method
from nap_jax.workflows.load import Named
from nap_jax.workflows.predict import load_stageable, predict_streams
from nap_jax.workflows.predictor_files import with_model_files
from nap_jax.workflows.shae_channels import load_inputs, model_features

if TYPE_CHECKING:
    from nap_jax.shae.model import Shae


class System(Protocol):
    @property
    def models(self) -> dict[str, Any]:
        """What a result records about it."""

    def load(self, source: Any, named: Named, rate: Rates | None) -> Recording:
        """The channels that it will use, of a source or of a `Recording`."""

    def __call__(self, recording: Recording) -> tuple[Fusion, Streams | None]: ...


@dataclass(frozen=True)
class FusedPredictors:
    predictors: Sequence[Predictor]
    method: Method

    @property
    def models(self) -> dict[str, Any]:
        predictors = {predictor.name: dict(predictor.provenance) for predictor in self.predictors}
        return {"predictors": predictors, "fusion": dict(self.method.provenance)}

    def load(self, source: Any, named: Named, rate: Rates | None) -> Recording:
        return load_stageable(source, self.predictors, named, rate)

    def __call__(self, recording: Recording) -> tuple[Fusion, Streams]:
        streams = predict_streams(recording, self.predictors)
        return self.method.fuse(streams), streams


@dataclass(frozen=True)
class ShaeAlone:
    model: "Shae"

    @property
    def models(self) -> dict[str, Any]:
        return {"shae": self.model.provenance}

    def load(self, source: Any, named: Named, rate: Rates | None) -> Recording:
        if named["emg"] is not None:
            raise InputError("A SHAE finds the EMG channel that it was fitted on, so name none.")
        return load_inputs(self.model.inputs, source, named["eeg"], named["eog"], rate)

    def __call__(self, recording: Recording) -> tuple[Fusion, None]:
        probabilities = self.model.predict(model_features(self.model.inputs, recording))
        return Fusion(probabilities, weights={}), None


def load_system(predictors: Choice, method: str, model: Path | None) -> System:
    if model is None or method != "nap" or ModelFile.load(model).kind != "shae":
        fusion = Method.load(method, model)
        return FusedPredictors(load_predictors(with_model_files(predictors)), fusion)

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
