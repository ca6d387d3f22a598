"""The predictors that can be chosen by name."""

from collections.abc import Callable, Sequence

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor, Suitability
from nap_jax.predictors.needs import BANDNET, YASA
from nap_jax.predictors.yasa import Yasa

Choice = str | Sequence[str | Predictor]
"""`default`, names with commas between them, or a list of names and predictors."""


def _bandnet() -> Predictor:
    from nap_jax.predictors.bandnet import Bandnet

    return Bandnet.load()


LOADERS: dict[str, Callable[[], Predictor]] = {"bandnet": _bandnet, "yasa": Yasa}
NEEDS = {needs.name: needs for needs in (BANDNET, YASA)}
PRESETS = {"default": ("bandnet", "yasa")}


def expand(choice: Choice) -> list[str | Predictor]:
    """Each chosen predictor once, with presets spelled out. Loads nothing."""
    chosen: list[str | Predictor] = []
    for item in choice.split(",") if isinstance(choice, str) else choice:
        if not isinstance(item, str):
            chosen.append(item)
        elif (name := item.strip().lower()) in LOADERS | PRESETS:
            chosen += [member for member in PRESETS.get(name, (name,)) if member not in chosen]
        else:
            choices = ", ".join([*PRESETS, *LOADERS])
            raise InputError(f"There is no predictor called '{name}'; choose from {choices}.")
    return chosen


def needs_of(choice: Choice) -> list[Suitability]:
    """Which channels each chosen predictor suits. Loads nothing."""
    return [NEEDS[c] if isinstance(c, str) else c for c in expand(choice)]


def load_predictors(choice: Choice) -> tuple[Predictor, ...]:
    predictors = tuple(LOADERS[c]() if isinstance(c, str) else c for c in expand(choice))
    names = [predictor.name for predictor in predictors]
    if not names or len(set(names)) < len(names):
        raise InputError(
            f"Staging needs one or more predictors, all named differently, not {names}."
        )
    return predictors
