"""Amplitude, shape and complexity of every epoch at once. Flat epochs are finite too."""

import math

import numpy as np
from jaxtyping import Float, Int

from nap_jax.signals.blocks import in_blocks
from nap_jax.signals.runs import count

Epochs = Float[np.ndarray, "epoch sample"]
PerEpoch = Float[np.ndarray, " epoch"]

DESCRIPTORS = (
    *("SD", "IQR", "peak-to-peak", "skewness", "kurtosis", "zero-crossing rate"),
    *("Hjorth mobility", "Hjorth complexity", "permutation entropy", "Petrosian dimension"),
)


def describe(epochs: Epochs) -> Float[np.ndarray, "epoch descriptor"]:
    """The `DESCRIPTORS`, as SciPy and antropy define them. Crossings are of the epoch's mean."""
    return in_blocks(_describe_block, epochs)


def zero_crossings(epochs: Epochs) -> Int[np.ndarray, " epoch"]:
    below = epochs < 0
    return count(below[:, 1:] ^ below[:, :-1])


def higuchi_dimension(epochs: Epochs, longest_step: int = 10) -> PerEpoch:
    """How fast the curve's length falls as it is walked in longer steps (Higuchi 1988)."""
    n = epochs.shape[1]
    steps = np.arange(1, longest_step + 1)
    # There is a walk from each of the first k samples, and each counts by its mean stride.
    walks = [np.arange(n - k) % k for k in steps]
    shares = [(1 / np.bincount(walk)[walk]).astype(epochs.dtype) for walk in walks]

    def stride_sums(block: Epochs) -> Float[np.ndarray, "epoch step"]:
        strides = (block[:, k:] - block[:, :-k] for k in steps)
        sums = [np.vecdot(np.abs(s, out=s), w) for s, w in zip(strides, shares, strict=True)]
        return np.stack(sums, axis=1)

    lengths = in_blocks(stride_sums, epochs) * ((n - 1) / steps**3)
    return np.polyfit(-np.log(steps), np.log(lengths + 1e-30).T, deg=1)[0]


def normalised_entropy(counts: Float[np.ndarray, "epoch bin"]) -> PerEpoch:
    """Shannon entropy of each row's shares: 0 for one bin or none, 1 for all alike."""
    shares = ratio(counts, counts.sum(axis=1, keepdims=True))
    logs = np.log(shares, out=np.zeros_like(shares), where=shares > 0)
    return -(shares * logs).sum(axis=1) / math.log(counts.shape[1])


def _describe_block(epochs: Epochs) -> Float[np.ndarray, "epoch descriptor"]:
    length = epochs.shape[1]
    iqr, peak_to_peak = _ranges(epochs)
    # Rounding in the mean must not give a flat epoch a shape.
    centred = epochs - np.where(peak_to_peak > 0, epochs.mean(axis=1), epochs[:, 0])[:, None]
    slope = np.diff(epochs)
    sd, slope_sd, bend_sd = _sd(centred), _sd(slope), _sd(np.diff(slope))
    standard = centred * ratio(np.ones_like(sd), sd)[:, None]
    squared = standard * standard
    mobility = ratio(slope_sd, sd)
    patterns = _ordinal_patterns(epochs)
    turns = patterns[:, 2:].sum(axis=1)
    columns = (
        *(sd, iqr, peak_to_peak),
        np.vecdot(squared, standard) / length,
        np.vecdot(squared, squared) / length - 3 * (sd > 0),
        zero_crossings(centred) / length,
        mobility,
        ratio(ratio(bend_sd, slope_sd), mobility),
        normalised_entropy(patterns.astype(np.float32)),
        math.log(length) / np.log(length**2 / (length + 0.4 * turns)),
    )
    return np.stack(columns, axis=1, dtype=np.float32)


def _ranges(epochs: Epochs) -> tuple[PerEpoch, PerEpoch]:
    """Interquartile and whole. One vectorised sort is faster than `np.percentile`."""
    ordered = np.sort(epochs)

    def quantile(share: float) -> PerEpoch:
        index, fraction = divmod(share * (epochs.shape[1] - 1), 1)
        return (1 - fraction) * ordered[:, int(index)] + fraction * ordered[:, int(index) + 1]

    return quantile(0.75) - quantile(0.25), ordered[:, -1] - ordered[:, 0]


def _ordinal_patterns(epochs: Epochs) -> Int[np.ndarray, "epoch 6"]:
    """How often three samples rise, fall, or turn in each of four ways. A tie is a rise."""
    rises = epochs[:, 1:] >= epochs[:, :-1]
    first, second, overall = rises[:, :-1], rises[:, 1:], epochs[:, 2:] >= epochs[:, :-2]
    peak, trough = first & ~second, ~first & second
    turning = [turn & way for turn in (peak, trough) for way in (overall, ~overall)]
    return np.stack([count(flags) for flags in (first & second, ~(first | second), *turning)], 1)


def _sd(values: Epochs) -> PerEpoch:
    """For values whose mean is small beside their spread."""
    mean_square = np.vecdot(values, values) / values.shape[1]
    return np.sqrt(np.maximum(mean_square - (np.einsum("es->e", values) / values.shape[1]) ** 2, 0))


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """Zero where it is undefined."""
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
