"""Figures of how a prediction agrees with an expert."""

from collections.abc import Mapping

import numpy as np

from nap_jax.core.stages import N_STAGES, STAGES
from nap_jax.evaluation.cohort import BlandAltman
from nap_jax.evaluation.metrics import Agreement, Reliability
from nap_jax.evaluation.statistics import title_of
from nap_jax.reports.style import ALERT, BLUE, GREY, INK, Plot

_COLUMNS = 4


def plot_confusion(agreement: Agreement) -> Plot:
    """Counts of epochs, each shaded by its share of the true stage."""
    figure = Plot((4.4, 4))
    axes = figure.subplots()
    counts = agreement.confusion
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), count in np.ndenumerate(counts):
        colour = "white" if shares[row, column] > 0.55 else INK
        axes.text(column, row, str(count), ha="center", va="center", color=colour)
    axes.set_xticks(range(N_STAGES), STAGES)
    axes.set_yticks(range(N_STAGES), STAGES)
    axes.set(xlabel="Predicted", ylabel="Truth", title="Confusion matrix")
    return figure


def plot_calibration(reliability: Reliability) -> Plot:
    """Accuracy against confidence. Below the diagonal, a model is surer than it should be."""
    figure = Plot((4.4, 4))
    axes = figure.subplots()
    epochs, confidence, accuracy = reliability.curve()
    width = 0.8 / len(reliability.epochs)
    axes.bar(confidence, epochs / epochs.sum(), width, color=GREY, label="share of epochs")
    axes.plot([0, 1], [0, 1], "--", color=INK, lw=0.8, label="perfect calibration")
    axes.plot(confidence, accuracy, "o-", color=BLUE, ms=4, clip_on=False, label="accuracy")
    title = f"Calibration (error {reliability.error:.3f})"
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Confidence", title=title)
    axes.legend(frameon=False, loc="upper left", fontsize=9)
    return figure


def plot_bland_altman(statistics: Mapping[str, BlandAltman]) -> Plot:
    """A point a night for each statistic, with the bias (solid) and the 95% limits (dashed)."""
    n_rows = -(-len(statistics) // _COLUMNS)
    figure = Plot((10, 0.5 + 1.9 * n_rows))
    for place, (name, found) in enumerate(statistics.items(), start=1):
        axes = figure.add_subplot(n_rows, _COLUMNS, place)
        axes.axhline(0, color=GREY)
        axes.plot(found.means, found.differences, "o", color=BLUE, ms=3.5, alpha=0.7)
        for level, dashes in zip((found.bias, *found.limits), ("-", "--", "--"), strict=True):
            axes.axhline(level, color=ALERT, ls=dashes, lw=1)
        axes.set_title(title_of(name), fontsize=9)
        axes.tick_params(labelsize=8)
    figure.supxlabel("Mean of the two scorings", fontsize=10)
    figure.supylabel("Predicted minus true", fontsize=10)
    return figure
