"""Cohorts: which hypnogram and subject go with each recording."""

from nap_jax.io.cohorts.manifest import from_manifest
from nap_jax.io.cohorts.nights import ScoredRecording, Survey, first_of
from nap_jax.io.cohorts.sources import Warn, find_cohort, read_cohort, survey, unheeded

__all__ = [
    "ScoredRecording",
    "Survey",
    "Warn",
    "find_cohort",
    "first_of",
    "from_manifest",
    "read_cohort",
    "survey",
    "unheeded",
]
