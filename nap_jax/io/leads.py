"""What every recording reader returns: signals that are described but not yet decoded."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from jaxtyping import Float32

from nap_jax.core.errors import InputError

MAX_DAYS = 7
MAX_SIGNALS = 512
MAX_RATE = 20_000

_MICROVOLTS_PER_PREFIX = {
    **dict.fromkeys(("n", "nano"), 1e-3),
    # The micro sign folds to Greek mu, and a byte that is not UTF-8 decodes to U+FFFD.
    **dict.fromkeys(("u", "micro", "\N{GREEK SMALL LETTER MU}", "\N{REPLACEMENT CHARACTER}"), 1.0),
    **dict.fromkeys(("m", "milli"), 1e3),
    "": 1e6,
}
_MICROVOLTS = {"": 1.0} | {
    prefix + volt: size
    for prefix, size in _MICROVOLTS_PER_PREFIX.items()
    for volt in ("v", "volt", "volts")
}


@dataclass(frozen=True, eq=False)
class Lead:
    """One stored signal."""

    label: str
    unit: str
    rate: float
    read: Callable[[], Float32[np.ndarray, " sample"]]
    """Decodes it into a new array, in `unit` and on the recording's clock, with NaN in gaps. Any
    thread may call it."""
    declared: str | None = None
    """The kind of signal, where the format states one that can be trusted."""
    defect: str | None = None
    """Why it cannot be used."""
    repairs: tuple[str, ...] = ()
    """What was wrong with its header, and is worth telling only if it is used."""

    @property
    def microvolts_per_unit(self) -> float | None:
        """None if the unit is not a voltage. A blank unit is read as microvolts."""
        return _MICROVOLTS.get(unicodedata.normalize("NFKC", self.unit).strip().casefold())


@dataclass(frozen=True, eq=False)
class Source:
    """The signals of one recording, which is within the limits."""

    name: str
    leads: tuple[Lead, ...]
    seconds: float
    """Elapsed time, gaps included."""
    start: datetime | None = None
    repairs: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_limits(self.name, len(self.leads), self.seconds, (lead.rate for lead in self.leads))


def check_limits(
    name: str, n_signals: int, seconds: float = 0, rates: Iterable[float] = ()
) -> None:
    """Refuse a size beyond any real sleep recording, before anything is allocated for it."""
    if n_signals > MAX_SIGNALS:
        raise InputError(f"{name}: it claims {n_signals} signals, and the limit is {MAX_SIGNALS}.")
    if not seconds <= MAX_DAYS * 86_400:
        days = seconds / 86_400
        raise InputError(f"{name}: it claims to last {days:.4g} days, and the limit is {MAX_DAYS}.")
    for rate in rates:
        if not 0 <= rate <= MAX_RATE:
            raise InputError(
                f"{name}: it claims a sampling rate of {rate:g} Hz, and the limit is {MAX_RATE}."
            )


def printable(text: str) -> str:
    """Text from a file without its control characters, so that it cannot steer a terminal."""
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()
