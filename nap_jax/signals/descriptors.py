"""Amplitude, shape and complexity of every epoch at once. Flat epochs are finite too."""

import math

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy.special import entr

Epochs = Float[np.ndarray, "epoch sample"]
PerEpoch = Float[np.ndarray, " epoch"]

DESCRIPTORS = (
    *("SD", "IQR", "peak-to-peak", "skewness", "kurtosis", "zero-crossing rate"),
    *("Hjorth mobility", "Hjorth complexity", "permutation entropy", "Petrosian dimension"),
)
_BLOCK_SAMPLES = 1 << 16
"""Epochs are described in blocks that fit the processor's cache."""


def describe(epochs: Epochs) -> Float[np.ndarray, "epoch descriptor"]:
    """The `DESCRIPTORS`, as SciPy and antropy define them. Crossings are of the epoch's mean."""
    step = max(1, _BLOCK_SAMPLES // epochs.shape[1])
    blocks = (epochs[first : first + step] for first in range(0, len(epochs), step))
    return np.concatenate([_describe_block(block) for block in blocks])


def normalised_entropy(counts: Float[np.ndarray, "epoch bin"]) -> PerEpoch:
    """Shannon entropy of each row's shares: 0 for one bin or none, 1 for all alike."""
    shares = _ratio(counts, counts.sum(axis=1, keepdims=True))
    return entr(shares).sum(axis=1) / math.log(counts.shape[1])


def _describe_block(epochs: Epochs) -> Float[np.ndarray, "epoch descriptor"]:
    length = epochs.shape[1]
    iqr, peak_to_peak = _ranges(epochs)
    # Rounding in the mean must not give a flat epoch a shape.
    centred = np.where(peak_to_peak[:, None] > 0, epochs - epochs.mean(axis=1, keepdims=True), 0)
    slope = np.diff(epochs)
    sd, slope_sd, bend_sd = _sd(centred), _sd(slope), _sd(np.diff(slope))
    standard = centred * _ratio(np.ones_like(sd), sd)[:, None]
    squared = standard * standard
    mobility = _ratio(slope_sd, sd)
    below = centred < 0
    patterns = _ordinal_patterns(epochs)
    turns = patterns[:, 2:].sum(axis=1)
    columns = (
        *(sd, iqr, peak_to_peak),
        np.vecdot(squared, standard) / length,
        np.vecdot(squared, squared) / length - 3 * (sd > 0),
        _count(below[:, 1:] ^ below[:, :-1]) / length,
        mobility,
        _ratio(_ratio(bend_sd, slope_sd), mobility),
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
    return np.stack([_count(flags) for flags in (first & second, ~(first | second), *turning)], 1)


def _count(flags: Bool[np.ndarray, "epoch sample"]) -> Int[np.ndarray, " epoch"]:
    return np.bitwise_count(np.packbits(flags, axis=1)).sum(axis=1)


def _sd(values: Epochs) -> PerEpoch:
    """For values whose mean is small beside their spread."""
    mean_square = np.vecdot(values, values) / values.shape[1]
    return np.sqrt(np.maximum(mean_square - values.mean(axis=1) ** 2, 0))


def _ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
