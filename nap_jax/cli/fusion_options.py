"""The options that say how to fuse, which `nap stage` and `nap fuse` share."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    nap = "nap"
    vote = "vote"


MethodOption = Annotated[Method, typer.Option(help="How to fuse the predictors.")]
ModelOption = Annotated[
    Path | None, typer.Option(help="Your own model: a NAP or, to stage, a SHAE.")
]


def check(method: Method, model: Path | None) -> None:
    if model is not None and method is Method.vote:
        raise typer.BadParameter("It goes with --method nap, not vote.", param_hint="--model")
