"""`nap fuse`: other models' predictions in, hypnograms out."""

from pathlib import Path
from typing import Annotated

import typer

from nap_jax.cli import fusion_options as fusion
from nap_jax.cli.console import JsonFlag, complain, print_json, say


def fuse(
    streams: Annotated[
        list[Path], typer.Argument(help=".npz streams, folders of them, or SLEEPYLAND's output.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    method: fusion.MethodOption = fusion.Method.nap,
    model: fusion.ModelOption = None,
    as_json: JsonFlag = False,
) -> None:
    """Fuse your own predictions: write a hypnogram for each night.

    An .npz file has an array for each modality, such as eeg and eog, of shape (epoch, channel,
    predictor, 5). NaN marks a missing stream, and hard labels are one-hot.

    Example: nap fuse streams/ -o out
    """
    from nap_jax.workflows.fuse import Method, fuse_files

    fusion.check(method, model)
    nights = []
    for night in fuse_files(streams, output, Method.load(method.value, model)):
        if night.error:
            complain(night.error)
        else:
            say(f"{night.source} -> {night.csv}")
        nights.append({name: str(value) for name, value in vars(night).items() if value})
    failed = sum("error" in night for night in nights)
    if as_json:
        print_json({"fused": len(nights) - failed, "failed": failed, "nights": nights})
    raise typer.Exit(1 if failed else 0)
