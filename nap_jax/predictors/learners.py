"""The predictors that users can train, each at its published size and at one for a CPU."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from nap_jax.core.errors import InputError
from nap_jax.predictors.bandnet import PREPROCESSING
from nap_jax.predictors.bands.learner import BandLearner
from nap_jax.predictors.bands.networks import DilatedNet
from nap_jax.predictors.bands.training import BandRecipe
from nap_jax.predictors.deep.deepresnet import DeepResNet
from nap_jax.predictors.deep.inputs import SPECTROGRAM, WAVEFORM
from nap_jax.predictors.deep.sleeptransformer import SleepTransformer
from nap_jax.predictors.deep.training import DeepLearner
from nap_jax.predictors.deep.usleep import USleep
from nap_jax.training.loop import Schedule

Learner = DeepLearner | BandLearner
"""How to `prepare` a channel, the `task` of learning from prepared nights, and its `model`."""

_LONG = Schedule(steps=50_000, learning_rate=1e-3, check_every=1000)
_SHORT: dict[str, Any] = {
    "schedule": Schedule(steps=3000, learning_rate=1e-2, check_every=250),
    "batch": 8,
}
_HALF_RATE = WAVEFORM | {"rate": 64}
_BANDNET = BandLearner(DilatedNet(), PREPROCESSING, replace(BandRecipe.schedule, check_every=250))

LEARNERS: dict[str, dict[str, Learner]] = {
    "usleep": {
        "paper": DeepLearner(USleep(), WAVEFORM, _LONG),
        "small": DeepLearner(USleep(window=5, widths=(4, 8, 16, 24), pool=4), _HALF_RATE, **_SHORT),
    },
    "deepresnet": {
        "paper": DeepLearner(DeepResNet(), WAVEFORM, replace(_LONG, learning_rate=3e-4)),
        "small": DeepLearner(
            DeepResNet(window=5, widths=(2, 4, 8), pool=4, units=24), _HALF_RATE, **_SHORT
        ),
    },
    "sleeptransformer": {
        "paper": DeepLearner(SleepTransformer(), SPECTROGRAM, replace(_LONG, learning_rate=1e-4)),
        "small": DeepLearner(
            SleepTransformer(
                window=5, width=32, layers=1, heads=2, feed_forward=64, pooling=16, dropout=0.0
            ),
            SPECTROGRAM,
            **_SHORT,
        ),
    },
    "bandnet": {"paper": _BANDNET, "small": _BANDNET},
}


def learner_for(
    architecture: str,
    preset: str,
    modalities: Sequence[str],
    batch: int | None = None,
    **changes: Any,
) -> Learner:
    """A preset, for these kinds of channel, with changes to its batch and its `Schedule`."""
    if preset not in LEARNERS.get(architecture, ()):
        raise InputError(
            f"There is no '{preset}' preset of '{architecture}'; choose paper or small, of "
            f"{', '.join(LEARNERS)}."
        )
    learner = LEARNERS[architecture][preset]
    how = {**learner.preprocessing, "modalities": tuple(modalities)}
    if isinstance(learner, BandLearner):
        bands = how["band_pass"]
        how["band_pass"] = {modality: bands.get(modality, bands["eeg"]) for modality in modalities}
    schedule = replace(learner.schedule, **changes)
    return replace(learner, preprocessing=how, schedule=schedule, batch=batch or learner.batch)
