"""Figures of what a SHAE leans on, how it was chosen, and why it gave an epoch its stage."""

from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np
from jaxtyping import Float
from matplotlib.ticker import PercentFormatter

from nap_jax.reports.style import ALERT, BLUE, STAGE_COLOURS, Plot, label

_ROLE_COLOURS = (*STAGE_COLOURS, "#888888")
_LONGEST_FEATURE = 60


def plot_shap_map(
    roles: Sequence[str],
    features: Sequence[str],
    shares: Float[np.ndarray, "role feature"],
    leading: int = 6,
) -> Plot:
    """Each role's `leading` features, and their share of every role's mean absolute SHAP value."""
    shown = list(dict.fromkeys(np.argsort(-shares)[:, :leading].ravel().tolist()))
    figure = Plot((7.5, 1.2 + 0.22 * len(shown)))
    axes = figure.subplots()
    image = axes.imshow(shares[:, shown].T, cmap="Blues", vmin=0, aspect="auto")
    axes.set_xticks(range(len(roles)), roles)
    names = [label(features[at], _LONGEST_FEATURE) for at in shown]
    axes.set_yticks(range(len(shown)), names, fontsize=9)
    axes.set_title("What each classifier leans on")
    figure.colorbar(image, label="Share of mean |SHAP|", format=PercentFormatter(1, decimals=1))
    return figure


def plot_search(
    roles: Sequence[str],
    sizes: Sequence[int],
    weights: Float[np.ndarray, " role"],
    history: Float[np.ndarray, " generation"],
) -> Plot:
    """The convergence curve, and the sizes and weights that it ended at."""
    figure = Plot((11, 3.2))
    curve, *bars = figure.subplots(1, 3)
    curve.step(np.arange(len(history)) + 1, history, where="post", color=BLUE)
    curve.set(title="Best validation macro-F1", xlabel="Generation")
    curve.grid(alpha=0.3)
    panels = [("Features", sizes, "%d"), ("Fusion weight", weights, "%.2f")]
    for axes, (title, heights, form) in zip(bars, panels, strict=True):
        axes.bar_label(axes.bar(roles, np.asarray(heights), color=_ROLE_COLOURS), fmt=form)
        axes.set(title=title, ymargin=0.12)
    return figure


def plot_reasons(
    title: str,
    probabilities: Mapping[str, float],
    shap: Mapping[str, Mapping[str, float]],
    leading: int = 8,
) -> Plot:
    """An epoch's probabilities, and the first SHAP values of each classifier named in `shap`."""
    figure = Plot((11, 5.5))
    panels = figure.subplot_mosaic([["stages", name] for name in shap], width_ratios=[1, 2])
    stages = panels.pop("stages")
    stages.bar(list(probabilities), list(probabilities.values()), color=STAGE_COLOURS)
    stages.set(title=title, ylabel="Probability", ylim=(0, 1))
    for name, axes in panels.items():
        shown = dict(islice(shap[name].items(), leading))
        if rest := list(shap[name].values())[leading:]:
            shown[f"{len(rest)} others"] = sum(rest)
        pushes = np.array(list(shown.values()))
        axes.barh(range(len(shown)), pushes, color=np.where(pushes > 0, BLUE, ALERT))
        axes.set_yticks(range(len(shown)), [label(n, _LONGEST_FEATURE) for n in shown], fontsize=9)
        axes.invert_yaxis()
        axes.set(title=name, xlabel="SHAP value: against the stage, or for it")
    return figure
