"""A figure of where NAP looks."""

from collections.abc import Mapping

from matplotlib.ticker import PercentFormatter

from nap_jax.core.attention import AttentionMap
from nap_jax.reports.style import GREY, Plot, label

_MOST_LABELS = 12


def plot_attention(maps: Mapping[str, AttentionMap]) -> Plot:
    """Each attention, averaged over layers and heads. A row shows what that item looks at."""
    figure = Plot((3.7 * len(maps), 3.6), layout="compressed")
    panels = figure.subplots(1, len(maps), squeeze=False)[0]
    for axes, (axis, found) in zip(panels, maps.items(), strict=True):
        image = axes.imshow(found.weights.mean((0, 1)), cmap="Blues", vmin=0)
        places = range(0, len(found.labels), -(-len(found.labels) // _MOST_LABELS))
        names = [label(found.labels[place]) for place in places]
        axes.set_xticks(places, names, rotation=90, fontsize=8)
        axes.set_yticks(places, names, fontsize=8)
        axes.set(title=f"Across {axis}s", xlabel="Looked at", ylabel="Looking", facecolor=GREY)
        figure.colorbar(image, shrink=0.7, format=PercentFormatter(1, decimals=0))
    return figure
