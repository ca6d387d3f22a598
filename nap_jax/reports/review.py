"""The review list: the stretches of a night that a scorer should check first."""

from dataclasses import dataclass

import numpy as np
from jaxtyping import Bool

from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, STAGES, UNSCORED
from nap_jax.io.hypnograms.events import Event
from nap_jax.signals.runs import runs

SHARE = 0.1
"""Of the scored epochs."""


@dataclass(frozen=True)
class Stretch:
    rank: int
    """From 1."""
    first: int
    stop: int
    """The epoch after the last."""
    confidence: float
    """The mean over its epochs."""
    between: tuple[str, str]
    """The two likeliest stages over the whole stretch, the likelier first."""

    def as_event(self, hypnogram: Hypnogram) -> Event:
        text = f"Review {self.rank}: {' or '.join(self.between)} ({self.confidence:.0%})"
        return Event(hypnogram.onsets[self.first], (self.stop - self.first) * EPOCH_SECONDS, text)


def least_certain(hypnogram: Hypnogram, share: float = SHARE) -> Bool[np.ndarray, " epoch"]:
    """That share of the scored epochs in which the model has least confidence."""
    confidence = hypnogram.confidence
    count = round(share * np.isfinite(confidence).sum())
    chosen = np.zeros(len(hypnogram), bool)
    chosen[np.argsort(confidence, kind="stable")[:count]] = True  # NaN sorts last.
    return chosen


def listed(hypnogram: Hypnogram) -> Bool[np.ndarray, " epoch"]:
    """The least certain epochs, and any lone one between two, which a scorer would page through."""
    chosen = least_certain(hypnogram)
    chosen[1:-1] |= chosen[:-2] & chosen[2:] & (hypnogram.stages[1:-1] != UNSCORED)
    return chosen


def review_list(hypnogram: Hypnogram) -> list[Stretch]:
    """The listed epochs in stretches, ranked by the number of errors expected in each."""
    if hypnogram.probabilities is None:
        return []
    confidence, spans = hypnogram.confidence, runs(listed(hypnogram)).tolist()
    spans.sort(key=lambda span: -(1 - confidence[slice(*span)]).sum())
    stretches = []
    for rank, (first, stop) in enumerate(spans, start=1):
        best, second = np.argsort(-hypnogram.probabilities[first:stop].sum(0))[:2]
        mean = float(confidence[first:stop].mean())
        stretches.append(Stretch(rank, first, stop, mean, (STAGES[best], STAGES[second])))
    return stretches
