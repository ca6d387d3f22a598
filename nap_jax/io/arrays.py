"""Signals that a Python caller already holds as arrays."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from jaxtyping import Float32, Real

from nap_jax.core.errors import InputError
from nap_jax.io.leads import Lead, Source

Rates = float | Sequence[float] | Mapping[str, float]
"""In Hz: one for all channels, or one for each, in order or by name."""


def open_arrays(signals: Mapping[str, Any], rate: Rates | None) -> Source:
    """Describe arrays of microvolts. NaN marks missing samples."""
    name = "the arrays"
    leads, durations = [], []
    for (label, values), hertz in zip(signals.items(), _rates(name, signals, rate), strict=True):
        samples = _as_signal(name, label, values)
        leads.append(Lead(str(label), "uV", hertz, partial(_copy, samples)))
        durations.append(len(samples) / hertz)
    return Source(name, tuple(leads), common_duration(name, durations))


def common_duration(name: str, durations: Sequence[float]) -> float:
    """The seconds that separately stored signals share. A mismatch points to a wrong rate."""
    if not durations:
        raise InputError(f"{name}: there are no signals.")
    if max(durations) - min(durations) > 1:
        raise InputError(
            f"{name}: the signals last from {min(durations):g} to {max(durations):g} s, "
            "so check their lengths and rates."
        )
    return min(durations)


def _as_signal(name: str, label: str, values: Any) -> Real[np.ndarray, " sample"]:
    with suppress(ValueError):
        samples = np.asanyarray(values)
        if samples.ndim == 1 and samples.dtype.kind in "iuf":
            return samples
    raise InputError(f"{name}: {label!r} is not a one-dimensional array of real numbers.")


def _copy(samples: Real[np.ndarray, " sample"]) -> Float32[np.ndarray, " sample"]:
    return np.ma.filled(samples.astype(np.float32), np.nan)


def _rates(name: str, signals: Mapping[str, Any], rate: Rates | None) -> list[float]:
    given: Any = [rate.get(label) for label in signals] if isinstance(rate, Mapping) else rate
    try:
        rates = np.broadcast_to(np.asarray(given, float), len(signals))
    except (TypeError, ValueError):
        rates = np.array([np.nan])
    if not (rates > 0).all():
        raise InputError(f"{name}: give `rate` in Hz, as one positive number or one per channel.")
    return rates.tolist()
