"""`nap predictor train`: a single-channel predictor from your own scored nights."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from nap_jax.cli import channel_options as channels
from nap_jax.cli.console import JsonFlag, complain, print_json, refusing, say, stdout, table, warn
from nap_jax.cli.hypnogram_options import Codes
from nap_jax.core.errors import InputError
from nap_jax.core.stages import STAGES


class Architecture(StrEnum):
    usleep = "usleep"
    deepresnet = "deepresnet"
    sleeptransformer = "sleeptransformer"
    bandnet = "bandnet"


class Preset(StrEnum):
    paper = "paper"
    small = "small"


class Modality(StrEnum):
    eeg = "eeg"
    eog = "eog"
    emg = "emg"


def train(
    architecture: Annotated[Architecture, typer.Argument(help="The network.")],
    cohort: Annotated[Path, typer.Argument(help="A manifest CSV, or a folder in a known layout.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the run.")],
    modality: Annotated[
        list[Modality] | None,
        typer.Option(help="The kind of channel to learn, if not eeg. Repeatable."),
    ] = None,
    preset: Annotated[
        Preset, typer.Option(help="The published size, for a GPU, or one for a CPU.")
    ] = Preset.paper,
    eeg: channels.Eeg = None,
    eog: channels.Eog = None,
    emg: channels.Emg = None,
    codes: Codes = None,
    steps: Annotated[int | None, typer.Option(min=1, help="Optimiser steps at most.")] = None,
    check_every: Annotated[
        int | None, typer.Option(min=1, help="Steps between validations and checkpoints.")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(min=0, help="At its peak.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, help="Windows in memory at once.")] = None,
    accumulate: Annotated[int, typer.Option(min=1, help="Batches a step.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Of the weights and the batches.")] = 0,
    cohort_name: Annotated[
        str | None, typer.Option(help="What the model file calls the cohort.")
    ] = None,
    cache: Annotated[
        Path | None, typer.Option(help="For the preprocessed nights, if not the run's folder.")
    ] = None,
    jobs: Annotated[int, typer.Option(min=1, help="Processes that preprocess nights.")] = 1,
    as_json: JsonFlag = False,
) -> None:
    """Train a predictor on scored nights, and test it on unseen subjects.

    Writes ARCHITECTURE-MODALITY.safetensors, for --predictors, with its scores, log and learning
    curves. Run the same command again to resume after a kill.

    Example: nap predictor train usleep cohort.csv -o run --preset small
    """
    import jax

    from nap_jax.predictors.learners import learner_for
    from nap_jax.workflows.predictor_training import train_predictor

    modalities = [kind.value for kind in modality or [Modality.eeg]]
    given = {"steps": steps, "check_every": check_every, "learning_rate": learning_rate}
    settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    settings |= {"batch": batch, "accumulate": accumulate, "seed": seed}
    try:
        learner_for(architecture, preset, modalities, batch)
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--batch") from error
    if (preset, jax.default_backend()) == ("paper", "cpu") and architecture != "bandnet":
        warn("There is no GPU, so the published size will train for days; try --preset small.")

    result = train_predictor(
        architecture.value,
        cohort,
        output,
        modalities=modalities,
        preset=preset.value,
        eeg=channels.names_in(eeg, "--eeg"),
        eog=channels.names_in(eog, "--eog"),
        emg=channels.names_in(emg, "--emg"),
        codes=codes and codes.value,
        cohort_name=cohort_name,
        cache=cache,
        jobs=jobs,
        **settings,
    )
    say("Subjects: " + ", ".join(f"{len(own)} {side}" for side, own in result.subjects.items()))
    if as_json:
        print_json(result.summary())
    else:
        titles = {"macro_f1": "Macro-F1", "accuracy": "Accuracy", "kappa": "Kappa"}
        titles |= {f"f1_{stage}": f"F1 of {stage}" for stage in STAGES}
        rows = [
            [title, *(f"{scores.mean(figure):.3f}" for scores in result.scores.values())]
            for figure, title in titles.items()
        ]
        stdout.print(table(["Mean on the test subjects", "One channel", "Voted"], rows))
    for warning in result.warnings:
        warn(warning)
    for reason in result.skipped:
        complain(f"Left out: {reason}")
    say(f"Wrote {result.path}")
    if result.skipped:
        raise typer.Exit(1)


app = typer.Typer(
    no_args_is_help=True,
    help="""Train U-Sleep, DeepResNet, SleepTransformer or bandnet.

    Example: nap predictor train usleep cohort.csv -o run --preset small
    """,
)
app.command()(refusing(train))
