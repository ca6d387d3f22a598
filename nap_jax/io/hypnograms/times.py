"""Seconds, clock times and dates as tables spell them."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import SECONDS_PER_DAY, UNKNOWN_DATE, seconds_between, undated

_NUMBER = re.compile(r"[-+]?[0-9]*[.,]?[0-9]+([eE][-+]?[0-9]+)?")
_DATE = re.compile(r"([0-9]{1,4})[-./]([0-9]{1,2})[-./]([0-9]{1,4})")
_CLOCK = re.compile(
    r"(?:(?P<date>[^:]{6,24}?)[ T]+)?"
    r"(?P<hour>[0-9]{1,2})[:.](?P<minute>[0-5][0-9])[:.](?P<second>[0-5][0-9](?:[.,][0-9]{1,9})?)"
    r"\s*(?P<half>[AP]M)?(?:Z|[-+][0-9]{2}:?[0-9]{2})?",
    re.IGNORECASE,
)
_HOUR = 3600

Clock = tuple[str, float]
"""The date as written, which may be empty, and seconds since midnight."""


def number(text: str) -> float | None:
    """A finite number, with a decimal point or a decimal comma."""
    value = float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else math.nan
    return value if math.isfinite(value) else None


def clock(text: str) -> Clock | None:
    match = _CLOCK.fullmatch(text)
    if match is None:
        return None
    hour = int(match["hour"])
    if match["half"]:
        hour = hour % 12 + 12 * (match["half"].upper() == "PM")
    seconds = float(match["second"].replace(",", "."))
    return match["date"] or "", hour * _HOUR + int(match["minute"]) * 60 + seconds


def moments(clocks: Sequence[Clock], durations: Sequence[float]) -> list[datetime]:
    """The clock times of successive rows, across midnight.

    Whether 01/02 is in January or February is settled by which reading keeps the rows closer
    together. Where nothing settles it, only the time of day is kept.
    """
    readings = []
    for day_first in (True, False):
        days = {text: _date(text, day_first) for text in {text for text, _ in clocks}}
        if all(days.values()):
            readings.append([_at(days[text] or UNKNOWN_DATE, seconds) for text, seconds in clocks])
    if not readings:
        return _across_midnight(clocks, durations)
    best, *others = sorted(readings, key=_extent)
    if any(other != best and _extent(other) == _extent(best) for other in others):
        return [moment - (best[0].date() - UNKNOWN_DATE) for moment in best]
    return best


def _extent(reading: Sequence[datetime]) -> timedelta:
    return max(reading) - min(reading)


def _at(day: date, seconds: float) -> datetime:
    return datetime.combine(day, time()) + timedelta(seconds=seconds)


def _date(text: str, day_first: bool) -> date | None:
    match = _DATE.fullmatch(text)
    if match is None:
        return None
    first, second, last = map(int, match.groups())
    if len(match[1]) == 4:
        year, month, day = first, second, last
    else:
        year, (day, month) = last, (first, second) if day_first else (second, first)
    try:
        # A two-digit year could be in any position and any century.
        return date(year, month, day) if 1900 <= year <= 2200 else None
    except ValueError:
        return None


def _across_midnight(clocks: Sequence[Clock], durations: Sequence[float]) -> list[datetime]:
    """Put each time of day as near as possible to the end of the row before it."""
    expected = _at(UNKNOWN_DATE, clocks[0][1])
    found = []
    for (_, seconds), duration in zip(clocks, durations, strict=True):
        jump = seconds_between(undated(expected.time()), _at(UNKNOWN_DATE, seconds))
        if abs(jump) > SECONDS_PER_DAY / 2 - _HOUR / 2:
            raise InputError("its clock jumps by 12 hours; use 24-hour times, or add AM and PM.")
        found.append(expected + timedelta(seconds=jump))
        expected = found[-1] + timedelta(seconds=min(max(duration, 0), SECONDS_PER_DAY))
    return found
