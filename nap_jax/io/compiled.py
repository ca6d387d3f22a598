"""JAX's compiled code, kept in the user's cache so that only the first run compiles."""

import os
import warnings

from nap_jax.io.user_cache import cache_folder


def keep_compiled() -> None:
    """Call it before compiling anything. What the user has set for JAX's cache stays as it is."""
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
    # By default, JAX keeps only what took over a second to compile.
    threshold = "jax_persistent_cache_min_compile_time_secs"
    if jax.config.values[threshold] == 1 and threshold.upper() not in os.environ:
        jax.config.update(threshold, 0)
    # A cache that cannot be used costs only time.
    warnings.filterwarnings("ignore", "Error (reading|writing) persistent compilation cache")
