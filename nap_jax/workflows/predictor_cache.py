"""A cohort, preprocessed once for a predictor to learn from, and kept on disk.

A night's file is named by a digest of all that went into it, so a changed recording, scoring or
setting makes a new file and never meets an old one.
"""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from jaxtyping import Int
from rich.console import Console
from rich.progress import track

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.io.cohorts import ScoredRecording
from nap_jax.io.prepared_nights import FORMAT_VERSION, PreparedNight, write_prepared_night
from nap_jax.io.results import Origin, fingerprint
from nap_jax.predictors.needs import Needs
from nap_jax.workflows.cohorts import expert_hypnogram, expert_stages
from nap_jax.workflows.load import Named
from nap_jax.workflows.predict import load_stageable
from nap_jax.workflows.workers import HERE, Workers


@dataclass(frozen=True, eq=False)
class ScoredSignals:
    """A night in memory. Its channels may be of any modality, also one that no reader knows."""

    recording: Recording
    stages: Int[np.ndarray, " epoch"]
    subject: str

    def __post_init__(self) -> None:
        n_epochs, known = self.recording.n_epochs, range(UNSCORED, N_STAGES)
        if np.shape(self.stages) != (n_epochs,) or not np.isin(self.stages, known).all():
            raise InputError(
                f"{self.recording.name}: it needs a stage from -1 to 4 for each of its "
                f"{n_epochs} epochs."
            )


Night = ScoredRecording | ScoredSignals


@dataclass(frozen=True)
class NightCache:
    folder: Path
    prepare: Callable[[Channel, Mapping[str, Any]], np.ndarray]
    preprocessing: Mapping[str, Any]
    needs: Needs
    named: Named

    def fill(
        self, cohort: Sequence[Night], workers: Workers = HERE
    ) -> tuple[list[PreparedNight], list[str]]:
        """The nights that can be learned from, and what is wrong with each of the others."""
        console = Console(stderr=True)
        done = workers.as_completed(self._night, cohort, self.folder)
        bar = track(
            done, "Preparing", len(cohort), console=console, disable=not console.is_terminal
        )
        outcomes = [outcome for _, outcome in sorted(bar, key=lambda pair: pair[0])]
        nights = [outcome for outcome in outcomes if isinstance(outcome, PreparedNight)]
        _require_distinct(nights)
        # Then neither the order nor the names of a cohort's files affect training.
        nights.sort(key=lambda night: night.checksum)
        return nights, [outcome for outcome in outcomes if isinstance(outcome, str)]

    def _night(self, night: Night) -> PreparedNight | str:
        name = night.recording.name if isinstance(night, ScoredSignals) else str(night.recording)
        try:
            path = self._path(night)
            with suppress(InputError):
                return PreparedNight.open(path, name, night.subject)
            recording, stages = self._read(night)
        except InputError as error:
            return str(error)
        # A full disk is no fault of this night's, so it ends the run.
        inputs = [self.prepare(channel, self.preprocessing) for channel in recording.channels]
        write_prepared_night(path, recording, inputs, stages)
        return PreparedNight.open(path, name, night.subject)

    def _read(self, night: Night) -> tuple[Recording, Int[np.ndarray, " epoch"]]:
        recording = load_stageable(night.recording, [self.needs], self.named)
        if isinstance(night, ScoredSignals):
            stages = night.stages
        else:
            stages, notes = expert_stages(night, recording), expert_hypnogram(night).warnings
            recording = replace(recording, warnings=(*recording.warnings, *notes))
        usable = np.any([channel.usable for channel in recording.channels], axis=0)
        if not (usable & np.not_equal(stages, UNSCORED)).any():
            raise InputError(f"{recording.name}: none of its scored epochs has a usable channel.")
        return recording, stages

    def _path(self, night: Night) -> Path:
        versions = FORMAT_VERSION, nap_jax.__version__
        named = {modality: names for modality, names in self.named.items() if names is not None}
        facts = [versions, self.preprocessing, named, night_digest(night)]
        digest = hashlib.sha256(json.dumps(facts, sort_keys=True).encode())
        return self.folder / f"{digest.hexdigest()[:32]}.night"


def night_digest(night: Night) -> str:
    """Changes with the content of the recording or of its scoring, and not with their place."""
    if isinstance(night, ScoredRecording):
        return f"{fingerprint(expert_hypnogram(night))}{Origin.of_file(night.recording).sha256}"
    digest = hashlib.sha256(np.asarray(night.stages, np.int8).tobytes())
    for channel in night.recording.channels:
        digest.update(repr((channel.name, channel.modality, channel.rate)).encode())
        digest.update(channel.samples.tobytes() + channel.usable.tobytes())
    return digest.hexdigest()


def _require_distinct(nights: Sequence[PreparedNight]) -> None:
    """A copy under another name could be trained on and tested on."""
    seen: dict[str, PreparedNight] = {}
    for night in nights:
        if (first := seen.setdefault(night.checksum, night)) is not night:
            raise InputError(f"{night.name}: it has the same signals as {first.name}; remove one.")
