"""The `nap` command: one thin module a command.

A command is a function whose docstring is its help and ends in an example. It names its `--json`
flag `as_json`, raises `InputError` to refuse, and imports the work that it does inside its body,
so that `nap --help` is instant.
"""

import atexit
import gc
from collections.abc import Callable
from typing import Annotated

import typer

import nap_jax
from nap_jax.cli import (
    convert,
    demo,
    evaluate,
    fetch,
    fuse,
    inspect,
    models,
    predictor,
    shae,
    stage,
    stats,
    tables,
    train,
)
from nap_jax.cli.console import refusing

COMMANDS: list[Callable[..., None]] = [
    # In the order of `nap --help`.
    stage.stage,
    inspect.inspect,
    stats.stats,
    evaluate.evaluate,
    convert.convert,
    fuse.fuse,
    train.train,
    models.models,
    fetch.fetch,
    tables.tables,
    demo.demo,
]

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in COMMANDS:
    app.command()(refusing(command))
app.add_typer(predictor.app, name="predictor")
app.add_typer(shae.app, name="shae")


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"nap-jax {nap_jax.__version__}")
        raise typer.Exit


@app.callback()
def main(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Automatic sleep staging. Research software, not a medical device.

    Example: nap stage night.edf -o out
    """
    # JAX's many objects never die. Searching them for garbage, as they load and again on leaving,
    # costs half a second. With still rarer searches, a batch's figures would pile up.
    gc.set_threshold(10_000, 1, 1)
    atexit.register(gc.freeze)
