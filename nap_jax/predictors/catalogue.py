"""The predictors that have a name, and what is known of them without loading them or JAX."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec
from typing import Any

from nap_jax.core.errors import InputError
from nap_jax.core.predictor import Predictor
from nap_jax.predictors.needs import BANDNET, GSSC, ROBUSTSLEEPNET, YASA, Needs
from nap_jax.predictors.robustsleepnet.checkpoints import CHECKPOINTS, Checkpoint

SHIPPED_TRAINING = "Sleep-EDF SC subjects 20 and up"
"""What the bandnet and the NAP in the package learned from."""


@dataclass(frozen=True)
class Entry:
    needs: Needs
    load: Callable[[], Predictor]
    trained_on: tuple[str, ...]
    """Empty where its training cohorts are not confirmed."""
    licence: str
    extra: str | None = None
    """The optional extra that it needs, which installs a package of the same name."""
    checkpoint: Checkpoint | None = None

    def check_installed(self) -> None:
        if self.extra and not find_spec(self.extra):
            raise InputError(
                f"The predictor {self.needs.name} is not installed; in nap-jax's folder, run "
                f"pip install '.[{self.extra}]'."
            )

    def obstacle(self) -> str | None:
        """What keeps it from running at once and offline, if anything does."""
        try:
            self.check_installed()
            if self.checkpoint and not self.checkpoint.on_disk():
                return f"The weights of {self.needs.name} (0.7 MB) are downloaded on first use."
        except InputError as error:
            return str(error)
        return None

    def as_json(self) -> dict[str, Any]:
        obstacle = self.obstacle()
        return {
            "modalities": list(self.needs.modalities),
            "min_rate": self.needs.min_rate,
            "trained_on": list(self.trained_on) or None,
            "licence": self.licence,
            "ready": obstacle is None,
            "obstacle": obstacle,
        }


def _bandnet() -> Predictor:
    from nap_jax.predictors.bandnet import Bandnet

    return Bandnet.load()


def _yasa() -> Predictor:
    from nap_jax.predictors.yasa import Yasa

    return Yasa()


def _robustsleepnet(name: str) -> Predictor:
    from nap_jax.predictors.robustsleepnet.predictor import RobustSleepNet

    return RobustSleepNet.load(name)


def _gssc() -> Predictor:
    from nap_jax.predictors.gssc import Gssc

    return Gssc.load()


CATALOGUE = {
    "bandnet": Entry(BANDNET, _bandnet, (SHIPPED_TRAINING,), "MIT"),
    "yasa": Entry(YASA, _yasa, ("NSRR",), "BSD-3-Clause"),
    **{
        name: Entry(
            ROBUSTSLEEPNET._replace(name=name),
            partial(_robustsleepnet, name),
            checkpoint.trained_on,
            "MIT",
            checkpoint=checkpoint,
        )
        for name, checkpoint in CHECKPOINTS.items()
    },
    "gssc": Entry(GSSC, _gssc, (), "AGPL-3.0", extra="gssc"),
}
