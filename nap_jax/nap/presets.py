"""Everything that decides a training run but the data: a `Recipe`, and the ready-made ones."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from nap_jax.core.errors import InputError
from nap_jax.nap.model import NapConfig
from nap_jax.nap.sampling import Augmentation, Sampling
from nap_jax.training.loop import Schedule

_PARTS = ("model", "schedule", "sampling", "augmentation")


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's."""

    model: NapConfig = NapConfig()
    schedule: Schedule = Schedule(steps=5000, anneal=False, accumulate=4)
    sampling: Sampling = Sampling()
    augmentation: Augmentation = Augmentation()
    balance: float = 0.0
    """How much more the rare stages count in the loss: see `stage_weights`."""
    trust: float | None = 1.0
    """The share of its correction to the vote that an anchored model keeps after training. None
    leaves it to the validation nights."""
    calibrate: bool = False
    """Finish by fitting a `Calibration`."""

    def settings(self) -> dict[str, Any]:
        """The fields of all parts, in one mapping."""
        fields = {name: value for p in _PARTS for name, value in asdict(getattr(self, p)).items()}
        return fields | {name: value for name, value in vars(self).items() if name not in _PARTS}

    def but(self, **changes: Any) -> Self:
        """A copy with some of its `settings` changed: `recipe.but(steps=500, layers=2)`."""
        known = self.settings()
        if unknown := changes.keys() - known.keys():
            raise InputError(
                f"There is no setting '{min(unknown)}'; choose from {', '.join(known)}."
            )
        new = known | {name: _like(known[name], name, value) for name, value in changes.items()}
        for name in _PARTS:
            part = getattr(self, name)
            new[name] = replace(part, **{field: new.pop(field) for field in vars(part)})
        return replace(self, **new)


def _like(old: Any, name: str, new: Any) -> Any:
    """The new value of a setting, if it is of the old one's kind."""
    new = tuple(new) if isinstance(new, list) else new
    kinds = {float: (int, float, type(None)), type(None): (int, float, type(None))}
    negative = isinstance(new, int | float) and not new >= 0
    if negative or not isinstance(new, kinds.get(type(old), type(old))):
        raise InputError(f"The setting '{name}' cannot be {new!r}; its default is {old!r}.")
    return new


PRESETS = {
    "paper": Recipe(),
    # Chosen on validation subjects of Sleep-EDF; docs/methods.md gives the reasons.
    "anchored": Recipe(
        NapConfig(anchored=True, reach=3.0, layers=2, dropout=0.0),
        Schedule(steps=2000, learning_rate=3e-3, check_every=250),
        Sampling(lengths=(24, 40), segments=2, buckets=4),
        # Disguises cost accuracy where the predictors stay the same. Stray channels cost none.
        Augmentation(temperature=0.05, offset=0.05, anonymous=0.05, astray=0.15),
        balance=0.25,
        trust=None,
        calibrate=True,
    ),
}

ADAPTING = {
    "steps": 300,
    "learning_rate": 1e-3,
    "check_every": 25,
    "buckets": 2,
    "astray": 0.02,
    "trust": 1.0,
}
"""Changes for a run that starts from trained weights, and usually has few nights."""


def recipe_for(preset: str, adapting: bool, changes: Mapping[str, Any]) -> Recipe:
    if preset not in PRESETS:
        raise InputError(f"There is no preset '{preset}'; choose {' or '.join(PRESETS)}.")
    if adapting and (fixed := changes.keys() & asdict(NapConfig()).keys()):
        raise InputError(
            f"The setting '{min(fixed)}' is fixed by the model that training starts from."
        )
    return PRESETS[preset].but(**(ADAPTING if adapting else {}) | dict(changes))
