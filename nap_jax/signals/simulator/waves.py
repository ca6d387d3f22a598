"""What simulated signals are made of: ongoing rhythms, and transients that come and go."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from jaxtyping import Float, Float32, Int

from nap_jax.core.stages import EPOCH_SECONDS

Stages = Int[np.ndarray, " epoch"]
Samples = Float32[np.ndarray, " sample"]
Curve = Callable[[Float[np.ndarray, " point"]], Float[np.ndarray, " point"]]
ByStage = tuple[float, float, float, float, float]

HOP_SECONDS = 2.5


@dataclass(frozen=True)
class Rhythm:
    """Noise of one colour, whose strength follows the stage."""

    spectrum: Curve
    """Relative amplitude at each frequency in Hz."""
    microvolts: ByStage
    """Root mean square in W, N1, N2, N3 and REM."""


@dataclass(frozen=True)
class Transient:
    """A waveform that recurs at random."""

    shape: Curve
    """Its value, of size about 1, from its start (0) to its end (1)."""
    seconds: float
    microvolts: float
    per_minute: ByStage
    either_sign: bool = False


def peak(centre: float, width: float) -> Curve:
    return lambda x: np.exp(-0.5 * ((x - centre) / width) ** 2)


def n_samples(stages: Stages, rate: float) -> int:
    return int(np.ceil(len(stages) * EPOCH_SECONDS * rate))


def rhythms(
    parts: Sequence[Rhythm], stages: Stages, rate: float, rng: np.random.Generator
) -> Samples:
    """The sum of the rhythms, built from overlapping frames so that each waxes and wanes."""
    hop = max(round(HOP_SECONDS * rate), 2)
    n_frames = n_samples(stages, rate) // hop + 2
    epoch = np.minimum(np.arange(n_frames) * hop // (rate * EPOCH_SECONDS), len(stages) - 1)

    shapes = np.array([part.spectrum(np.fft.rfftfreq(2 * hop, 1 / rate)) ** 2 for part in parts])
    # A rhythm far above a slow channel's Nyquist frequency vanishes instead of being scaled up.
    shapes /= np.maximum(shapes.sum(axis=1, keepdims=True), 1)
    strength = np.array([part.microvolts for part in parts]).T[stages]
    strength = (strength * rng.lognormal(0, 0.08, strength.shape))[epoch.astype(int)]
    strength *= rng.lognormal(0, 0.2, strength.shape)
    amplitude = hop * np.sqrt(strength**2 @ shapes, dtype=np.float32)

    noise = rng.standard_normal((n_frames, 2 * (hop + 1)), dtype=np.float32).view(np.complex64)
    # The squares of half-overlapping sine windows add up to 1, which keeps the power even.
    window = np.sin(np.pi * (np.arange(2 * hop, dtype=np.float32) + 0.5) / (2 * hop))
    frames = np.fft.irfft(amplitude * noise) * window
    return (frames[:-1, hop:] + frames[1:, :hop]).ravel()[: n_samples(stages, rate)]


def transients(
    parts: Sequence[Transient], stages: Stages, rate: float, rng: np.random.Generator
) -> Samples:
    """The sum of the transients, each a Poisson process of varying size and length."""
    samples = np.zeros(n_samples(stages, rate), np.float32)
    for part in parts:
        counts = rng.poisson(np.array(part.per_minute)[stages] * EPOCH_SECONDS / 60)
        epochs = np.repeat(np.arange(len(stages)), counts)
        onsets = ((epochs + rng.random(len(epochs))) * EPOCH_SECONDS * rate).astype(int)
        sizes = part.microvolts * rng.lognormal(0, 0.25, len(onsets))
        if part.either_sign:
            sizes *= rng.choice((-1, 1), len(onsets))
        lengths = part.seconds * rate * np.linspace(0.92, 1.08, 5)
        waves = [part.shape(np.linspace(0, 1, round(length))) for length in lengths]
        choices = rng.integers(len(waves), size=len(onsets))
        for onset, size, choice in zip(onsets, sizes, choices, strict=True):
            span = samples[onset : onset + len(waves[choice])]
            span += size * waves[choice][: len(span)]
    return samples
