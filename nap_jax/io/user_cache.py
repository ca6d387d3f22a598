"""Where downloads, converted models and compiled code are kept between runs."""

import os
from pathlib import Path

from platformdirs import user_cache_path

VARIABLE = "NAP_JAX_CACHE"


def cache_folder() -> Path:
    """The folder that `NAP_JAX_CACHE` names, or the platform's. Deleting it costs only time."""
    return Path(os.environ.get(VARIABLE) or user_cache_path("nap-jax", appauthor=False))
