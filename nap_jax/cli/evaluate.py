"""`nap evaluate`: a prediction against an expert's scoring."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from nap_jax.cli import hypnogram_options as options
from nap_jax.cli.console import JsonFlag, complain, figure, print_json, say, stdout, table, warn
from nap_jax.core.stages import STAGES

if TYPE_CHECKING:
    from nap_jax.evaluation.metrics import Agreement
    from nap_jax.workflows.evaluate import Comparison, Evaluation

FIGURES = {"Accuracy": "accuracy", "Kappa": "kappa", "Macro-F1": "macro_f1"}


def evaluate(
    predicted: Annotated[Path, typer.Argument(help="A hypnogram, or a folder of them.")],
    truth: Annotated[Path, typer.Argument(help="The expert's hypnogram, or a folder of them.")],
    codes: options.Codes = None,
    column: options.Column = None,
    epoch_seconds: options.EpochSeconds = None,
    lights_off: options.LightsOff = None,
    lights_on: options.LightsOn = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure how predictions agree with an expert.

    The two are aligned by time, and files in two folders are paired by name. --codes holds for
    both; the other options describe the truth.

    Example: nap evaluate out/night.hypnogram.csv night_stages.txt --codes aasm
    """
    from nap_jax.workflows.evaluate import evaluate_files, evaluate_folders
    from nap_jax.workflows.scorings import Reading

    lights = options.moment(lights_off), options.moment(lights_on)
    reading = Reading(codes, column, epoch_seconds, *lights)
    if predicted.is_dir() and truth.is_dir():
        _show_nights(evaluate_folders(predicted, truth, reading), as_json)
    else:
        _show_night(evaluate_files(predicted, truth, reading), as_json)


def _show_night(night: "Evaluation", as_json: bool) -> None:
    for warning in night.warnings:
        warn(warning)
    if as_json:
        print_json(night.as_json())
        return
    say(f"Aligned by {night.alignment.basis}.")
    stdout.print(table(["Epochs", *FIGURES], [_row(night.agreement)]))
    _show_confusion(night.agreement)


def _show_nights(comparison: "Comparison", as_json: bool) -> None:
    for (path, _), night in comparison.nights.items():
        for warning in night.warnings:
            warn(f"{path}: {warning}")
    for warning in comparison.warnings:
        warn(warning)
    for error in comparison.failed.values():
        complain(error)
    if as_json:
        print_json(comparison.as_json())
    else:
        scores = comparison.scores
        rows = [(path.name, *_row(n.agreement)) for (path, _), n in comparison.nights.items()]
        rows.append(("Mean of nights", "", *(figure(scores.mean(f), 3) for f in FIGURES.values())))
        rows.append(("Pooled", *_row(scores.pooled)))
        stdout.print(table(["Night", "Epochs", *FIGURES], rows))
        _show_confusion(scores.pooled)
    raise typer.Exit(1 if comparison.failed else 0)


def _row(result: "Agreement") -> list[str]:
    return [str(result.confusion.sum()), *(figure(getattr(result, f), 3) for f in FIGURES.values())]


def _show_confusion(result: "Agreement") -> None:
    rows = zip(STAGES, result.confusion, result.f1, strict=True)
    header = ["Truth", *(f"as {stage}" for stage in STAGES), "F1"]
    stdout.print()
    stdout.print(table(header, [(stage, *counts, figure(f1, 3)) for stage, counts, f1 in rows]))
