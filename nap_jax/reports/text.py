"""Numbers and times as people read them."""

import math
from datetime import datetime


def figure(value: float | None, decimals: int = 1) -> str:
    """A number for a table; a dash if it is not defined."""
    if value is None or math.isnan(value):
        return "-"
    return str(value) if isinstance(value, int) else f"{value:z.{decimals}f}"


def percent(share: float) -> str:
    return "-" if math.isnan(share) else f"{share:.0%}"


def duration(minutes: float) -> str:
    """To the nearest minute, from an hour on.

    >>> duration(19.5), duration(425.5)
    ('19.5 min', '7 h 06 min')
    """
    hours, rest = divmod(round(minutes), 60)
    return f"{hours} h {rest:02} min" if hours else f"{minutes:g} min"


def elapsed(seconds: float) -> str:
    minutes, second = divmod(round(seconds), 60)
    return f"{minutes // 60}:{minutes % 60:02}:{second:02}"


def since_midnight(start: datetime) -> int:
    return 3600 * start.hour + 60 * start.minute + start.second
