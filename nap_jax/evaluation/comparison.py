"""Several methods on the same recordings, as the paper's kind of table."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from nap_jax.core.stages import STAGES
from nap_jax.evaluation.metrics import Scores
from nap_jax.evaluation.significance import paired_tests


@dataclass(frozen=True, eq=False)
class Comparison:
    scores: Mapping[str, Scores]
    ours: str = "nap"
    """The method that each of the others is tested against."""

    @cached_property
    def p_values(self) -> dict[str, float]:
        """Of the difference in macro-F1 from `ours`: see `paired_tests`."""
        macro_f1 = {name: scores.per_recording() for name, scores in self.scores.items()}
        return paired_tests(macro_f1.pop(self.ours), macro_f1)

    def table(self) -> list[list[str]]:
        """A header, then a row a method. Figures are means over recordings, unless pooled."""
        rows = [["Method", "Macro-F1 (SD)", "Pooled", "Accuracy", "Kappa", *STAGES, "ECE", "p"]]
        for name, scores in self.scores.items():
            means = map(scores.mean, ["accuracy", "kappa", *(f"f1_{stage}" for stage in STAGES)])
            figures = map(_short, [scores.pooled.macro_f1, *means, scores.calibration_error])
            p_value = f"{self.p_values[name]:.1g}" if name != self.ours else ""
            rows.append(
                [name, f"{_short(scores.mean())} ({_short(scores.sd())})", *figures, p_value]
            )
        return rows

    def as_json(self) -> dict[str, Any]:
        return {
            name: {**scores.as_json(), "p_value": self.p_values.get(name)}
            for name, scores in self.scores.items()
        }

    def __repr__(self) -> str:
        """The table in Markdown."""
        header, *rows = self.table()
        return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))

    _repr_markdown_ = __repr__


def _short(value: float) -> str:
    return "-" if np.isnan(value) else f"{value:.3f}".removeprefix("0")
