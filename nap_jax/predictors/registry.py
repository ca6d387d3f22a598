"""From a choice of predictors, by name or as objects, to the predictors."""

from collections.abc import Sequence

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predict, Predictor, Suitability
from nap_jax.predictors.catalogue import CATALOGUE
from nap_jax.predictors.own import as_predictor

Choice = str | Sequence[str | Predictor | Predict]
"""A preset, names with commas between them, or a list of names, predictors and functions."""

PRESETS = {"default": ("bandnet", "yasa"), "best": ("bandnet", "yasa", "robustsleepnet", "gssc")}


def expand(choice: Choice) -> list[str | Predictor]:
    """Each chosen predictor once, with presets spelled out. Loads nothing."""
    chosen: list[str | Predictor] = []
    for item in choice.split(",") if isinstance(choice, str) else choice:
        if not isinstance(item, str):
            chosen.append(as_predictor(item))
        elif (name := item.strip().lower()) in CATALOGUE | PRESETS:
            chosen += [member for member in PRESETS.get(name, (name,)) if member not in chosen]
        else:
            choices = f"default, {', '.join(CATALOGUE)} or best"
            raise InputError(f"There is no predictor called '{name}'; choose from {choices}.")
    return chosen


def needs_of(choice: Choice) -> list[Suitability]:
    """Which channels each chosen predictor suits. Loads nothing."""
    return [CATALOGUE[c].needs if isinstance(c, str) else c for c in expand(choice)]


def load_predictors(choice: Choice) -> tuple[Predictor, ...]:
    """All of the chosen predictors or none: one that is missing is named before any is loaded."""
    names = [needs.name for needs in needs_of(choice)]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"Staging needs one or more predictors, all named differently, not {names}."
        )
    chosen = expand(choice)
    for item in chosen:
        if isinstance(item, str):
            CATALOGUE[item].check_installed()
    return tuple(CATALOGUE[c].load() if isinstance(c, str) else c for c in chosen)
