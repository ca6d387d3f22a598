"""A recording as the predictors see it: chosen, referenced channels in microvolts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
from jaxtyping import Bool, Float32

ENVELOPE_RATE = 1
"""In Hz. An EMG at this rate is the muscle's amplitude, as in Sleep-EDF's cassette study."""


@dataclass(frozen=True, eq=False)
class Channel:
    """One lead, on the recording's clock: sample `i` lies `i / rate` seconds after the start."""

    name: str
    modality: str
    """`eeg`, `eog` or `emg`."""
    rate: float
    samples: Float32[np.ndarray, " sample"]
    """Finite microvolts that cover every whole epoch."""
    usable: Bool[np.ndarray, " epoch"]
    """False where the recording has a gap or the lead had failed."""
    origin: str = ""
    """How it was obtained from the file's signals, in words."""

    @property
    def is_envelope(self) -> bool:
        return self.modality == "emg" and self.rate == ENVELOPE_RATE


@dataclass(frozen=True, eq=False)
class Recording:
    """The channels to stage, and an account of those left out."""

    name: str
    """What messages call it: the file's path, where there is one."""
    channels: tuple[Channel, ...]
    start: datetime | None = None
    dropped: Mapping[str, str] = field(default_factory=dict)
    """Channel name -> why it is not used."""
    warnings: tuple[str, ...] = ()
    unused: Mapping[str, str] = field(default_factory=dict)
    """Name -> why, for signals that have no fault but are not needed, such as ECG or airflow."""

    @property
    def n_epochs(self) -> int:
        """Whole 30 s epochs of elapsed time, gaps included."""
        return len(self.channels[0].usable)
