"""Which channels the named predictors suit, known without loading them or JAX."""

from typing import NamedTuple


class Needs(NamedTuple):
    name: str
    modalities: tuple[str, ...]
    min_rate: float


# At 50 Hz, the rate of many EOGs, only the top of an EEG's last band is lost.
BANDNET = Needs("bandnet", ("eeg", "eog"), 49.0)
YASA = Needs("yasa", ("eeg",), 80.0)
# These two accept such an EOG as well; RobustSleepNet learned from SHHS's.
ROBUSTSLEEPNET = Needs("robustsleepnet", ("eeg", "eog"), 49.0)
GSSC = Needs("gssc", ("eeg", "eog"), 49.0)
