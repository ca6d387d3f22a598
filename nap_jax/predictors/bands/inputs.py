"""From one channel's log band powers to a model's inputs."""

import numpy as np
from jaxtyping import Float

BANDS = ((0.5, 4.0), (4.0, 8.0), (8.0, 12.0), (12.0, 16.0), (16.0, 30.0))
N_INPUTS = 5 * len(BANDS) + 1

# Keeps a recording of one stage, whose powers barely vary, from being scaled up into noise.
_LEAST_SPREAD = 0.25


def band_inputs(
    log_power: Float[np.ndarray, "epoch band"], modality: str
) -> Float[np.ndarray, "epoch input"]:
    """Five views of each band, none of which depends on the amplifier's gain; and an EOG flag.

    Log power and log relative power are scaled by the recording's own median and quartiles, and
    log relative power is also given as it is. The distances of log power from the recording's 5th
    and 95th percentiles move less than the median does with the share of wake.
    """
    is_eog = modality == "eog"
    # The EOG of the training data is filtered at 15 Hz, so its last band says nothing true.
    used = np.arange(len(BANDS)) < len(BANDS) - is_eog
    relative = log_power - np.log(np.exp(log_power[:, used]).sum(-1, keepdims=True))
    both = np.concatenate([log_power, relative], axis=-1)
    ranks = np.rint((len(both) - 1) * np.array([0.05, 0.25, 0.5, 0.75, 0.95])).astype(int)
    floor, low, median, high, ceiling = np.sort(both, axis=0)[ranks]
    views = [
        np.clip((both - median) / np.maximum(high - low, _LEAST_SPREAD), -8, 8),
        relative / 2 + 1,
        np.clip(log_power - floor[: len(BANDS)], -2, 8) / 2 - 0.5,
        np.clip(ceiling[: len(BANDS)] - log_power, -2, 8) / 2 - 0.5,
    ]
    inputs = np.concatenate(views, axis=-1) * np.tile(used, 5)
    return np.column_stack([inputs, np.full(len(inputs), is_eog)]).astype(np.float32)
