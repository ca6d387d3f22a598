"""The expert's stages of a cohort's night."""

from dataclasses import replace

import numpy as np
from jaxtyping import Int

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram, unless_blanked
from nap_jax.core.recording import Recording
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED, W
from nap_jax.evaluation.alignment import align
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.workflows.scorings import Reading


def expert_hypnogram(night: ScoredRecording, reading: Reading | None = None) -> Hypnogram:
    """The night's scoring. Wake beyond the cohort's margin is unscored.

    `reading` is what the user says of the file; a layout's own codes overrule it.
    """
    reading = reading or Reading()
    own = replace(
        reading, codes=night.codes or reading.codes, column=reading.column or night.column
    )
    expert = own(night.hypnogram)
    asleep = np.flatnonzero(expert.stages > W)
    if night.wake_margin is None or not len(asleep):
        return expert
    epochs = np.arange(len(expert))
    kept = (epochs >= asleep[0] - night.wake_margin) & (epochs <= asleep[-1] + night.wake_margin)
    if not (cut := int((expert.stages[~kept] == W).sum())):
        return expert
    minutes = night.wake_margin * EPOCH_SECONDS / 60
    note = f"{cut} epochs of wake lie over {minutes:g} minutes from sleep, and do not count."
    stages = np.where(kept, expert.stages, UNSCORED)
    return replace(expert, stages=stages, warnings=(*expert.warnings, note))


def expert_stages(night: ScoredRecording, recording: Recording) -> Int[np.ndarray, " epoch"]:
    """The night's scoring on the recording's epochs, by time wherever it has any."""
    expert = expert_hypnogram(night)
    grid = Hypnogram(np.full(recording.n_epochs, W), start=unless_blanked(recording.start))
    try:
        return align(grid, expert).truth
    except InputError as error:
        raise InputError(f"{night.hypnogram}: it does not fit {recording.name}: {error}") from error
