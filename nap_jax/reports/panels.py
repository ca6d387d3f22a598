"""The panels of a night's figure. `timeline` stacks them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from jaxtyping import Float, Int
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.font_manager import FontProperties
from matplotlib.image import AxesImage
from matplotlib.patches import Patch
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator, PercentFormatter

from nap_jax.core.stages import EPOCH_SECONDS, N1, N2, N3, REM, STAGES, UNSCORED, W
from nap_jax.reports.night import Night
from nap_jax.reports.review import listed
from nap_jax.reports.style import ALERT, GREY, INK, PALE_ALERT, STAGE_COLOURS, label
from nap_jax.reports.text import since_midnight
from nap_jax.signals.runs import runs

LEVELS = (N3, N2, N1, REM, W)
"""From the bottom of a hypnogram to its top."""
ROW_HEIGHT, MOST_ROWS = 0.16, 14
"""In inches. Further rows share the same height, and not all of them are named."""


class Panel(NamedTuple):
    title: str
    height: float
    """In inches, as is the room that its labels need on the left."""
    draw: Callable[[Axes], None]
    label_width: float = 0.45


def edges(night: Night) -> Float[np.ndarray, " boundary"]:
    """Epoch boundaries, in hours from midnight or, without a clock, from the recording's start."""
    hypnogram = night.hypnogram
    first = since_midnight(hypnogram.start) if hypnogram.start else hypnogram.onset or 0
    return (first + EPOCH_SECONDS * np.arange(len(hypnogram) + 1)) / 3600


def hypnogram(night: Night) -> Panel:
    title = "Hypnogram: model" if night.evaluation else "Hypnogram"
    return Panel(title, 1.1, lambda axes: _stages(axes, night, night.hypnogram.stages))


def expert(night: Night) -> Panel | None:
    if night.evaluation is None:
        return None
    truth = night.evaluation.alignment.truth
    return Panel("Hypnogram: expert", 1.1, lambda axes: _stages(axes, night, truth))


def hypnodensity(night: Night) -> Panel | None:
    if night.hypnogram.probabilities is None:
        return None
    tops = np.nan_to_num(night.hypnogram.probabilities)[:, LEVELS].cumsum(1).T

    def draw(axes: Axes) -> None:
        for stage, top in reversed(list(zip(LEVELS, tops, strict=True))):
            _steps(axes, night, top, STAGE_COLOURS[stage])
        _shares(axes)
        _key(axes, dict(zip(STAGES, STAGE_COLOURS, strict=True)))

    return Panel("Hypnodensity: the probability of each stage", 0.95, draw)


def spectrogram(night: Night) -> Panel | None:
    if night.signals is None:
        return None
    spectra = night.signals.spectrogram

    def draw(axes: Axes) -> None:
        low, high = np.nanpercentile(spectra.decibels, [2.5, 97.5])
        span = spectra.frequencies[0], spectra.frequencies[-1]
        image = _image(axes, night, spectra.decibels.T, span, cmap="viridis", vmin=low, vmax=high)
        axes.set_yticks([5, 10, 15, 20], ["5", "10", "15", "20 Hz"])
        _scale(axes, image, "{x:.0f} dB")

    return Panel(f"Spectrogram: {label(spectra.channel)}", 1.15, draw)


def confidence(night: Night) -> Panel | None:
    if night.hypnogram.probabilities is None:
        return None

    def draw(axes: Axes) -> None:
        values = np.nan_to_num(night.hypnogram.confidence)
        _steps(axes, night, values, "#B4BEC8")
        _steps(axes, night, values * listed(night.hypnogram), ALERT)
        _shares(axes)
        _key(axes, {"on the review list": ALERT})

    return Panel("Confidence", 0.65, draw)


def quality(night: Night) -> Panel | None:
    if night.signals is None:
        return None
    colours = {"usable": "#CFE6F5", "masked": ALERT, "dropped": "#555555"}
    rows = {name: 1.0 - use.usable for name, use in night.signals.channels.items()}
    rows |= {name: np.full(len(night.hypnogram), 2.0) for name in night.dropped}

    def draw(axes: Axes) -> None:
        _rows(axes, night, rows, cmap=ListedColormap(list(colours.values())), vmin=-0.5, vmax=2.5)
        _key(axes, colours)

    return Panel("Signal quality", _height(rows), draw, _label_width(rows))


def weights(night: Night, axis: str) -> Panel | None:
    rows = night.weights_by(axis)
    if len(rows) < 2:  # A lone channel or predictor has all the weight.
        return None

    def draw(axes: Axes) -> None:
        most = np.nanpercentile(list(rows.values()), 99.5)
        image = _rows(axes, night, rows, cmap="Blues", vmin=0, vmax=most)
        _scale(axes, image, PercentFormatter(1, decimals=0))

    return Panel(f"Weight of each {axis}", max(_height(rows), 0.45), draw, _label_width(rows))


def _stages(axes: Axes, night: Night, stages: Int[np.ndarray, " epoch"]) -> None:
    hours = edges(night)
    level = np.where(stages == UNSCORED, np.nan, np.argsort(LEVELS)[stages])
    axes.plot(np.repeat(hours, 2)[1:-1], np.repeat(level, 2), color=INK, lw=0.5)
    for height, stage in enumerate(LEVELS):
        starts, stops = hours[runs(stages == stage)].T
        axes.hlines(
            np.full(len(starts), height), starts, stops, STAGE_COLOURS[stage], lw=5, zorder=3
        )

    marks = {
        "disagreement": (night.disagreement, PALE_ALERT),
        "unscored": (stages == UNSCORED, GREY),
    }
    for mask, colour in marks.values():
        bars = [(first, stop - first) for first, stop in hours[runs(mask)]]
        axes.broken_barh(bars, (-0.5, len(LEVELS)), color=colour, lw=0, zorder=0)
    _key(axes, {name: colour for name, (mask, colour) in marks.items() if mask.any()})
    axes.set_yticks(range(len(LEVELS)), [STAGES[stage] for stage in LEVELS])
    axes.set_ylim(-0.5, len(LEVELS) - 0.5)


def _steps(axes: Axes, night: Night, values: Float[np.ndarray, " epoch"], colour: str) -> None:
    axes.fill_between(edges(night), np.append(values, 0), step="post", color=colour, lw=0)


def _shares(axes: Axes) -> None:
    axes.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])
    axes.set_ylim(0, 1)


def _image(
    axes: Axes,
    night: Night,
    values: Float[np.ndarray, "row epoch"],
    span: tuple[float, float],
    **colours: Any,
) -> AxesImage:
    hours = edges(night)
    axes.set_facecolor(GREY)  # It shows through NaN.
    extent = (hours[0], hours[-1], *span)
    return axes.imshow(
        values, aspect="auto", origin="lower", extent=extent, interpolation="nearest", **colours
    )


def _rows(axes: Axes, night: Night, rows: Mapping[str, np.ndarray], **colours: Any) -> AxesImage:
    """A strip for each name, the first on top."""
    image = _image(axes, night, np.array(list(rows.values())), (0, len(rows)), **colours)
    every = -(-len(rows) // MOST_ROWS)
    axes.set_yticks(np.arange(0, len(rows), every) + 0.5, list(map(label, rows))[::every])
    axes.hlines(range(1, len(rows)), *image.get_extent()[:2], "white", lw=0.8 / every)
    axes.set_ylim(len(rows), 0)
    return image


def _height(rows: Sequence[str] | Mapping[str, Any]) -> float:
    return ROW_HEIGHT * min(len(rows), MOST_ROWS)


def _label_width(names: Iterable[str]) -> float:
    measure, font = text_to_path.get_text_width_height_descent, FontProperties(size=8.5)
    points = max(measure(label(name), font, ismath=False)[0] for name in names)
    return max(0.45, 0.05 + 1.05 * points / 72)


def _key(axes: Axes, colours: Mapping[str, str]) -> None:
    """A legend in the title's row."""
    if colours:
        axes.legend(
            handles=[Patch(color=colour, label=name) for name, colour in colours.items()],
            loc="lower right",
            bbox_to_anchor=(1, 1),
            ncols=len(colours),
            fontsize=8.5,
            frameon=False,
            borderaxespad=0,
            handlelength=1,
            handletextpad=0.4,
            columnspacing=1.2,
        )


def _scale(axes: Axes, image: AxesImage, layout: Any) -> None:
    """A colour bar in the right margin."""
    beside = axes.inset_axes((1.01, 0, 0.01, 1))
    bar = axes.figure.colorbar(image, beside, ticks=MaxNLocator(3), format=layout)
    bar.outline.set_linewidth(0.5)
    beside.tick_params(labelsize=7.5, length=2)
