"""From Sleep-EDF's recordings to the band-power tables that the experiments read."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

import numpy as np
from jaxtyping import Float

from nap_jax.core.errors import InputError
from nap_jax.core.recording import Channel, Recording
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED
from nap_jax.io.band_tables import CHANNELS, MODALITIES, BandNight, read_table, write_band_night
from nap_jax.io.cohorts import ScoredRecording, Warn, read_cohort, unheeded
from nap_jax.io.recordings import open_recording
from nap_jax.io.results import Origin
from nap_jax.predictors.bandnet import PREPROCESSING, log_band_powers
from nap_jax.signals.filters import band_passed, resampled
from nap_jax.workflows.cohorts import expert_hypnogram, expert_stages
from nap_jax.workflows.workers import HERE, Workers


@dataclass(frozen=True)
class Tabled:
    """What became of one night."""

    table: Path
    status: Literal["written", "skipped", "failed"]
    error: str | None = None


def make_tables(
    source: Path, folder: Path, workers: Workers = HERE, warn: Warn = unheeded
) -> Iterator[Tabled]:
    """Write a table such as `SC4001.npz` for each Sleep-EDF night, and yield as each is done.

    A bad night stops no other, and a table that is up to date is kept.
    """
    nights = _sleep_edf_nights(source, warn)
    work, lost = partial(_attempt, folder=folder), partial(_lost, folder=folder)
    return (tabled for _, tabled in workers.as_completed(work, nights, folder, lost))


def _sleep_edf_nights(source: Path, warn: Warn) -> Sequence[ScoredRecording]:
    if not source.is_dir():
        raise InputError(f"{source}: it is not a folder; nap fetch sleep-edf makes one.")
    cohort = read_cohort(source, warn=warn)
    if nights := [night for night in cohort if re.fullmatch(r"S[CT][47]\d\d", night.subject)]:
        return nights
    raise InputError(f"{source}: it holds no night of Sleep-EDF; nap fetch sleep-edf gets some.")


def _table_of(night: ScoredRecording, folder: Path) -> Path:
    return folder / f"{night.recording.name[:6].upper()}.npz"


def _lost(night: ScoredRecording, folder: Path) -> Tabled:
    error = f"{night.recording}: the process reading it was killed, perhaps for lack of memory."
    return Tabled(_table_of(night, folder), "failed", error)


def _attempt(night: ScoredRecording, folder: Path) -> Tabled:
    path = _table_of(night, folder)
    try:
        files = Origin.of_file(night.recording, (night.recording, night.hypnogram))
        source = hashlib.sha256(f"{files.sha256}{PREPROCESSING}".encode()).hexdigest()
        if path.exists():
            if "source" not in (table := read_table(path)):
                raise InputError(f"{path}: nap tables did not write it, so choose another folder.")
            if table["source"] == source:
                return Tabled(path, "skipped")
        _write(night, path, source)
    except InputError as error:
        return Tabled(path, "failed", str(error))
    return Tabled(path, "written")


def _write(night: ScoredRecording, path: Path, source: str) -> None:
    recording = _as_recorded(night.recording)
    stages = expert_stages(night, recording)
    scored = np.flatnonzero(stages != UNSCORED)
    if recording.warnings and len(scored) < (expert_hypnogram(night).stages != UNSCORED).sum():
        raise InputError(
            f"{recording.name}: it is cut short; fetch it again. {recording.warnings[0]}"
        )
    log_power = np.stack([_standardised_powers(channel) for channel in recording.channels], axis=1)
    span = slice(scored[0], scored[-1] + 1)
    table = BandNight(path.stem, night.subject, stages[span], log_power[span])
    write_band_night(table, path, span.start, source)


def _standardised_powers(channel: Channel) -> Float[np.ndarray, "epoch band"]:
    """The log band powers that the filtered channel would have with a variance of one."""
    rate, band = PREPROCESSING["rate"], PREPROCESSING["band_pass"][channel.modality]
    variance = band_passed(resampled(channel, rate), rate, *band).var()
    return log_band_powers(channel) - np.log(variance)


def _as_recorded(path: Path) -> Recording:
    """The tables' channels, with no epoch masked: the benchmarks count every scored one."""
    opened = open_recording(path)
    leads = {lead.label: lead for lead in opened.leads}
    usable = np.ones(int(opened.seconds // EPOCH_SECONDS), bool)
    channels = []
    for label, modality in zip(CHANNELS, MODALITIES, strict=True):
        lead = leads.get(label)
        if lead is None or lead.defect or not np.ptp(samples := lead.read()) > 0:
            raise InputError(f"{path}: its {label} is missing, flat or has gaps.")
        channels.append(Channel(label, modality, lead.rate, samples, usable))
    return Recording(opened.name, tuple(channels), opened.start, warnings=opened.repairs)
