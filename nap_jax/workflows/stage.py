"""From a recording to a hypnogram: load, predict on each channel, fuse."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram, unless_blanked
from nap_jax.core.recording import Recording
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED
from nap_jax.io.arrays import Rates
from nap_jax.io.results import Origin
from nap_jax.predictors.registry import Choice
from nap_jax.signals.overview import overview
from nap_jax.workflows.load import Names
from nap_jax.workflows.result import StagingResult
from nap_jax.workflows.systems import System, load_system
from nap_jax.workflows.threads import in_background

SHORT_MINUTES = 60


@dataclass(frozen=True)
class Stager:
    """Predictors and a way to fuse them, or a SHAE, loaded once for any number of recordings."""

    system: System

    @classmethod
    def load(
        cls,
        predictors: Choice = "default",
        method: str = "nap",
        model: str | os.PathLike[str] | None = None,
    ) -> Self:
        """See `stage` for the arguments."""
        return cls(load_system(predictors, method, None if model is None else Path(model)))

    def settings(self, eeg: Names = None, eog: Names = None, emg: Names = None) -> dict[str, Any]:
        """All that decides a result, besides the recording and this package's version."""
        options = {"eeg": eeg, "eog": eog} | ({} if emg is None else {"emg": emg})
        return {"options": options, "models": self.system.models}

    def __call__(
        self,
        source: Any,
        *,
        eeg: Names = None,
        eog: Names = None,
        emg: Names = None,
        rate: Rates | None = None,
    ) -> StagingResult:
        if isinstance(source, Recording) and (eeg, eog, emg, rate) != (None,) * 4:
            raise InputError(
                "A Recording has its channels already, so omit eeg, eog, emg and rate."
            )
        named = {"eeg": eeg, "eog": eog, "emg": emg}
        file = Origin.of_file(Path(source)) if isinstance(source, str | os.PathLike) else None
        # Take the checksum now: the file may have changed by the time the result is saved.
        checksum = in_background(lambda origin: origin and origin.sha256, file)
        recording, streams, decide = self.system(source, named, rate)
        signals = in_background(overview, recording)
        fusion = decide()
        checksum.result()
        hypnogram = Hypnogram.from_probabilities(
            fusion.probabilities, unless_blanked(recording.start)
        )
        if (hypnogram.stages == UNSCORED).all():
            raise InputError(f"{recording.name}: the predictors could stage none of its epochs.")
        return StagingResult(
            hypnogram=hypnogram,
            signals=signals.result(),
            streams=streams,
            weights=fusion.weights,
            dropped=recording.dropped,
            warnings=(*recording.warnings, *_cautions(hypnogram)),
            settings=self.settings(eeg, eog, emg),
            origin=file or _origin_of_signals(recording),
        )


def stage(
    source: Any,
    *,
    eeg: Names = None,
    eog: Names = None,
    emg: Names = None,
    rate: Rates | None = None,
    predictors: Choice = "default",
    method: str = "nap",
    model: str | os.PathLike[str] | None = None,
) -> StagingResult:
    """Stage one recording.

    Args:
        source: A path, a mapping of channel names to arrays in microvolts, an `mne.io.Raw`, or a
            `Recording`.
        eeg: The EEG channels to use. By default they are found by their labels; empty means none.
        eog: The same for EOG.
        emg: The same for chin EMG, which the default predictors do not use.
        rate: For arrays, the sampling rate in Hz: one number, or one for each channel.
        predictors: `default` (bandnet and yasa), `best`, or a list of names, model files and your
            own functions or objects.
        method: How to fuse their outputs: `nap`, or `vote` for the plain mean.
        model: A NAP model file to use in place of the shipped one, or a SHAE to use alone.

    Raises:
        InputError: If the recording cannot be read or has no usable channel.
    """
    return Stager.load(predictors, method, model)(source, eeg=eeg, eog=eog, emg=emg, rate=rate)


def _origin_of_signals(recording: Recording) -> Origin:
    digest = hashlib.sha256()
    for channel in recording.channels:
        digest.update(channel.samples.tobytes())
    return Origin(signals_sha256=digest.hexdigest())


def _cautions(hypnogram: Hypnogram) -> list[str]:
    unscored = int((hypnogram.stages == UNSCORED).sum())
    minutes = (len(hypnogram) - unscored) * EPOCH_SECONDS / 60
    cautions = []
    if unscored:
        cautions.append(
            f"{unscored} of {len(hypnogram)} epochs have no usable channel and are '?'."
        )
    if minutes < SHORT_MINUTES:
        cautions.append(
            f"Only {minutes:g} minutes are staged. The predictors judge each epoch against the "
            "rest of the recording, so short ones are less reliable."
        )
    return cautions
