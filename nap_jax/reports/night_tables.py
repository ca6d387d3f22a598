"""The tables that only a night's report has."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

import numpy as np
from jaxtyping import Int

from nap_jax.core.stages import STAGES
from nap_jax.evaluation.statistics import MINUTES_PER_EPOCH
from nap_jax.reports.night import Night
from nap_jax.reports.tables import Table
from nap_jax.reports.text import percent

_SPAN = ("Begins", "Epochs", "Minutes")


def review(night: Night) -> Table:
    rows = [
        (s.rank, *_span(night, s.first, s.stop), " or ".join(s.between), percent(s.confidence))
        for s in night.review
    ]
    return Table(["Rank", *_SPAN, "Likeliest stages", "Confidence"], rows)


def disagreements(night: Night, truth: Int[np.ndarray, " epoch"]) -> Table:
    """Each run of one and the same disagreement, the longest first."""
    ours, confidence = night.hypnogram.stages, night.hypnogram.confidence
    differing = enumerate(np.flatnonzero(night.disagreement).tolist())
    groups = groupby(differing, lambda item: (item[1] - item[0], ours[item[1]], truth[item[1]]))
    spans = sorted(([epoch for _, epoch in run] for _, run in groups), key=len, reverse=True)
    rows = [
        (
            *_span(night, epochs[0], epochs[-1] + 1),
            STAGES[ours[epochs[0]]],
            STAGES[truth[epochs[0]]],
            percent(confidence[epochs].mean()),
        )
        for epochs in spans
    ]
    return Table([*_SPAN, "Model", "Expert", "Confidence"], rows)


def channels(night: Night, mean_weights: Mapping[str, Mapping[str, float]]) -> Table:
    predictors = list(night.weights_by("predictor"))
    uses = night.signals.channels if night.signals else {}
    rows = [
        (
            name,
            use.modality.upper(),
            f"{use.rate:g}",
            f"{use.usable.sum()} of {len(use.usable)}",
            *(percent(mean_weights[name].get(predictor, np.nan)) for predictor in predictors),
            use.origin,
        )
        for name, use in uses.items()
    ]
    note = "Under each predictor is that stream's mean weight in the fusion." if predictors else ""
    return Table(["Used", "Kind", "Hz", "Usable epochs", *predictors, "Obtained"], rows, note)


def models(described: Mapping[str, Any]) -> Table:
    return Table(["Model", "Version", "Details"], list(_models(described)))


def _models(described: Mapping[str, Any]) -> Iterator[tuple[str, str, str]]:
    """A row for each model's account of itself, however deeply they are grouped."""
    for name, own in described.items():
        if all(isinstance(value, Mapping) for value in own.values()):
            yield from _models(own)
        else:
            details = (
                f"{k.replace('_', ' ')}: {v}" for k, v in own.items() if k != "version" and v
            )
            yield name, own.get("version", "-"), "; ".join(details)


def _span(night: Night, first: int, stop: int) -> tuple[str, str, float]:
    epochs = f"{first}" if stop - first == 1 else f"{first} to {stop - 1}"
    return night.when(first), epochs, (stop - first) * MINUTES_PER_EPOCH
