"""A hypnogram as the objects of pandas, MNE and YASA. Each library is imported on first use."""

from typing import TYPE_CHECKING

import numpy as np

from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, STAGES, UNSCORED, UNSCORED_LABEL
from nap_jax.io.hypnograms.tables import PROBABILITY_TITLES

if TYPE_CHECKING:
    import mne
    import pandas
    import yasa


def to_dataframe(hypnogram: Hypnogram) -> "pandas.DataFrame":
    """The columns of our CSV, indexed by epoch; and `time`, if the clock is known."""
    import pandas

    table = pandas.DataFrame({"onset": hypnogram.onsets}).rename_axis("epoch")
    if hypnogram.start is not None:
        table["time"] = hypnogram.start + pandas.to_timedelta(table.index * EPOCH_SECONDS, "s")
    table["stage"] = pandas.Categorical(hypnogram.labels, [*STAGES, UNSCORED_LABEL])
    if hypnogram.probabilities is not None:
        table["confidence"] = hypnogram.confidence
        table[list(PROBABILITY_TITLES)] = hypnogram.probabilities
    return table


def to_mne(hypnogram: Hypnogram) -> "mne.Annotations":
    """One annotation an epoch, timed from the recording's first sample."""
    import mne

    return mne.Annotations(hypnogram.onsets, EPOCH_SECONDS, hypnogram.labels)


def to_yasa(hypnogram: Hypnogram) -> "yasa.Hypnogram":
    """With the clock time and the probabilities, where there are any."""
    import pandas
    import yasa

    unscored = hypnogram.stages == UNSCORED
    beliefs = None
    if hypnogram.probabilities is not None:
        beliefs = pandas.DataFrame(np.nan_to_num(hypnogram.probabilities), columns=STAGES)
        if unscored.any():  # YASA wants every row to sum to 1.
            beliefs["UNS"] = unscored.astype(float)
    labels = np.where(unscored, "UNS", hypnogram.labels).tolist()
    return yasa.Hypnogram(labels, freq=f"{EPOCH_SECONDS}s", start=hypnogram.start, proba=beliefs)
