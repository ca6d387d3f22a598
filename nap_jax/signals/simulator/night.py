"""A whole simulated polysomnogram, in any montage."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import EPOCH_SECONDS
from nap_jax.signals.simulator import physiology
from nap_jax.signals.simulator.dynamics import simulate_stages
from nap_jax.signals.simulator.waves import Samples, Stages, rhythms, transients

BEDTIME = datetime(2020, 1, 1, 23)


@dataclass(frozen=True, eq=False)
class SimulatedNight:
    """Signals in microvolts, and the stages that they were made from."""

    recording: Recording
    hypnogram: Hypnogram


def simulate_night(
    hours: float = 8,
    *,
    eeg: Sequence[str] = ("C4-M1",),
    eog: Sequence[str] = ("E1-M2",),
    emg: Sequence[str] = (),
    rate: float = 100,
    seed: int = 0,
    stages: Sequence[int] | Stages | None = None,
    start: datetime = BEDTIME,
) -> SimulatedNight:
    """Simulate a night with the named channels. The same arguments give the same night.

    `stages`, one index an epoch, replaces the simulated hypnogram and decides the length.

    >>> night = simulate_night(hours=1, eeg=["F4-M1", "O2-M1"], eog=[], rate=128)
    >>> len(night.hypnogram), night.recording.channels[0].samples.shape
    (120, (460800,))
    """
    rng = np.random.default_rng(seed)
    if stages is None:
        stages = simulate_stages(round(hours * 3600 / EPOCH_SECONDS), rng)
    course = np.array(stages)
    if not len(course) or course.min() < 0:
        raise ValueError("A simulated night needs at least one epoch, and a stage for each.")

    # Every lead sees the same events, each over its own background.
    alpha = rhythms(physiology.ALPHA, course, rate, rng)
    spindles = transients(physiology.SPINDLES, course, rate, rng)
    slow_waves = transients(physiology.SLOW_WAVES, course, rate, rng)
    gaze = transients(physiology.EYE_MOVEMENTS, course, rate, rng)
    blinks = transients(physiology.BLINKS, course, rate, rng)

    def scalp(name: str) -> Samples:
        electrode = name.upper().removeprefix("EEG").strip()[:1]
        gains = physiology.TOPOGRAPHY.get(electrode, physiology.TOPOGRAPHY["C"])
        samples = rhythms(physiology.BACKGROUND, course, rate, rng)
        for gain, source in zip(gains, (alpha, spindles, slow_waves, gaze + blinks), strict=True):
            samples += gain * source
        return samples

    def eye(index: int) -> Samples:
        background = 0.3 * scalp("Fp") + rhythms(physiology.ORBIT, course, rate, rng)
        # The eyes move together, so the left and right leads swing in opposite directions.
        return background + (-1) ** index * gaze + blinks

    def chin() -> Samples:
        return rhythms(physiology.MUSCLE_TONE, course, rate, rng)

    leads = [
        *((name, "eeg", scalp(name)) for name in eeg),
        *((name, "eog", eye(index)) for index, name in enumerate(eog)),
        *((name, "emg", chin()) for name in emg),
    ]
    channels = tuple(
        Channel(name, modality, rate, samples, usable=np.ones(len(course), bool))
        for name, modality, samples in leads
    )
    return SimulatedNight(Recording("simulated", channels, start), Hypnogram(course, start=start))
