"""The trees of the installed YASA package, read without importing it or running its pickle."""

import hashlib
import zlib
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.model_file import ModelFile
from nap_jax.io.user_cache import cache_folder
from nap_jax.predictors.yasa.forest import Forest

CLASSIFIER = "classifiers/clf_eeg_lgb_0.5.0.joblib"
"""The one whose features `features.py` computes."""
CLASSES = [4, 0, 1, 2, 3]
"""Its number for each of our stages: it has them in alphabetical order, N1, N2, N3, R, W."""
_KIND = "yasa-trees-1"
"""The number is the version of the layout of `Forest`."""


@cache
def load_forest() -> Forest:
    """From the user's cache, into which it is converted on first use."""
    packed = _installed()
    path = (
        cache_folder() / "yasa" / f"{_KIND}-{hashlib.sha256(packed).hexdigest()[:16]}.safetensors"
    )
    with suppress(InputError):
        file = ModelFile.load(path, _KIND)
        return Forest(file.config["features"], **file.arrays)

    # The pickle holds the booster as one string, in LightGBM's text format.
    forest = Forest.parse(zlib.decompress(packed).decode("latin-1"), CLASSES)
    arrays = {name: getattr(forest, name) for name in ("thresholds", "questions", "leaves")}
    with suppress(InputError):  # Without a cache, each run converts them again.
        ModelFile(_KIND, arrays, {"features": forest.features}).save(path)
    return forest


def _installed() -> bytes:
    package = find_spec("yasa")
    if package and package.origin and (path := Path(package.origin).parent / CLASSIFIER).is_file():
        return path.read_bytes()
    raise InputError(
        f"The yasa predictor needs {CLASSIFIER} of the YASA package; run pip install yasa==0.8.1."
    )
