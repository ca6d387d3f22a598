"""`nap stats`: sleep statistics."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nap_jax.cli import hypnogram_options as options
from nap_jax.cli.console import JsonFlag, complain, print_json, say, show, stdout, table, warn
from nap_jax.reports.text import figure

if TYPE_CHECKING:
    from nap_jax.evaluation.statistics import SleepStatistics

OVERVIEW = {
    "In bed": "time_in_bed",
    "Sleep": "total_sleep_time",
    "Eff. %": "sleep_efficiency",
    "Onset": "sleep_onset_latency",
    "To REM": "rem_latency",
    "WASO": "wake_after_sleep_onset",
}


def stats(
    hypnograms: Annotated[list[Path], typer.Argument(help="Hypnogram files, or folders of them.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write a CSV with a row a night.")
    ] = None,
    codes: options.Codes = None,
    column: options.Column = None,
    epoch_seconds: options.EpochSeconds = None,
    lights_off: options.LightsOff = None,
    lights_on: options.LightsOn = None,
    as_json: JsonFlag = False,
) -> None:
    """Compute sleep statistics from hypnograms.

    Example: nap stats out/night.hypnogram.csv --lights-off 23:10
    """
    from nap_jax.evaluation.statistics import sleep_statistics
    from nap_jax.io.spreadsheet import write_table
    from nap_jax.reports import tables
    from nap_jax.workflows.scorings import Reading, Scorings, read_scorings

    lights = options.moment(lights_off), options.moment(lights_on)
    reading = Reading(codes, column, epoch_seconds, *lights)
    single = len(hypnograms) == 1 and not hypnograms[0].is_dir()
    if single:
        found = Scorings({hypnograms[0]: reading(hypnograms[0])})
    else:
        found = read_scorings(hypnograms, reading)
    nights = {path: sleep_statistics(hypnogram) for path, hypnogram in found.hypnograms.items()}

    if found.passed_over:
        say(f"Passed over, for holding no stages: {', '.join(map(str, found.passed_over))}")
    for path, night in nights.items():
        for warning in night.warnings:
            warn(f"{path}: {warning}")
    for error in found.failed.values():
        complain(error)
    if output and nights:
        options.protect_inputs(output, *nights, *found.failed)
        write_table(output, [{"file": str(path), **n.as_row()} for path, n in nights.items()])

    if as_json:
        each = [{"file": str(path), **night.as_json()} for path, night in nights.items()]
        failed = {str(path): error for path, error in found.failed.items()}
        print_json(each[0] if single else {"nights": each, "failed": failed})
    elif single:
        show(tables.statistics(nights[hypnograms[0]]), tables.stages(nights[hypnograms[0]]))
    elif nights:
        _show_nights(nights)
    raise typer.Exit(1 if found.failed else 0)


def _show_nights(nights: "dict[Path, SleepStatistics]") -> None:
    rows = [
        (path, *(figure(getattr(night, name)) for name in OVERVIEW.values()))
        for path, night in nights.items()
    ]
    stdout.print(table(["Times in minutes", *OVERVIEW], rows))
