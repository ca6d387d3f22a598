"""Integer stage codes. `4` is REM, S4, N3, N2 or wake, depending on who wrote the file."""

from collections.abc import Mapping
from dataclasses import dataclass

from nap_jax.core.errors import InputError
from nap_jax.core.stages import EPOCH_SECONDS, N1, N2, N3, REM, UNSCORED, W


@dataclass(frozen=True)
class Codes:
    """One convention. Rechtschaffen and Kales's S3 and S4 both become N3."""

    name: str
    stages: Mapping[int, int]
    unscored: range | tuple[int, ...] = ()
    epoch_seconds: int = EPOCH_SECONDS
    """How long one entry lasts in a list without times."""

    def stage(self, code: int) -> int:
        if code in self.stages:
            return self.stages[code]
        if code in self.unscored:
            return UNSCORED
        raise InputError(f"{code} is not a stage in the '{self.name}' codes; {ASK_FOR_CODES}.")


CODES = {
    codes.name: codes
    for codes in (
        Codes("aasm", {0: W, 1: N1, 2: N2, 3: N3, 4: REM}, (-2, -1, 5, 8)),
        Codes("nsrr", {0: W, 1: N1, 2: N2, 3: N3, 4: N3, 5: REM}, (6, 9, 10)),
        Codes("isruc", {0: W, 1: N1, 2: N2, 3: N3, 5: REM}),
        Codes("dreams-aasm", {5: W, 3: N1, 2: N2, 1: N3, 4: REM}, range(-999, 1), 5),
        Codes("dreams-rk", {5: W, 3: N1, 2: N2, 1: N3, 0: N3, 4: REM}, range(-999, 0), 5),
        Codes("ucd", {0: W, 2: N1, 3: N2, 4: N3, 5: N3, 1: REM}, range(6, 1000)),
    )
}
ASK_FOR_CODES = f"name the convention with --codes, one of {', '.join(CODES)}"


def codes_named(name: str | None) -> Codes | None:
    if name is not None and name not in CODES:
        raise InputError(f"there are no codes called '{name}'; {ASK_FOR_CODES}.")
    return None if name is None else CODES[name]
