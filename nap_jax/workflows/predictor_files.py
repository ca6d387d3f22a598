"""The model files that `--predictors` accepts beside names."""

from nap_jax.core.predictor import Predictor
from nap_jax.predictors.registry import Choice


def with_model_files(choice: Choice) -> Choice:
    """The choice, with a single-channel SHAE in place of each name of a model file."""

    def loaded(item: str | Predictor) -> str | Predictor:
        if not (isinstance(item, str) and item.strip().endswith(".safetensors")):
            return item
        from nap_jax.shae.predictor import ShaePredictor

        return ShaePredictor.load(item.strip())

    return list(map(loaded, choice.split(",") if isinstance(choice, str) else choice))
