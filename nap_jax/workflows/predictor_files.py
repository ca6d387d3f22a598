"""The model files that `--predictors` accepts beside names."""

import os
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor
from nap_jax.core.recording import Channel
from nap_jax.io.model_file import ModelFile
from nap_jax.predictors.needs import BANDNET
from nap_jax.predictors.registry import Choice, needs_of

if TYPE_CHECKING:
    from nap_jax.predictors.bandnet import Bandnet
    from nap_jax.predictors.deep.predictor import DeepModel
    from nap_jax.shae.predictor import ShaePredictor

ARCHITECTURES = ("usleep", "deepresnet", "sleeptransformer", "bandnet")


@dataclass(frozen=True, eq=False)
class TrainedPredictor:
    """One of the `ARCHITECTURES`. It says which channels it suits without loading JAX."""

    file: ModelFile
    name: str

    min_rate: ClassVar = BANDNET.min_rate

    @property
    def modalities(self) -> tuple[str, ...]:
        # The bandnet that comes with the package names none.
        return tuple(self.file.preprocessing.get("modalities", BANDNET.modalities))

    @cached_property
    def provenance(self) -> dict[str, str]:
        return {"architecture": self.file.kind, **self.file.provenance}

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        return self._model(channel)

    @cached_property
    def _model(self) -> "Bandnet | DeepModel":
        from nap_jax.predictors.bandnet import Bandnet
        from nap_jax.predictors.deep.predictor import DeepModel

        return (Bandnet if self.file.kind == Bandnet.name else DeepModel).from_file(self.file)


def with_model_files(choice: Choice) -> Choice:
    """The choice, with a predictor in place of each path of a model file.

    Each is named after its file; where another has that name too, its version is added.
    """
    items: list[Any] = list(choice.split(",") if isinstance(choice, str) else choice)
    loaded = {item: _load(Path(str(item).strip())) for item in filter(_is_model_file, items)}
    others = needs_of([item for item in items if not _is_model_file(item)])
    uses = Counter(predictor.name for predictor in (*others, *loaded.values()))

    def named(predictor: "TrainedPredictor | ShaePredictor") -> Predictor:
        if uses[predictor.name] == 1:
            return predictor
        return replace(predictor, name=f"{predictor.name}-{predictor.provenance['version'][:6]}")

    return [named(loaded[item]) if _is_model_file(item) else item for item in items]


def _is_model_file(item: Any) -> bool:
    return isinstance(item, str | os.PathLike) and str(item).strip().endswith(".safetensors")


def _load(path: Path) -> "TrainedPredictor | ShaePredictor":
    file = ModelFile.load(path)
    if file.kind in ARCHITECTURES:
        return TrainedPredictor(file, path.stem)
    if file.kind != "shae":
        raise InputError(
            f"{path}: it holds a {file.kind} model, which is no predictor; a NAP goes with --model."
        )
    from nap_jax.shae.predictor import ShaePredictor

    return ShaePredictor.load(path)
