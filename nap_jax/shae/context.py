"""Ten views of each feature: against the rest of its night, and over the minutes around it."""

from collections.abc import Sequence

import numpy as np
from jaxtyping import Float
from scipy.ndimage import uniform_filter1d
from scipy.signal import lfilter

Values = Float[np.ndarray, "epoch feature"]

VIEWS = (
    *("", "scaled", "over floor", "under ceiling"),
    *("just before", "just after", "long before", "long after", "local mean", "local spread"),
)


def view_names(features: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"{name} ({view})" if view else name for view in VIEWS for name in features)


def with_context(values: Values) -> Float[np.ndarray, "epoch view*feature"]:
    """The `VIEWS` of one night's finite features, side by side.

    A night's floor and ceiling, its 5th and 95th percentiles, move less than its median does with
    the share of wake.
    """
    values = values.astype(np.float64)
    floor, low, median, high, ceiling = np.percentile(values, [5, 25, 50, 75, 95], axis=0)
    scaled = np.clip((values - median) / np.where(high > low, high - low, 1), -8, 8)
    raised = values - floor
    views = [
        *(values, scaled, raised, ceiling - values),
        *_before_and_after(raised, epochs=3),
        *_before_and_after(scaled, epochs=14),
        _mean(raised, epochs=15),
        np.sqrt(np.maximum(_mean(scaled**2, epochs=9) - _mean(scaled, epochs=9) ** 2, 0)),
    ]
    return np.concatenate(views, axis=1, dtype=np.float32)


def _mean(values: Values, epochs: int) -> Values:
    return uniform_filter1d(values, epochs, axis=0, mode="nearest")


def _before_and_after(values: Values, epochs: int) -> tuple[Values, Values]:
    """Exponential means of the earlier epochs and of the later, on average `epochs` away."""

    def before(series: Values) -> Values:
        return lfilter([0, 1 / epochs], [1, 1 / epochs - 1], series, axis=0, zi=series[:1])[0]

    return before(values), before(values[::-1])[::-1]
