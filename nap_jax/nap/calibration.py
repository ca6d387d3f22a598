"""A few numbers that turn a trained model's beliefs into good decisions and honest confidence.

Cross-entropy leaves N1 seldom the likeliest stage even where it is common, which macro-F1
punishes; and augmentation leaves a model less sure than it has reason to be.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.hypnogram import most_likely
from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.evaluation.metrics import Agreement

PerStage = Float[np.ndarray, "epoch stage"]
Outputs = Sequence[tuple[Int[np.ndarray, " epoch"], PerStage]]
"""Each night's true stages, and a model's probabilities."""


@dataclass(frozen=True)
class Calibration:
    """`softmax(sharpness exp(cues . slopes) (log p + offsets))`. The default changes nothing."""

    offsets: tuple[float, ...] = (0.0,) * N_STAGES
    sharpness: float = 1.0
    slopes: tuple[float, ...] = ()
    """One for each of `confidence.cues`, or none."""

    def __call__(
        self, probabilities: PerStage, cues: Float[np.ndarray, "epoch cue"] | None = None
    ) -> PerStage:
        lift = np.exp(cues @ self.slopes)[:, None] if self.slopes and cues is not None else 1
        shifted = probabilities * np.exp(self.offsets, dtype=np.float32)
        raised = shifted ** np.asarray(self.sharpness * lift, np.float32)
        return raised / raised.sum(-1, keepdims=True)


def mean_macro_f1(confusions: Int[np.ndarray, "night true predicted"]) -> float:
    both = confusions.sum(1) + confusions.sum(2)
    f1 = 2 * np.diagonal(confusions, axis1=1, axis2=2) / np.maximum(both, 1)
    return float(np.mean(f1.sum(1) / np.maximum((both > 0).sum(1), 1)))


def with_kappa(confusions: Int[np.ndarray, "night true predicted"]) -> float:
    """Macro-F1 is nearly flat about its best offsets; kappa picks the moderate ones."""
    return mean_macro_f1(confusions) + Agreement(confusions.sum(0)).kappa / 2


def search_offsets(
    outputs: Outputs, merit: Callable[[np.ndarray], float] = mean_macro_f1
) -> Calibration:
    """The offsets of the highest `merit`, a stage at a time in ever finer steps."""
    truth, probabilities = map(np.concatenate, zip(*outputs, strict=True))
    night = np.repeat(np.arange(len(outputs)), [len(stages) for stages, _ in outputs])
    known = (truth != UNSCORED) & (most_likely(probabilities) != UNSCORED)
    row, probabilities = (night * N_STAGES + truth)[known] * N_STAGES, probabilities[known]

    def merit_of(offsets: np.ndarray) -> float:
        cells = row + (probabilities * np.exp(offsets, dtype=np.float32)).argmax(-1)
        counts = np.bincount(cells, minlength=len(outputs) * N_STAGES**2)
        return merit(counts.reshape(-1, N_STAGES, N_STAGES))

    offsets = np.zeros(N_STAGES)
    for step in (0.5, 0.2, 0.1):
        for unit in np.eye(N_STAGES):
            # Among equals, the first is taken: the smallest move.
            offsets = max(
                (offsets + step * n * unit for n in (0, 1, -1, 2, -2, 3, -3)), key=merit_of
            )
    return Calibration(tuple(offsets.round(2).tolist()))
