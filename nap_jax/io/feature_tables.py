"""Nights as features that were computed elsewhere: a user's CSV, or Sleep-EDF's band powers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.codes import codes_named
from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.io.band_tables import read_band_night
from nap_jax.io.hypnograms import labels
from nap_jax.io.spreadsheet import Sheet

_NOT_FEATURES = ("subject", "stage", "night", "recording", "epoch", "onset", "")
_BANDS = ("delta", "theta", "alpha", "sigma", "beta")


def feature_tables(sheet: Sheet, codes: str | None = None) -> list[FeatureTable]:
    """The nights of a table that has a row an epoch.

    `subject` and `stage` are needed. `night` or `recording` tells a subject's nights apart, and
    `epoch` or `onset` orders their rows. Every other column with a title is a feature.
    """
    features = tuple(title for title in sheet.titles if title.casefold() not in _NOT_FEATURES)
    if not features:
        raise InputError(f"{sheet.path}: it has no feature columns, nor a hypnogram column.")
    stages = _stages(sheet, codes)
    values = np.column_stack([_numbers(sheet, title) for title in features]).astype(np.float32)
    subjects = [subject.casefold() for subject in sheet.filled("subject")]
    parts = [sheet.filled(title) for title in ("night", "recording") if title in sheet]
    times = [_numbers(sheet, title) for title in ("epoch", "onset") if title in sheet]

    nights: dict[tuple[str, ...], list[int]] = {}
    keys = list(zip(subjects, *parts, strict=True))
    for row in np.argsort(times[0], kind="stable") if times else range(len(keys)):
        nights.setdefault(keys[row], []).append(row)
    tables = []
    for key, rows in sorted(nights.items()):
        name = f"{sheet.path} ({' '.join(key)})"
        if times and not (np.diff(times[0][rows]) > 0).all():
            raise InputError(f"{name}: an epoch is repeated or has no time; add a night column.")
        tables.append(FeatureTable(name, features, values[rows], stages[rows], key[0]))
    return tables


def read_band_table(path: Path) -> FeatureTable:
    """One of Sleep-EDF's tables as 39 features: log powers, their shares, and channel contrasts."""
    night = read_band_night(path)
    channels = dict(zip(("Fpz-Cz", "Pz-Oz", "EOG"), night.log_power.swapaxes(0, 1), strict=True))
    groups = {f"{name} {{}} power": power for name, power in channels.items()}
    for name, power in channels.items():
        groups[f"{name} {{}} share"] = power - np.log(np.exp(power).sum(axis=1, keepdims=True))
    groups["Fpz-Cz {} over Pz-Oz"] = channels["Fpz-Cz"] - channels["Pz-Oz"]
    # The EOG is filtered at 15 Hz, so its beta cannot be compared with the EEG's.
    groups["EOG {} over Fpz-Cz"] = (channels["EOG"] - channels["Fpz-Cz"])[:, :-1]
    names = (name.format(b) for name, group in groups.items() for b in _BANDS[: group.shape[1]])
    values = np.hstack(list(groups.values()))
    return FeatureTable(night.name, tuple(names), values, night.stages, night.subject)


def _stages(sheet: Sheet, codes: str | None) -> Int[np.ndarray, " row"]:
    cells = sheet.column("stage")
    try:
        for line, cell in zip(sheet.lines, cells, strict=True):
            if not labels.is_stage(cell):
                raise labels.not_a_stage(cell, f"line {line}")
        return np.array(labels.to_stages(cells, codes_named(codes)))
    except InputError as error:
        raise InputError(f"{sheet.path}: {error}") from error


def _numbers(sheet: Sheet, title: str) -> Float[np.ndarray, " row"]:
    cells: Sequence[str] = sheet.column(title)
    # Between commas, or beside a point, a comma could be a thousands mark.
    if sheet.delimiter != "," and not any("." in cell for cell in cells):
        cells = [cell.replace(",", ".") for cell in cells]
    numbers = np.empty(len(cells))
    for row, cell in enumerate(cells):
        try:
            numbers[row] = np.nan if cell in ("", "NA") else float(cell)
        except ValueError as error:
            raise InputError(
                f"{sheet.path}: line {sheet.lines[row]} has {cell[:40]!r} under {title}; "
                "write a plain number, or remove the column."
            ) from error
    return numbers
