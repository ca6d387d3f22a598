"""From one channel to stage probabilities: spectra, windows of 21 epochs, and their mean."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import flax.linen as nn
import jax
import numpy as np
from jaxtyping import Array, Float, Float32, Int, PyTree
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, signal

from nap_jax.core.errors import InputError
from nap_jax.core.recording import Channel
from nap_jax.core.stages import EPOCH_SECONDS, N_STAGES
from nap_jax.predictors.joined import on_usable_epochs
from nap_jax.predictors.needs import ROBUSTSLEEPNET
from nap_jax.predictors.robustsleepnet.checkpoints import CHECKPOINTS, Folder
from nap_jax.predictors.robustsleepnet.network import Network, converted
from nap_jax.signals.filters import resampled

RATE = 60
BAND = (0.2, 30.0)
FRAME = 128
WINDOW = 21
STRIDE = 3
"""In epochs. It divides `WINDOW`, so every epoch away from the ends is in as many windows."""
BATCH = 16
"""Windows in each call of the network: one compiled shape serves nights of any length."""


@dataclass(frozen=True, eq=False)
class RobustSleepNet:
    """Recurrent networks over the spectrogram of one EEG or EOG channel."""

    name: str
    params: PyTree
    stride: int

    modalities: ClassVar = ROBUSTSLEEPNET.modalities
    min_rate: ClassVar = ROBUSTSLEEPNET.min_rate

    @classmethod
    def load(
        cls, name: str = ROBUSTSLEEPNET.name, folder: Folder = None, stride: int = STRIDE
    ) -> Self:
        """Load a published checkpoint.

        Args:
            name: `robustsleepnet`, which never saw Sleep-EDF, or `robustsleepnet-no-dodo`.
            folder: Where its file is. By default that is the folder in `NAP_JAX_ROBUSTSLEEPNET`,
                or else the cache, into which it is downloaded on first use.
            stride: Epochs from one window to the next. The authors use 1, which is slower.
        """
        if name not in CHECKPOINTS:
            raise InputError(f"There is no checkpoint '{name}'; choose {' or '.join(CHECKPOINTS)}.")
        if stride not in range(1, WINDOW + 1):
            raise InputError(f"The stride must be 1 to {WINDOW} whole epochs, not {stride}.")
        return cls(name, jax.device_put(converted(CHECKPOINTS[name].tensors(folder))), int(stride))

    @property
    def provenance(self) -> dict[str, Any]:
        checkpoint = CHECKPOINTS[self.name]
        return {
            "version": checkpoint.id,
            "training_data": ", ".join(checkpoint.trained_on),
            "stride": self.stride,
        }

    def __call__(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        return on_usable_epochs(self._mean_over_windows, channel)

    def _mean_over_windows(self, channel: Channel) -> Float[np.ndarray, "epoch stage"]:
        n_epochs = len(channel.usable)
        length = min(WINDOW, n_epochs)
        starts = [*range(0, n_epochs - length, self.stride), n_epochs - length]
        windows = np.add.outer(starts, np.arange(length))
        total = np.zeros((n_epochs, N_STAGES), np.float32)
        np.add.at(total, windows, self.on_windows(log_spectra(channel), windows))
        return total / total.sum(axis=1, keepdims=True)

    def on_windows(
        self, spectra: Float32[np.ndarray, "epoch frame bin"], windows: Int[np.ndarray, "window at"]
    ) -> Float[np.ndarray, "window at stage"]:
        """The network's own output for each window, given as the indices of its epochs."""
        padded = np.pad(windows, ((0, -len(windows) % BATCH), (0, 0)), mode="edge")
        batches = np.split(padded, len(padded) // BATCH)
        outputs = [np.asarray(_probabilities(self.params, spectra[batch])) for batch in batches]
        return np.concatenate(outputs)[: len(windows)]


def log_spectra(channel: Channel) -> Float32[np.ndarray, "epoch frame bin"]:
    """The log power in frames a second apart. They are computed once, and shared by all windows."""
    epochs = _scaled(resampled(_filtered(channel), RATE)).reshape(-1, EPOCH_SECONDS * RATE)
    taper = np.hanning(FRAME).astype(np.float32)
    frames = sliding_window_view(epochs, FRAME, axis=1)[:, ::RATE] * (taper / taper.sum())
    return np.log10(np.maximum(np.abs(fft.rfft(frames)) ** 2, 1e-20))


def _filtered(channel: Channel) -> Channel:
    low, high = BAND
    edges, kind = (BAND, "bandpass") if channel.rate > 2 * high else (low, "highpass")
    sections = signal.butter(2, edges, kind, fs=channel.rate, output="sos")
    # This one step needs float64: at high rates its poles lie too close to 1 for float32.
    samples = signal.sosfiltfilt(sections, channel.samples)
    return replace(channel, samples=samples.astype(np.float32))


def _scaled(samples: Float32[np.ndarray, " sample"]) -> Float32[np.ndarray, " sample"]:
    q1, median, q3 = np.percentile(samples, [25, 50, 75]).tolist()
    clipped = np.clip(samples, -40 * (median - q1), 40 * (q3 - median))
    return np.clip((clipped - median) / (q3 - q1 or 1.0), -20, 20) / 20


@jax.jit
def _probabilities(
    params: PyTree, spectra: Float[Array, "window epoch frame bin"]
) -> Float[Array, "window epoch stage"]:
    # Accelerators otherwise multiply at a lower precision than the CPU, and stage differently.
    with jax.default_matmul_precision("highest"):
        logits: Any = Network().apply({"params": params}, spectra.swapaxes(0, 2))
    return nn.softmax(logits).swapaxes(0, 1)
