"""`nap train`: a NAP for your own predictors and scorers."""

import json
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from nap_jax.cli.console import JsonFlag, print_json, say, stdout, table, warn
from nap_jax.core.errors import InputError


class Preset(StrEnum):
    anchored = "anchored"
    paper = "paper"


def train(
    streams: Annotated[
        list[Path],
        typer.Argument(help="Labelled .npz streams, or folders of them or of SLEEPYLAND."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the run.")],
    preset: Annotated[Preset, typer.Option(help="Our variant, or the paper's.")] = Preset.anchored,
    start: Annotated[
        str | None,
        typer.Option("--from", metavar="shipped|FILE", help="Adapt this NAP; best for few nights."),
    ] = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Optimiser steps at most.")] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the weights and the batches.")] = 0,
    changes: Annotated[
        list[str] | None,
        typer.Option("--set", metavar="NAME=VALUE", help="Change a setting. Repeatable."),
    ] = None,
    coordinator: Annotated[
        str | None, typer.Option(metavar="ADDRESS:PORT", help="Host 0, to train on several hosts.")
    ] = None,
    hosts: Annotated[int, typer.Option(min=1, help="How many hosts run this command.")] = 1,
    host: Annotated[int, typer.Option(min=0, help="Which of them this is, from 0.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Train a NAP on your own predictions, and test it beside the vote.

    Writes nap.safetensors, for --model, with its scores, log and learning curves. Run the same
    command again to resume after a kill.

    Example: nap train streams/ -o run --from shipped
    """
    from nap_jax.nap.fuser import Fuser
    from nap_jax.nap.presets import recipe_for
    from nap_jax.training.devices import join_hosts, use_every_core
    from nap_jax.workflows.train import train_nap

    settings = {"seed": seed} | ({"steps": steps} if steps else {}) | _parsed(changes or [])
    try:
        recipe_for(preset.value, start is not None, settings)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--set") from error
    if (coordinator is None) != (hosts == 1) or host >= hosts:
        raise typer.BadParameter("Several hosts need --coordinator, --hosts and a lower --host.")
    use_every_core()
    if coordinator:
        join_hosts(coordinator, hosts, host)

    first = None if start is None else Fuser.load(None if start == "shipped" else start)
    result = train_nap(streams, output, preset=preset.value, start=first, **settings)
    say("Subjects: " + ", ".join(f"{len(own)} {side}" for side, own in result.subjects.items()))
    if as_json:
        print_json({"model": str(output / "nap.safetensors"), **result.summary()})
    else:
        # One column a method fits a terminal.
        header, *rows = zip(*result.comparison.table(), strict=True)
        stdout.print(table(["On the test subjects", *header[1:]], rows))
    for warning in result.warnings:
        warn(warning)
    say(f"Wrote {output / 'nap.safetensors'}")


def _parsed(changes: list[str]) -> dict[str, Any]:
    settings = {}
    for name, _, value in (change.partition("=") for change in changes):
        try:
            settings[name] = json.loads(value)
        except ValueError:
            settings[name] = value
    return settings
