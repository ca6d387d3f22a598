"""EDF, EDF+ and BDF records: when each was taken, and one signal's samples from all of them."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
from jaxtyping import Float, Float32, Int, UInt8

from nap_jax.core.errors import InputError
from nap_jax.io.edf_header import Header, SignalHeader, read_header
from nap_jax.io.leads import MAX_DAYS, Lead, Source

_WINDOW_BYTES = 1 << 23
"""How much of the file is mapped at a time, so that memory does not grow with unused signals."""
_CLOCK_TOLERANCE = 0.02
"""Seconds by which a record's onset may be off before the record is moved."""
_MAX_GAP_RATIO = 20
_FREE_GAP_SAMPLES = 1 << 26
"""Gaps take memory but no room in the file: beyond this, they are limited by `_MAX_GAP_RATIO`."""
_ONSET_BYTES = 40
_ONSET = re.compile(rb"(?s)(?=([+-]\d{1,12}(?:\.\d*)?)[\x14\x15]|).{%d}" % _ONSET_BYTES)
"""Matches that many bytes of each record, and captures the onset if they begin with one."""


@dataclass(frozen=True)
class _Stretch:
    """Records that follow each other without a gap."""

    first: int
    stop: int
    onset: float
    """Seconds after the first record of the file."""


def open_edf(path: Path) -> Source:
    """Describe an EDF, EDF+ or BDF file. Which it is, its first byte tells, not its name."""
    header = read_header(path)
    repairs = list(header.repairs)
    onsets = _record_onsets(path, header, repairs)
    stretches = _stretches(onsets - onsets[0], header.record_seconds)
    last = stretches[-1]
    seconds = last.onset + (last.stop - last.first) * header.record_seconds

    gaps = seconds / header.record_seconds - header.n_records
    record_samples = header.record_bytes // header.sample_bytes
    if gaps > _MAX_GAP_RATIO * header.n_records and gaps * record_samples > _FREE_GAP_SAMPLES:
        raise InputError(
            f"{path}: its gaps are over {_MAX_GAP_RATIO} times as long as its data, "
            "so save each part as a file of its own."
        )
    if len(stretches) > 1 and gaps > 0:
        repairs.append(
            f"The records have gaps of {gaps * header.record_seconds:g} s in all; "
            "what follows a gap keeps its true time."
        )

    start = None
    with suppress(OverflowError):
        start = header.start and header.start + timedelta(seconds=onsets[0])
    leads = tuple(
        Lead(
            label=signal.label,
            unit=signal.unit,
            rate=round(signal.n_samples / header.record_seconds, 9),
            read=partial(_decode, path, header, signal, stretches),
            defect=signal.defect,
            repairs=signal.repairs,
        )
        for signal in header.signals
        if not signal.holds_annotations
    )
    return Source(str(path), leads, seconds, start, tuple(repairs))


def _record_onsets(path: Path, header: Header, repairs: list[str]) -> Float[np.ndarray, " record"]:
    """Seconds from the header's start time to each record, which EDF+ notes in its annotations.

    They are read even if the file says that it is continuous: some such files are not.
    """
    back_to_back = np.arange(header.n_records) * header.record_seconds
    clock = next((signal for signal in header.signals if signal.holds_annotations), None)
    if clock is None and not header.discontinuous:
        return back_to_back
    if clock is not None:
        onsets = np.concatenate([_onsets(window) for window in _windows(path, header, clock)])
        in_order = (np.diff(onsets) > header.record_seconds / 2).all()
        if in_order and abs(onsets[0]) <= MAX_DAYS * 86_400:
            return onsets
    if header.discontinuous:
        raise InputError(
            f"{path}: it is marked discontinuous but its records' onsets are missing or out of "
            "order, so export it again."
        )
    repairs.append("The records' onsets are missing or out of order; no gaps were assumed.")
    return back_to_back


def _onsets(annotations: UInt8[np.ndarray, "record byte"]) -> Float[np.ndarray, " record"]:
    """NaN for a record that does not begin with one."""
    heads = np.zeros((len(annotations), _ONSET_BYTES), np.uint8)
    heads[:, : annotations.shape[1]] = annotations[:, :_ONSET_BYTES]
    found = _ONSET.findall(heads.tobytes().replace(b",", b"."))
    return np.array([float(onset or "nan") for onset in found])


def _stretches(onsets: Float[np.ndarray, " record"], record_seconds: float) -> list[_Stretch]:
    # Lateness is counted from the first record, so that many tiny gaps cannot add up unseen.
    lateness = onsets - np.arange(len(onsets)) * record_seconds
    breaks = (np.flatnonzero(np.diff(np.round(lateness / _CLOCK_TOLERANCE))) + 1).tolist()
    return [
        _Stretch(first, stop, float(onsets[first]))
        for first, stop in zip([0, *breaks], [*breaks, len(onsets)], strict=True)
    ]


def _windows(
    path: Path, header: Header, signal: SignalHeader
) -> Iterator[UInt8[np.ndarray, "record byte"]]:
    """One signal's bytes, some records at a time."""
    step = max(1, _WINDOW_BYTES // header.record_bytes)
    columns = slice(signal.first_byte, signal.first_byte + signal.n_samples * header.sample_bytes)
    for first in range(0, header.n_records, step):
        shape = (min(step, header.n_records - first), header.record_bytes)
        offset = header.first_byte + first * header.record_bytes
        yield np.asarray(np.memmap(path, np.uint8, "r", offset, shape))[:, columns]


def _digital(
    window: UInt8[np.ndarray, "record byte"], sample_bytes: int
) -> Int[np.ndarray, "record sample"]:
    if sample_bytes == 2:
        return window.view("<i2")
    low, middle, high = (window[:, at::3] for at in range(3))
    return high.astype(np.int8).astype(np.int32) << 16 | middle.astype(np.int32) << 8 | low


def _decode(
    path: Path, header: Header, signal: SignalHeader, stretches: list[_Stretch]
) -> Float32[np.ndarray, " sample"]:
    stored = np.empty((header.n_records, signal.n_samples), np.float32)
    position = 0
    for window in _windows(path, header, signal):
        physical = _digital(window, header.sample_bytes) * signal.gain
        np.add(physical, signal.offset, out=stored[position : position + len(window)])
        position += len(window)
    if len(stretches) == 1:
        return stored.ravel()

    rate = signal.n_samples / header.record_seconds
    parts = [(round(s.onset * rate), stored[s.first : s.stop].ravel()) for s in stretches]
    on_clock = np.full(max(at + len(samples) for at, samples in parts), np.nan, np.float32)
    for at, samples in parts:
        on_clock[at : at + len(samples)] = samples
    return on_clock
