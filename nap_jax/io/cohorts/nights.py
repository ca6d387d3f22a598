"""A cohort's night, and what a search of a folder for such nights finds."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class ScoredRecording:
    recording: Path
    hypnogram: Path
    subject: str
    """The same for every night of one person, whichever folder above them is read."""
    codes: str | None = None
    """The convention, if the hypnogram's stages are bare integers."""
    wake_margin: int | None = None
    """How many epochs of wake count on each side of sleep; None for all."""
    column: str | None = None
    """The expert's, if the hypnogram has several columns of stages."""


@dataclass(frozen=True)
class Survey:
    nights: Sequence[ScoredRecording] = ()
    faults: Sequence[str] = ()
    """For each recording that belongs to the cohort and cannot be used, why."""
    notes: Sequence[str] = ()
    """What else is passed over."""
    declined: Sequence[Path] = ()
    """Files that stand where an expert's scoring would, and hold a model's."""


def in_full(path: Path) -> Path:
    """With the name of every folder above it. Links are not followed: names tell the subject."""
    return Path(os.path.abspath(path))  # noqa: PTH100


def first_of(messages: Sequence[str]) -> list[str]:
    """One message to stand for any number of a kind."""
    more = f" Likewise {len(messages) - 1} more." if len(messages) > 1 else ""
    return [message + more for message in messages[:1]]
