"""The header of an EDF, EDF+ or BDF file, repaired in memory where the repair is certain.

The patient field is never looked at, and of the recording field only the date. No message quotes
a header's bytes, since those of a damaged file could belong to either.
"""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.leads import check_limits, printable

_BLOCK = 256
"""Bytes in the main header, and in the header of each signal."""
_MAIN_FIELDS = {
    "version": 8,
    "patient": 80,
    "recording": 80,
    "start date": 8,
    "start time": 8,
    "header size": 8,
    "reserved": 44,
    "number of records": 8,
    "record duration": 8,
    "number of signals": 4,
}
_SIGNAL_FIELDS = {
    "label": 16,
    "transducer": 80,
    "unit": 8,
    "physical minimum": 8,
    "physical maximum": 8,
    "digital minimum": 8,
    "digital maximum": 8,
    "prefiltering": 80,
    "samples per record": 8,
    "reserved": 32,
}
_RANGE_FIELDS = ("physical minimum", "physical maximum", "digital minimum", "digital maximum")
_ANNOTATION_LABELS = ("EDF ANNOTATIONS", "BDF ANNOTATIONS")
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?0?\d{1,2})?", re.ASCII)
_THREE_NUMBERS = re.compile(r"(\d\d?)\D+(\d\d?)\D+(\d\d?)", re.ASCII)

Fields = dict[str, str]


@dataclass(frozen=True)
class SignalHeader:
    label: str
    unit: str
    n_samples: int
    """In each record."""
    first_byte: int
    """Where its samples start in each record."""
    gain: float = 1.0
    offset: float = 0.0
    """The physical value is `gain * digital + offset`."""
    defect: str | None = None
    repairs: tuple[str, ...] = ()

    @property
    def holds_annotations(self) -> bool:
        return self.label.upper() in _ANNOTATION_LABELS


@dataclass(frozen=True)
class Header:
    signals: tuple[SignalHeader, ...]
    sample_bytes: int
    record_bytes: int
    record_seconds: float
    first_byte: int
    """Where the first record starts."""
    n_records: int
    """The whole records that the file really holds."""
    discontinuous: bool
    start: datetime | None
    repairs: tuple[str, ...]


def read_header(path: Path) -> Header:
    """Parse the header of a file that holds signals, and check it against the file's size."""
    main, fields = _read_fields(path)
    if _only_annotations(fields):
        raise InputError(f"{path}: it holds only annotations, so give the recording beside it.")

    repairs: list[str] = []
    sample_bytes = 2 if main["version"].startswith("0") else 3
    if main["version"].removeprefix("\N{REPLACEMENT CHARACTER}") not in ("0", "BIOSEMI"):
        repairs.append("Stray bytes in the header's version field were ignored.")
    record_seconds = _number(main, "record duration", repairs)
    if record_seconds is None or record_seconds <= 0:
        raise _unknowable(path, "record duration")

    signals, record_bytes = [], 0
    for signal in fields:
        n_samples = _number(signal, "samples per record", repairs)
        if n_samples is None or n_samples < 0 or not n_samples.is_integer():
            raise _unknowable(path, "samples per record")
        signals.append(_signal_header(signal, int(n_samples), record_bytes))
        record_bytes += int(n_samples) * sample_bytes
    if record_bytes == 0:
        raise _unknowable(path, "samples per record")

    claimed = _number(main, "number of records", repairs)
    check_limits(str(path), len(signals), (claimed or 0) * record_seconds)
    size = path.stat().st_size
    first_byte = _find_records(path, main, len(signals), size, record_bytes, repairs)
    n_records, spare = divmod(size - first_byte, record_bytes)
    if n_records == 0:
        raise InputError(f"{path}: it ends before its first data record does.")
    if n_records != claimed:
        stated = "is unreadable" if claimed is None else f"is {claimed:.0f}"
        repairs.append(
            f"The header's number of records {stated}; the {n_records} in the file were read."
        )
    if spare:
        repairs.append(f"The last {spare} bytes are not a whole record and were left out.")

    start = _start(main, repairs)
    return Header(
        signals=tuple(signals),
        sample_bytes=sample_bytes,
        record_bytes=record_bytes,
        record_seconds=record_seconds,
        first_byte=first_byte,
        n_records=n_records,
        discontinuous=main["reserved"].upper().startswith(("EDF+D", "BDF+D")),
        start=start,
        repairs=tuple(dict.fromkeys(repairs)),
    )


def is_annotations_only(path: Path) -> bool:
    """Whether this is an EDF+ file without signals, such as a hypnogram. Reads only the header.

    False for a damaged file, so that a batch tries it and reports what is wrong.
    """
    try:
        return _only_annotations(_read_fields(path)[1])
    except (InputError, OSError):
        return False


def _only_annotations(signals: list[Fields]) -> bool:
    return all(signal["label"].upper() in _ANNOTATION_LABELS for signal in signals)


def _read_fields(path: Path) -> tuple[Fields, list[Fields]]:
    with path.open("rb") as file:
        block = file.read(_BLOCK)
        if len(block) < _BLOCK or block.lstrip()[:1] not in (b"0", b"\xff"):
            raise InputError(f"{path}: it does not begin with an EDF or BDF header.")
        (main,) = _split(block, _MAIN_FIELDS, 1)
        n_signals = int(_number(main, "number of signals", []) or 0)
        if n_signals < 1:
            raise _unknowable(path, "number of signals")
        check_limits(str(path), n_signals)
        block = file.read(_BLOCK * n_signals)
    if len(block) < _BLOCK * n_signals:
        raise InputError(f"{path}: it ends in the middle of its header.")
    return main, _split(block, _SIGNAL_FIELDS, n_signals)


def _split(block: bytes, widths: dict[str, int], count: int) -> list[Fields]:
    """The fields of `count` headers. EDF stores all first fields, then all second fields..."""
    headers: list[Fields] = [{} for _ in range(count)]
    position = 0
    for name, width in widths.items():
        for header in headers:
            header[name] = printable(block[position : position + width].decode(errors="replace"))
            position += width
    return headers


def _unknowable(path: Path, field: str) -> InputError:
    return InputError(f"{path}: the header's '{field}' field is not valid, so export it again.")


def _number(fields: Fields, name: str, repairs: list[str]) -> float | None:
    text = fields[name]
    if not _NUMBER.fullmatch(text):
        return None
    if "," in text:
        repairs.append(f"A decimal comma in the header's {name} was read as a point.")
    elif "." in text and not name.startswith(("physical", "record duration")):
        repairs.append(f"The header's {name} has a decimal point, which was accepted.")
    return float(text.replace(",", "."))


def _signal_header(fields: Fields, n_samples: int, first_byte: int) -> SignalHeader:
    repairs: list[str] = []
    described = (fields["label"], fields["unit"], n_samples, first_byte)
    limits = []
    for name in _RANGE_FIELDS:
        if (limit := _number(fields, name, repairs)) is None:
            return SignalHeader(*described, defect=f"scale unknown: its {name} is not a number")
        limits.append(limit)
    low, high, digital_low, digital_high = limits
    if low == high or digital_low == digital_high:
        kind = "physical" if low == high else "digital"
        return SignalHeader(
            *described, defect=f"scale unknown: its {kind} minimum equals its {kind} maximum"
        )
    gain = (high - low) / (digital_high - digital_low)
    return SignalHeader(*described, gain, low - gain * digital_low, repairs=tuple(repairs))


def _find_records(
    path: Path, main: Fields, n_signals: int, size: int, record_bytes: int, repairs: list[str]
) -> int:
    """The byte at which the records start: after the signals' headers, or after padding."""
    expected = _BLOCK * (n_signals + 1)
    stated = int(_number(main, "header size", repairs) or 0)
    if stated == expected:
        return expected
    # Only the file's size can tell a header with padding from a field that is too large.
    padded = expected < stated < size and (size - stated) % record_bytes == 0
    if expected < stated < size and padded == ((size - expected) % record_bytes == 0):
        raise _unknowable(path, "header size")
    if padded:
        repairs.append(f"{stated - expected} bytes of padding after the header were skipped.")
        return stated
    repairs.append("The header size field is wrong, and was worked out from the number of signals.")
    return expected


def _start(main: Fields, repairs: list[str]) -> datetime | None:
    day = clock = None
    with suppress(ValueError):
        d, m, y = _three_numbers(main["start date"])
        day = date(y + (1900 if y >= 85 else 2000), m, d)
    with suppress(ValueError):
        clock = time(*_three_numbers(main["start time"]))

    # EDF+ repeats the date in the recording field, with the century.
    if full := re.match(r"STARTDATE (\d\d?)-(\w{3})-(\d{4})", main["recording"].upper(), re.ASCII):
        with suppress(ValueError):
            full_day = date(int(full[3]), _MONTHS.index(full[2]) + 1, int(full[1]))
            if day and f"{day:%d%m%y}" != f"{full_day:%d%m%y}":
                repairs.append("The header's two start dates differ, so the start is unknown.")
                return None
            day = full_day

    if day is None or clock is None:
        field = "start date" if day is None else "start time"
        repairs.append(f"The header's {field} is not valid, so the start is unknown.")
        return None
    if main["start time"] != f"{clock:%H.%M.%S}":
        repairs.append(f"The header's start time is not hh.mm.ss, and was read as {clock}.")
    return datetime.combine(day, clock)


def _three_numbers(text: str) -> tuple[int, int, int]:
    if not (match := _THREE_NUMBERS.fullmatch(text)):
        raise ValueError("not three numbers")
    return int(match[1]), int(match[2]), int(match[3])
