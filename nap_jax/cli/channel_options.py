"""The options that decide which channels are staged, which `nap stage` and `nap inspect` share."""

from typing import Annotated

import typer

from nap_jax.core.errors import InputError

Eeg = Annotated[list[str] | None, typer.Option(help="An EEG channel to use, or none. Repeatable.")]
Eog = Annotated[list[str] | None, typer.Option(help="An EOG channel to use, or none. Repeatable.")]
Emg = Annotated[list[str] | None, typer.Option(help="The chin EMG channel to use, or none.")]
Predictors = Annotated[
    str, typer.Option(help="default, best, or names (see nap models) and model files, with commas.")
]


def names(
    eeg: list[str] | None, eog: list[str] | None
) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
    """The values of --eeg and --eog as Python takes them: None to search, empty for none."""
    chosen = names_in(eeg, "--eeg"), names_in(eog, "--eog")
    if chosen == ((), ()):
        raise typer.BadParameter("Staging needs EEG or EOG, so only one of them can be none.")
    return chosen


def named(
    eeg: list[str] | None, eog: list[str] | None, emg: list[str] | None
) -> dict[str, tuple[str, ...] | None]:
    """The same by modality, with --emg, which some predictors stage on its own."""
    muscle = names_in(emg, "--emg")
    brain, eyes = (names_in(eeg, "--eeg"), names_in(eog, "--eog")) if muscle else names(eeg, eog)
    return {"eeg": brain, "eog": eyes, "emg": muscle}


def check_predictors(predictors: str) -> None:
    from nap_jax.predictors.registry import expand
    from nap_jax.workflows.predictor_files import with_model_files

    try:
        expand(with_model_files(predictors))
    except InputError as error:
        raise typer.BadParameter(str(error), param_hint="--predictors") from error


def names_in(given: list[str] | None, option: str) -> tuple[str, ...] | None:
    if given is None:
        return None
    channels = tuple(name for name in given if name.casefold() != "none")
    if 0 < len(channels) < len(given):
        raise typer.BadParameter("Give channels or none, not both.", param_hint=option)
    return channels
