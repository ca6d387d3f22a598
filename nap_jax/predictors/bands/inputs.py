"""From one channel's log band powers to a model's inputs."""

import numpy as np
from jaxtyping import Float

BANDS = ((0.5, 4.0), (4.0, 8.0), (8.0, 12.0), (12.0, 16.0), (16.0, 30.0))
N_INPUTS = 3 * len(BANDS) + 1

# Keeps a recording of one stage, whose powers barely vary, from being scaled up into noise.
_LEAST_SPREAD = 0.25


def band_inputs(
    log_power: Float[np.ndarray, "epoch band"], modality: str
) -> Float[np.ndarray, "epoch input"]:
    """Log power and log relative power, scaled by the recording's own median and quartiles;
    log relative power as it is; and whether this is an EOG. Amplifier gain changes none of them.
    """
    is_eog = modality == "eog"
    # The EOG of the training data is filtered at 15 Hz, so its last band says nothing true.
    used = np.arange(len(BANDS)) < len(BANDS) - is_eog
    kept = log_power[:, used]
    relative = log_power - np.log(np.exp(kept).sum(-1, keepdims=True))
    both = np.concatenate([log_power, relative], axis=-1)
    ordered = np.sort(both, axis=0)
    low, median, high = ordered[np.rint((len(both) - 1) * np.array([0.25, 0.5, 0.75])).astype(int)]
    scaled = np.clip((both - median) / np.maximum(high - low, _LEAST_SPREAD), -8, 8)
    inputs = np.concatenate([scaled, relative / 2 + 1], axis=-1) * np.tile(used, 3)
    return np.column_stack([inputs, np.full(len(inputs), is_eog)]).astype(np.float32)
