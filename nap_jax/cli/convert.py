"""`nap convert`: a hypnogram in another format."""

from pathlib import Path
from typing import Annotated

import typer

from nap_jax.cli import hypnogram_options as options
from nap_jax.cli.console import say, warn


def convert(
    hypnogram: Annotated[Path, typer.Argument(help="A hypnogram in any layout.")],
    output: Annotated[
        Path, typer.Argument(help="Ends in .csv, .edf (EDF+), .tsv (BIDS) or .eannot (Luna).")
    ],
    codes: options.Codes = None,
    column: options.Column = None,
    epoch_seconds: options.EpochSeconds = None,
    recording_start: Annotated[
        str | None,
        typer.Option(
            metavar="HH:MM:SS", help="When the recording began, if the file does not say."
        ),
    ] = None,
) -> None:
    """Write a hypnogram in another format.

    Example: nap convert out/night.hypnogram.csv night.scoring.edf
    """
    from nap_jax.io.hypnograms import losses, read_hypnogram, with_recording_start, write_hypnogram

    options.protect_inputs(output, hypnogram)
    night = read_hypnogram(hypnogram, codes=codes, column=column, epoch_seconds=epoch_seconds)
    if recording_start is not None:
        night = with_recording_start(night, options.clock_time(recording_start))
    write_hypnogram(night, output)
    for warning in (*night.warnings, *losses(night, output)):
        warn(warning)
    say(f"Wrote {len(night)} epochs to {output}")
