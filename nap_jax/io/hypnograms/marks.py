"""Times that the user knows and the file does not: lights off and on, the recording's start."""

from dataclasses import replace
from datetime import time, timedelta

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import SECONDS_PER_DAY, Hypnogram, seconds_between, undated
from nap_jax.core.stages import EPOCH_SECONDS

Moment = time | float
"""A time of day, or seconds from the recording's start."""


def with_lights(
    hypnogram: Hypnogram, off: Moment | None = None, on: Moment | None = None
) -> Hypnogram:
    """Set lights off and on, in place of any that the file marks."""
    seconds = len(hypnogram) * EPOCH_SECONDS
    lights_off = hypnogram.lights_off if off is None else _since_first_epoch(hypnogram, off)
    lights_on = hypnogram.lights_on if on is None else _since_first_epoch(hypnogram, on)
    first = 0 if lights_off is None else lights_off
    last = seconds if lights_on is None else lights_on
    overlaps = -SECONDS_PER_DAY < first < seconds and 0 < last < seconds + SECONDS_PER_DAY
    if not (overlaps and first < last):
        raise InputError("no epoch lies between lights off and lights on; check both times.")
    return replace(hypnogram, lights_off=lights_off, lights_on=lights_on)


def with_recording_start(hypnogram: Hypnogram, start: time) -> Hypnogram:
    """Tie the hypnogram's onsets and its clock together, whichever of them it has."""
    if hypnogram.start is not None:
        return replace(hypnogram, onset=seconds_between(undated(start), hypnogram.start))
    onset = hypnogram.onset or 0.0
    return replace(hypnogram, start=undated(start) + timedelta(seconds=onset), onset=onset)


def _since_first_epoch(hypnogram: Hypnogram, moment: Moment) -> float:
    if not isinstance(moment, time):
        return moment - (hypnogram.onset or 0)
    if hypnogram.start is None:
        raise InputError("it has no clock time, so give lights off and on in seconds.")
    # Of the days on which the clock shows that time, take the one nearest the hypnogram's middle.
    half = len(hypnogram) * EPOCH_SECONDS / 2
    if 2 * half > SECONDS_PER_DAY:
        raise InputError("it lasts over a day, so give lights off and on in seconds.")
    return half + seconds_between(hypnogram.start + timedelta(seconds=half), undated(moment))
