"""Predictions on disk: our `.npz` files, and SLEEPYLAND's output folders."""

from nap_jax.io.streams.checks import checked, one_hot
from nap_jax.io.streams.npz import read_streams, write_streams
from nap_jax.io.streams.sources import Source, find_streams

__all__ = ["Source", "checked", "find_streams", "one_hot", "read_streams", "write_streams"]
