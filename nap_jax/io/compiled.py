"""JAX's compiled code, kept in the user's cache so that only the first run compiles."""

import os
import warnings

from nap_jax.io.user_cache import cache_folder


def keep_compiled() -> None:
    """Call it before compiling anything. What the user has set for JAX's cache stays as it is."""
    import jax

    if jax.config.jax_compilation_cache_dir is not None:
        return
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
    if "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS" not in os.environ:
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    # A cache that cannot be used costs only time.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
