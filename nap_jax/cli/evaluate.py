"""`nap evaluate`: a prediction against experts' scorings."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from nap_jax.cli import hypnogram_options as options
from nap_jax.cli.console import JsonFlag, complain, print_json, say, show, warn

if TYPE_CHECKING:
    from nap_jax.evaluation.cohort import Cohort, PairedTest
    from nap_jax.workflows.scorings import Reading


class Findings(NamedTuple):
    cohort: "Cohort"
    tests: "dict[str, PairedTest]"
    as_json: dict[str, Any]
    warnings: list[str]
    errors: list[str]


def evaluate(
    predicted: Annotated[Path, typer.Argument(help="A hypnogram, or a folder of them.")],
    truth: Annotated[
        list[Path],
        typer.Argument(help="A hypnogram, a folder of them or a cohort; one for each scorer."),
    ],
    versus: Annotated[
        Path | None, typer.Option(help="Another method's folder, for a paired test.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Also write an .html page with figures.")
    ] = None,
    codes: options.Codes = None,
    column: options.Column = None,
    epoch_seconds: options.EpochSeconds = None,
    lights_off: options.LightsOff = None,
    lights_on: options.LightsOn = None,
    as_json: JsonFlag = False,
) -> None:
    """Measure how predictions agree with experts.

    Hypnograms are aligned by time, and files in folders are paired by name. The truth for a folder
    may be a cohort's folder or manifest, where a result is paired by the recording that was staged.
    With several scorers, the truth is their consensus. --codes holds for every file whose cohort
    has none of its own; --column, --epoch-seconds and the lights describe the truth.

    Example: nap evaluate out/night.hypnogram.csv night_stages.txt --codes aasm
    """
    from nap_jax.io.atomic import write_text
    from nap_jax.reports import tables
    from nap_jax.workflows.scorings import Reading

    in_folders = predicted.is_dir()
    if versus and not (in_folders and versus.is_dir()):
        raise typer.BadParameter("A paired test needs folders of nights.", param_hint="--versus")
    if output and output.suffix.lower() != ".html":
        raise typer.BadParameter("The name must end in .html.", param_hint="--output")
    if len({path.resolve() for path in truth}) < len(truth):
        raise typer.BadParameter("Name each scorer once.", param_hint="TRUTH")

    lights = options.moment(lights_off), options.moment(lights_on)
    reading = Reading(codes, column, epoch_seconds, *lights)
    if in_folders:
        found = _of_folders(predicted, truth, versus, reading)
    else:
        found = _of_files(predicted, truth, reading)

    for warning in found.warnings:
        warn(warning)
    for error in found.errors:
        complain(error)
    if output:
        from nap_jax.reports.pages import evaluation_page

        remarks = found.errors + found.warnings
        write_text(output, evaluation_page(str(predicted), found.cohort, found.tests, remarks))
        say(f"Wrote {output}")
    if as_json:
        print_json(found.as_json)
    else:
        show(*tables.evaluation(found.cohort, found.tests).values())
    raise typer.Exit(1 if found.errors else 0)


def _of_files(predicted: Path, truths: list[Path], reading: "Reading") -> Findings:
    from nap_jax.evaluation.cohort import Cohort
    from nap_jax.workflows.evaluate import evaluate_files

    night = evaluate_files(predicted, truths, reading)
    say(f"Aligned by {night.alignment.basis}.")
    return Findings(Cohort({str(predicted): night}), {}, night.as_json(), list(night.warnings), [])


def _of_folders(
    predicted: Path, truths: list[Path], versus: Path | None, reading: "Reading"
) -> Findings:
    from nap_jax.workflows.evaluate import evaluate_folders

    ours = evaluate_folders(predicted, truths, reading, rival=versus)
    nights = ours.cohort.nights
    warnings = [f"{name}: {warning}" for name in nights for warning in nights[name].warnings]
    content, errors, tests = ours.as_json(), list(ours.failed.values()), {}
    if versus:
        theirs = evaluate_folders(versus, truths, reading, rival=predicted)
        tests = ours.versus(theirs)
        errors += theirs.failed.values()
        content["versus"] = theirs.as_json()
        content["paired_tests"] = {name: test.as_json() for name, test in tests.items()}
    return Findings(ours.cohort, tests, content, [*warnings, *ours.warnings], errors)
