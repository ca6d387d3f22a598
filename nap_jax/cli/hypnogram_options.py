"""The options of every command that reads a hypnogram."""

from contextlib import suppress
from datetime import datetime, time
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nap_jax.core.codes import CODES
from nap_jax.core.errors import InputError

CodesName = StrEnum("CodesName", {name: name for name in CODES})  # type: ignore[misc]
_WHEN = "HH:MM[:SS] on the clock, or seconds from the recording's start."

Codes = Annotated[CodesName | None, typer.Option(help="What integer stages mean.")]
Column = Annotated[str | None, typer.Option(help="The stage column, if a table has several.")]
EpochSeconds = Annotated[
    float | None, typer.Option(help="How long an entry lasts in a list without times, if not 30.")
]
LightsOff = Annotated[str | None, typer.Option(metavar="TIME", help=_WHEN)]
LightsOn = Annotated[str | None, typer.Option(metavar="TIME", help=_WHEN)]


def clock_time(text: str) -> time:
    for layout in ("%H:%M:%S", "%H:%M"):
        with suppress(ValueError):
            return datetime.strptime(text, layout).time()
    raise typer.BadParameter(f"{text!r} is not a time such as 23:15 or 23:15:30.")


def moment(text: str | None) -> time | float | None:
    """A value of --lights-off or --lights-on. Only whole seconds, since 23.15 could be either."""
    if text is None:
        return None
    return float(text) if text.isdecimal() else clock_time(text)


def protect_inputs(output: Path, *inputs: Path) -> None:
    if output.exists() and any(path.exists() and path.samefile(output) for path in inputs):
        raise InputError(f"{output}: it is an input too, so choose another name for the output.")
