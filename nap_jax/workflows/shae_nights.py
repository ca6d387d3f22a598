"""From cohorts and tables to the scored features that SHAE learns from."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable, Input
from nap_jax.io.band_tables import sleep_edf_files
from nap_jax.io.cohorts import (
    ScoredRecording,
    Warn,
    find_cohort,
    from_manifest,
    read_cohort,
    unheeded,
)
from nap_jax.io.feature_tables import feature_tables, read_band_table
from nap_jax.io.spreadsheet import read_sheet
from nap_jax.shae.fitting import Track, silently
from nap_jax.workflows.cohorts import expert_stages
from nap_jax.workflows.load import Names
from nap_jax.workflows.shae_channels import (
    PAPER_MONTAGE,
    load_montage,
    matched,
    model_features,
)


def read_nights(
    source: str | os.PathLike[str],
    *,
    eeg: Names = None,
    eog: Names = None,
    emg: Names = None,
    codes: str | None = None,
    track: Track = silently,
    warn: Warn = unheeded,
) -> list[FeatureTable]:
    """The features and expert stages of each night of a cohort or a feature table.

    Args:
        source: A cohort's manifest or folder (see `read_cohort`), or a CSV of features.
        eeg: The channels to use as EEG; empty means none. By default two, central and occipital
            where there are such.
        eog: The same for EOG; by default one.
        emg: The same for chin EMG; by default one.
        codes: The convention, such as `aasm`, if a manifest's or table's stages are integers.
        track: Shows progress, as `rich.progress.track` does.
        warn: Is told what a folder holds that is left out.
    """
    path, named = Path(source), {"eeg": eeg, "eog": eog, "emg": emg}
    if path.is_dir():
        if not any(path.rglob("SC????.npz")) or find_cohort(path):
            return cohort_tables(read_cohort(path, codes, warn), named, track)
        tables = list(map(read_band_table, sleep_edf_files(path)))
    elif "hypnogram" in (sheet := read_sheet(path, "subject")) or "stage" not in sheet:
        return cohort_tables(from_manifest(sheet, codes), named, track)
    else:
        tables = feature_tables(sheet, codes)
    if (eeg, eog, emg) != (None, None, None):
        raise InputError(f"{path}: it holds features, not signals, so name no channels.")
    return tables


def cohort_tables(
    cohort: Sequence[ScoredRecording], named: Mapping[str, Names], track: Track = silently
) -> list[FeatureTable]:
    """The first night decides how many channels of each kind there are, and gives their names."""
    tables: list[FeatureTable] = []
    for night in track(cohort, "Computing features"):
        inputs = tables[0].inputs if tables else ()
        most = Counter(one.modality for one in inputs) or PAPER_MONTAGE
        recording = load_montage(night.recording, named, most)
        inputs = inputs or tuple(map(Input.of, recording.channels))
        recording = matched(inputs, recording, owner=cohort[0].recording.name)
        stages = expert_stages(night, recording)
        table = model_features(inputs, recording)
        tables.append(replace(table, stages=stages, subject=night.subject))
    return tables
