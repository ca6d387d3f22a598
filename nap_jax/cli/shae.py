"""`nap shae fit` and `nap shae explain`: an interpretable stager from your own scored nights."""

from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer

from nap_jax.cli import channel_options as channels
from nap_jax.cli.console import JsonFlag, print_json, refusing, say, stderr, stdout, table, warn
from nap_jax.cli.hypnogram_options import Codes


class Preset(StrEnum):
    default = "default"
    paper = "paper"


class Library(StrEnum):
    xgboost = "xgboost"
    catboost = "catboost"


def fit(
    nights: Annotated[
        Path, typer.Argument(help="A cohort's manifest CSV or folder, or a feature CSV.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")],
    eeg: channels.Eeg = None,
    eog: channels.Eog = None,
    emg: channels.Emg = None,
    codes: Codes = None,
    preset: Annotated[
        Preset, typer.Option(help="paper has no scaling by night and no context.")
    ] = Preset.default,
    classifier: Annotated[Library, typer.Option(help="The boosted trees.")] = Library.xgboost,
    sizes: Annotated[int, typer.Option(min=0, help="Subset sizes to try; 0 for every one.")] = 12,
    seed: Annotated[int, typer.Option(min=0, help="Of the samples, trees and search.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit SHAE on scored nights, and write one model file.

    A manifest has the columns recording, hypnogram and subject; a folder holds a public cohort as
    it is published. A feature table has a row an epoch, with subject, stage and the features.

    Example: nap shae fit cohort.csv -o lab.safetensors
    """
    from nap_jax.shae.recipe import ShaeRecipe
    from nap_jax.workflows.shae import Explanation, fit_shae
    from nap_jax.workflows.shae_nights import read_nights

    eeg_names, eog_names = channels.names(eeg, eog)
    if output.suffix != ".safetensors":
        raise typer.BadParameter("A model file's name ends in .safetensors.", param_hint="--output")
    recipe = ShaeRecipe(preset is Preset.default, classifier.value, sizes or None, seed=seed)
    tables = read_nights(
        nights,
        eeg=eeg_names,
        eog=eog_names,
        emg=channels.names_in(emg, "--emg"),
        codes=codes and codes.value,
        track=_track,
        warn=warn,
    )
    for night in tables:
        for warning in night.warnings:
            warn(f"{night.name}: {warning}")
    model = fit_shae(tables, recipe, _track)
    model.save(output)
    _tell(Explanation(model).summary(), {"model": str(output)}, as_json)
    say(f"Wrote {output}")


def explain(
    model: Annotated[Path, typer.Argument(help="A file from nap shae fit.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="A folder for the figures.")
    ] = None,
    night: Annotated[Path | None, typer.Option(help="A recording, or one night's table.")] = None,
    epoch: Annotated[int | None, typer.Option(min=0, help="Its epoch to explain, from 0.")] = None,
    eeg: channels.Eeg = None,
    eog: channels.Eog = None,
    as_json: JsonFlag = False,
) -> None:
    """Show what a SHAE leans on, and why it gave an epoch its stage.

    Writes shap.png (the heat map), search.png (sizes, weights and convergence) and epoch.png.

    Example: nap shae explain lab.safetensors --night night.edf --epoch 412 -o why
    """
    from nap_jax.workflows.shae import explain_shae

    if (night is None) != (epoch is None):
        raise typer.BadParameter("--night and --epoch go together.")
    eeg_names, eog_names = channels.names(eeg, eog)
    explanation = explain_shae(model, night, epoch, eeg=eeg_names, eog=eog_names)
    figures = explanation.save(output) if output else []
    _tell(explanation.summary(), {"figures": list(map(str, figures))}, as_json)
    for path in figures:
        say(f"Wrote {path}")


def _track(items: Sequence[Any], description: str) -> Iterable[Any]:
    """A progress bar on a terminal, and one line in a log."""
    from rich.progress import track

    if stderr.is_terminal:
        return track(items, description, console=stderr)
    say(f"{description}...")
    return items


def _tell(summary: Mapping[str, Any], files: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print_json({**files, **summary})
        return
    say(f"Fitted on {summary['training_data']}: {', '.join(summary['channels']) or 'a table'}.")
    rows = (
        (role, own["size"], f"{own['weight']:.2f}", "; ".join(islice(own["leading_features"], 2)))
        for role, own in summary["classifiers"].items()
    )
    stdout.print(table(["Classifier", "Features", "Weight", "Leans most on"], rows))
    say(f"Validation macro-F1 {summary['validation_macro_f1']:.3f}, which the search has fitted.")
    if reasons := summary["reasons"]:
        stage = reasons["stage"]
        sureness = reasons["probabilities"][stage]
        stdout.print(f"\nEpoch {reasons['epoch']} is {stage}, with probability {sureness:.2f}.")
        for name, account in reasons["accounts"].items():
            pushes = (
                (feature, f"{account['values'][feature]:.3g}", f"{shap:+.2f}")
                for feature, shap in islice(account["shap"].items(), 5)
            )
            header = [f"{name}: {account['probability']:.2f}", "Value", "SHAP"]
            stdout.print("", table(header, pushes))


app = typer.Typer(
    no_args_is_help=True,
    help="""Fit and explain SHAE, an interpretable stager.

    Example: nap shae fit cohort.csv -o lab.safetensors
    """,
)
for command in (fit, explain):
    app.command()(refusing(command))
