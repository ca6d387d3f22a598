"""A night on one time axis, a panel for each thing that there is to see."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MultipleLocator

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import SECONDS_PER_DAY, Hypnogram
from nap_jax.reports import panels as draw
from nap_jax.reports.night import Night
from nap_jax.reports.panels import Panel
from nap_jax.reports.style import Plot

PANELS: dict[str, Callable[[Night], Panel | None]] = {
    "hypnogram": draw.hypnogram,
    "expert": draw.expert,
    "hypnodensity": draw.hypnodensity,
    "spectrogram": draw.spectrogram,
    "confidence": draw.confidence,
    "quality": draw.quality,
    "channels": partial(draw.weights, axis="channel"),
    "predictors": partial(draw.weights, axis="predictor"),
}
"""From the top down. Each gives None for a night that lacks what it shows."""

# The layout is in inches. Matplotlib's own would double the time that a report takes.
WIDTH, TITLE, GAP, FOOT, RIGHT = 10.0, 0.27, 0.19, 0.27, 0.75
_TICK_MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720, 1440)
_MOST_TICKS = 12


def plot_hypnogram(hypnogram: Hypnogram) -> Plot:
    """Any hypnogram, with its probabilities if it has them."""
    return plot_night(Night(hypnogram))


def plot_night(night: Night, panels: Sequence[str] = ()) -> Plot:
    """Those of the named `PANELS` that the night has; by default, all. The x axis is in hours."""
    if unknown := [name for name in panels if name not in PANELS]:
        raise InputError(
            f"There is no panel called '{unknown[0]}'; choose from {', '.join(PANELS)}."
        )
    shown = [panel for name in panels or PANELS if (panel := PANELS[name](night))]
    if not shown:
        raise InputError(f"This night has nothing to show under {', '.join(panels)}.")

    figure = Plot((WIDTH, FOOT + sum(TITLE + p.height + GAP for p in shown)), layout="none")
    for panel, axes in zip(shown, _stack(figure, shown), strict=True):
        axes.set_title(panel.title, loc="left", fontsize=10, fontweight="bold", pad=5, y=1)
        axes.tick_params(labelsize=8.5, length=2.5, pad=2)
        axes.tick_params("x", labelsize=8, labelcolor="#555555")
        axes.spines[:].set(linewidth=0.5, color="#777777")
        panel.draw(axes)
    _time_axis(axes, night)
    return figure


def _stack(figure: Plot, panels: Sequence[Panel]) -> Iterator[Axes]:
    height = top = figure.get_figheight()
    left = 0.15 + max(panel.label_width for panel in panels)
    first = None
    for panel in panels:
        top -= TITLE + panel.height
        box = (left / WIDTH, top / height, 1 - (left + RIGHT) / WIDTH, panel.height / height)
        axes = figure.add_axes(box, sharex=first)
        first = first or axes
        top -= GAP
        yield axes


def _time_axis(axes: Axes, night: Night) -> None:
    edges, on_the_clock = draw.edges(night), night.hypnogram.start is not None

    def text(hours: float, _: int) -> str:
        minutes = round(60 * hours)
        if not on_the_clock:
            return f"{minutes // 60}:{minutes % 60:02}"
        day, minute = divmod(minutes, SECONDS_PER_DAY // 60)
        is_new_day = night.spans_days and minute == 0
        return f"day {day + 1}" if is_new_day else f"{minute // 60:02}:{minute % 60:02}"

    shortest = 60 * (edges[-1] - edges[0]) / _MOST_TICKS
    step = next((minutes for minutes in _TICK_MINUTES if minutes >= shortest), _TICK_MINUTES[-1])
    axes.xaxis.set(major_locator=MultipleLocator(step / 60), major_formatter=FuncFormatter(text))
    axes.set_xlim(edges[0], edges[-1])
    axes.set_xlabel("Clock time" if on_the_clock else "Time from the start (h:mm)", fontsize=9)
