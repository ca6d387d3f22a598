"""`nap stage`: recordings in, hypnograms out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from nap_jax.cli import channel_options as channels
from nap_jax.cli import fusion_options as fusion
from nap_jax.cli import hypnogram_options as scoring
from nap_jax.cli.console import JsonFlag, complain, print_json, say, stderr, table, warn

if TYPE_CHECKING:
    from nap_jax.workflows.batch import Outcome


class Export(StrEnum):
    edf = "edf"
    bids = "bids"
    eannot = "eannot"


def stage(
    recordings: Annotated[
        list[Path], typer.Argument(help="Recordings, folders of them, or a cohort's manifest.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the results.")],
    eeg: channels.Eeg = None,
    eog: channels.Eog = None,
    emg: channels.Emg = None,
    predictors: channels.Predictors = "default",
    method: fusion.MethodOption = fusion.Method.nap,
    model: fusion.ModelOption = None,
    export: Annotated[
        list[Export] | None,
        typer.Option(help="Also write EDF+ annotations, BIDS events or Luna's list. Repeatable."),
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="How many files to stage at once.")] = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Stage on the Dask cluster of this scheduler."),
    ] = None,
    no_report: Annotated[
        bool, typer.Option("--no-report", help="Write no report, review list or index.")
    ] = False,
    streams: Annotated[
        bool,
        typer.Option("--streams", help="Also write streams/NAME.npz, for nap fuse and nap train."),
    ] = False,
    expert: Annotated[
        Path | None,
        typer.Option(help="An expert's hypnogram, or a folder of them, for report and streams."),
    ] = None,
    codes: scoring.Codes = None,
    column: scoring.Column = None,
    epoch_seconds: scoring.EpochSeconds = None,
    as_json: JsonFlag = False,
) -> None:
    """Stage recordings: write a hypnogram for each.

    Writes NAME.hypnogram.csv, NAME.json, the report NAME.html and the review list NAME.review.edf;
    for several nights, index.html too. A bad file stops no other, and a rerun skips the files that
    are finished. --codes, --column and --epoch-seconds describe the expert's hypnogram. The nights
    of a cohort (a manifest, or a folder laid out as a public one) bring their experts and subjects.

    Example: nap stage night.edf -o out
    """
    from nap_jax.workflows import batch
    from nap_jax.workflows.index import write_index
    from nap_jax.workflows.scorings import Reading

    channels.check_predictors(predictors)
    fusion.check(method, model)
    if expert and no_report and not streams:
        raise typer.BadParameter("It adds to the report; omit --no-report.", param_hint="--expert")
    if scheduler is not None and jobs > 1:
        raise typer.BadParameter("A cluster has its own workers; omit it.", param_hint="--jobs")

    options = batch.Options(
        predictors,
        method.value,
        model,
        **channels.named(eeg, eog, emg),
        exports=[choice.value for choice in export or ()],
        report=not no_report,
        streams=streams,
    )
    tasks = batch.plan(recordings, output, expert, Reading(codes, column, epoch_seconds))
    done = _follow(batch.run(tasks, options, jobs, scheduler), len(tasks))
    outcomes = batch.in_order(done, tasks)

    counts = Counter(outcome.status for outcome in outcomes)
    totals: dict[str, int] = {status: counts[status] for status in batch.STATUSES}
    if len(outcomes) > 1:
        _show_summary(outcomes)
        say(", ".join(f"{count} {status}" for status, count in totals.items()) + ".")
    if index := write_index(output, batch.failures(outcomes), create=options.report):
        say(f"All nights, the most doubtful first: {index}")
    if as_json:
        print_json({**totals, "recordings": [_as_json(outcome) for outcome in outcomes]})
    raise typer.Exit(1 if counts["failed"] else 0)


def _follow(outcomes: Iterable["Outcome"], total: int) -> list["Outcome"]:
    """Tell each outcome as it comes, above a progress bar if there is a terminal."""
    from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn

    columns = (SpinnerColumn(), *Progress.get_default_columns(), MofNCompleteColumn())
    done = []
    with Progress(*columns, console=stderr, transient=True, disable=not stderr.is_terminal) as bar:
        for outcome in bar.track(outcomes, total, description="Staging"):
            _tell(outcome)
            done.append(outcome)
    return done


def _tell(outcome: "Outcome") -> None:
    path, summary = outcome.task.path, outcome.summary
    csv = outcome.task.files.hypnograms()[0]
    if outcome.status == "failed":
        complain(outcome.error)
    elif outcome.status == "skipped":
        say(f"{path}: skipped, since {csv} is up to date.")
    else:
        say(f"{path} -> {csv}", "bold")
        for modality, names in summary["modalities"].items():
            say(f"  {modality.upper()}: {', '.join(names)}")
        say("  Epochs: " + ", ".join(f"{label} {n}" for label, n in summary["epochs"].items() if n))
        for name, reason in summary["dropped"].items():
            say(f"  Dropped {name}: {reason}", "yellow")
        for warning in summary["warnings"]:
            warn(warning)
        if summary["report"]:
            say(f"  Report: {outcome.task.files.html}")
    if outcome.no_expert:
        warn(f"{outcome.no_expert} That night goes without an expert.")


def _show_summary(outcomes: Sequence["Outcome"]) -> None:
    def row(outcome: "Outcome") -> list[object]:
        summary = outcome.summary
        sizes = [len(summary[key]) for key in ("channels", "dropped", "warnings") if summary]
        epochs = [sum(summary["epochs"].values())] if summary else []
        return [outcome.task.path, outcome.status, *epochs, *sizes]

    header = ["Recording", "Status", "Epochs", "Channels", "Dropped", "Warnings"]
    stderr.print()
    stderr.print(table(header, map(row, outcomes)))


def _as_json(outcome: "Outcome") -> dict[str, Any]:
    head = {"recording": str(outcome.task.path), "status": outcome.status}
    if outcome.status == "failed":
        return {**head, "error": outcome.error}
    files = outcome.task.files
    paths = {"csv": str(files.hypnograms()[0]), "json": str(files.json)}
    html = str(files.html) if outcome.summary.get("report") else None
    return {**head, **paths, "html": html, "no_expert": outcome.no_expert, **outcome.summary}
