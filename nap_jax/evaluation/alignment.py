"""Laying two hypnograms of one night side by side, by time wherever they have any."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from jaxtyping import Int

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram, nearest_epoch, seconds_between
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED

Basis = Literal["clock", "onset", "position"]


@dataclass(frozen=True, eq=False)
class Alignment:
    truth: Int[np.ndarray, " epoch"]
    """The true stage of each predicted epoch; unscored where there is none or lights are on."""
    basis: Basis
    offset: float
    """Seconds from the first true epoch to the first predicted one."""
    warnings: tuple[str, ...]
    """An account of every scored epoch that is not compared."""


def align(predicted: Hypnogram, truth: Hypnogram) -> Alignment:
    """Put the truth on the prediction's epochs: by clock, else by onset, else by position.

    Where the two grids are out of step, each epoch is paired with the one it overlaps most.
    """
    basis, offset = _offset(predicted, truth)
    first = nearest_epoch(offset)
    stop = first + len(predicted)
    # One more is a last, partial epoch, which scorers label and we do not.
    if basis != "clock" and (truth.stages[max(stop + 1, 0) :] != UNSCORED).any():
        raise InputError(
            f"the truth runs past the prediction's {len(predicted)} epochs, and they have no "
            "clock times to be aligned by; check that both are of the whole recording."
        )
    shared = truth.window(first, stop)
    epochs = np.arange(first, stop)
    lights_off, lights_on = truth.in_bed()
    aligned = np.where((epochs >= lights_off) & (epochs < lights_on), shared, UNSCORED)
    if not ((aligned != UNSCORED) & (predicted.stages != UNSCORED)).any():
        raise InputError(
            f"aligned by {basis}, they start {abs(offset) / 3600:.2f} hours apart and share no "
            "scored epoch; check that both are of the same night."
        )

    beyond = int(((epochs < 0) | (epochs >= len(truth))).sum())
    uncovered = _scored(truth.stages) - _scored(shared)
    lit = _scored(shared) - _scored(aligned)
    declined = _scored(aligned[predicted.stages == UNSCORED])
    out_of_step = round(abs(offset - first * EPOCH_SECONDS))
    notes = {
        f"{beyond} predicted epochs lie outside the truth and are not compared.": beyond,
        f"{uncovered} true epochs lie outside the prediction and are not compared.": uncovered,
        f"{lit} epochs lie before lights off or after lights on and are not compared.": lit,
        f"{declined} true epochs are unscored in the prediction and are not compared.": declined,
        f"The epochs are {out_of_step} s out of step; the nearest ones are paired.": out_of_step,
        "Only one has clock times, so they are taken to start together.": (
            basis == "position" and any(map(_has_only_a_clock, (predicted, truth)))
        ),
    }
    return Alignment(aligned, basis, offset, tuple(note for note, count in notes.items() if count))


def _offset(predicted: Hypnogram, truth: Hypnogram) -> tuple[Basis, float]:
    if predicted.start is not None and truth.start is not None:
        return "clock", seconds_between(truth.start, predicted.start)
    if predicted.onset is not None and truth.onset is not None:
        return "onset", predicted.onset - truth.onset
    # A list without times begins with the recording, so only its length can show a mistake.
    offset = (predicted.onset or 0) - (truth.onset or 0)
    if abs(nearest_epoch(offset) + len(predicted) - len(truth)) > 1:
        raise InputError(
            f"the prediction has {len(predicted)} epochs and the truth {len(truth)}, and they "
            "have no times in common to be aligned by; check the night and the epoch length."
        )
    return "position", offset


def _has_only_a_clock(hypnogram: Hypnogram) -> bool:
    return hypnogram.start is not None and hypnogram.onset is None


def _scored(stages: Int[np.ndarray, " epoch"]) -> int:
    return int((stages != UNSCORED).sum())
