"""Hypnograms as scorers' programs write them, and as other programs want them."""

from nap_jax.io.hypnograms.labels import NoStagesError
from nap_jax.io.hypnograms.marks import Moment, with_lights, with_recording_start
from nap_jax.io.hypnograms.reader import HYPNOGRAM_SUFFIXES, RESULT_TAG, read_hypnogram
from nap_jax.io.hypnograms.writers import losses, write_hypnogram

__all__ = [
    "HYPNOGRAM_SUFFIXES",
    "RESULT_TAG",
    "Moment",
    "NoStagesError",
    "losses",
    "read_hypnogram",
    "with_lights",
    "with_recording_start",
    "write_hypnogram",
]
