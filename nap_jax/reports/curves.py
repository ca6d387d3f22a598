"""Learning curves."""

from collections.abc import Mapping, Sequence
from typing import Any

from nap_jax.reports.style import Plot


def plot_learning_curves(history: Sequence[Mapping[str, Any]]) -> Plot:
    """The training loss and the validation score at each check of a run."""
    figure = Plot((9, 3.2))
    titles = {"loss": "Training loss", "validation": "Validation macro-F1"}
    for axes, (name, title) in zip(figure.subplots(1, 2, sharex=True), titles.items(), strict=True):
        known = [check for check in history if check[name] is not None]
        axes.plot([check["step"] for check in known], [check[name] for check in known], "o-", ms=3)
        axes.set(title=title, xlabel="Step")
        axes.grid(alpha=0.3)
    return figure
