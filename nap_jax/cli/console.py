"""What all commands share: messages on standard error, results on standard output.

Everything shown passes through `plain`, so a channel label or a file name is never taken for
markup or a terminal control code.
"""

import functools
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from nap_jax.core.errors import InputError

if TYPE_CHECKING:
    from nap_jax.reports import tables

JsonFlag = Annotated[bool, typer.Option("--json", help="Print one JSON object on standard output.")]

stdout = Console(highlight=False)
stderr = Console(highlight=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    """The text as it reads, with anything unprintable spelled out as an escape."""
    characters = (c if c.isprintable() else ascii(c)[1:-1] for c in str(text))
    return Text("".join(characters), style=style)


def say(message: object, style: str = "") -> None:
    """Tell the user one line, on standard error."""
    stderr.print(plain(message, style), soft_wrap=True)


def warn(message: object) -> None:
    say(f"Warning: {message}", "yellow")


def complain(message: object) -> None:
    say(f"Error: {message}", "red")


def print_json(result: Mapping[str, Any]) -> None:
    """Print strict JSON: a value that is not known must be None, never NaN."""
    print(json.dumps(result, indent=2, allow_nan=False))


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> Table:
    """A table for `stdout.print` or `stderr.print`. Long cells fold: nothing is cut off."""
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        grid.add_column(plain(title), overflow="fold")
    for row in rows:
        grid.add_row(*map(plain, row))
    return grid


def show(*contents: "tables.Table") -> None:
    """Print tables on standard output, each with its note."""
    for content in contents:
        stdout.print(table(content.header, content.rows))
        if content.note:
            stdout.print(plain(content.note, "dim"))
        stdout.print()


def refusing(command: Callable[..., None]) -> Callable[..., None]:
    """Make a command end bad input with one sentence and exit status 1, not a traceback."""

    @functools.wraps(command)
    def guarded(**options: Any) -> None:
        try:
            command(**options)
        except InputError as error:
            complain(error)
            if options.get("as_json"):
                print_json({"error": str(error)})
            raise typer.Exit(1) from error

    return guarded
