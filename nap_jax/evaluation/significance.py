"""Whether one method is better than others by more than chance, paired over recordings."""

from collections.abc import Mapping

import numpy as np
from jaxtyping import Float
from scipy.stats import wilcoxon

PerRecording = Float[np.ndarray, " recording"]


def paired_tests(ours: PerRecording, rivals: Mapping[str, PerRecording]) -> dict[str, float]:
    """Two-sided Wilcoxon signed-rank p-values against each rival, with Holm's correction."""
    raw = np.array([_p_value(ours - theirs) for theirs in rivals.values()])
    return dict(zip(rivals, holm(raw).tolist(), strict=True))


def holm(p_values: Float[np.ndarray, " test"]) -> Float[np.ndarray, " test"]:
    """Adjust p-values so that the chance of any false finding stays below the level chosen."""
    order = np.argsort(p_values)
    scaled = p_values[order] * np.arange(len(p_values), 0, -1)
    return np.minimum(np.maximum.accumulate(scaled), 1)[np.argsort(order)]


def _p_value(differences: PerRecording) -> float:
    differences = differences[~np.isnan(differences)]
    return float(wilcoxon(differences).pvalue) if differences.any() else 1.0
