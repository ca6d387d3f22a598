"""What scorers and their programs call the stages, and lights off and on."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

from nap_jax.core.codes import ASK_FOR_CODES, Codes
from nap_jax.core.errors import InputError
from nap_jax.core.stages import N1, N2, N3, REM, UNSCORED, W

_SPELLINGS = {
    W: "w wake awake wakefulness wk s0 0 eveil veille wach vigilia veglia",
    N1: "n1 s1 1 nrem1 nonrem1",
    N2: "n2 s2 2 nrem2 nonrem2",
    N3: "n3 s3 3 nrem3 nonrem3 n4 s4 4 nrem4 nonrem4 sws",
    REM: "r rem",
    UNSCORED: "? unscored notscored uns mt movementtime",
}
_STAGE_BY_NAME = {name: stage for stage, names in _SPELLINGS.items() for name in names.split()}
# In a column of stages these mean "unscored"; among other events they need not be epochs at all.
_NO_STAGE = re.compile(r"[almu]|art|art[ie]fa[ck]t|movement|unknown|undefined|nan?|none|null")
_AFFIXES = re.compile(r"^(sleep)?(stage|stade|stadium)?|sleep$")
_PUNCTUATION = re.compile(r"[^\w?]|_")
_INTEGER = re.compile(r"([-+]?[0-9]{1,9})([.,]0*)?")

LIGHTS_OFF = re.compile(r"lights?(off|out)|lichtaus|lumieres?eteintes?")
LIGHTS_ON = re.compile(r"lights?on|lichtan|lumieres?allumees?")


class NoStagesError(InputError):
    """The file is not a hypnogram at all, as opposed to being a faulty one."""


@lru_cache(maxsize=4096)
def folded(text: str) -> str:
    """The text without case, accents, spaces or punctuation: `Éveil` gives `eveil`."""
    # EDF+ ties an annotation to a channel with a suffix, as in `Lights off@@EEG F4-A1`.
    decomposed = unicodedata.normalize("NFKD", text.partition("@@")[0].casefold())
    return _PUNCTUATION.sub("", decomposed)


def integer(label: str) -> int | None:
    match = _INTEGER.fullmatch(label)
    return int(match[1]) if match else None


@lru_cache(maxsize=4096)
def named_stage(label: str) -> int | None:
    """The stage that a whole label names: `Sleep stage 4` is N3; `4` and `Micro-éveil` are none."""
    name = folded(label)
    return None if name.isdigit() else _STAGE_BY_NAME.get(_AFFIXES.sub("", name))


def means_no_stage(label: str) -> bool:
    is_blank = not label.strip(".-")
    return is_blank or _NO_STAGE.fullmatch(_AFFIXES.sub("", folded(label))) is not None


def marks_lights(label: str) -> bool:
    return any(marker.fullmatch(folded(label)) for marker in (LIGHTS_OFF, LIGHTS_ON))


def is_stage(label: str) -> bool:
    """Whether the label could stand in a column of stages."""
    return named_stage(label) is not None or integer(label) is not None or means_no_stage(label)


def to_stages(labels: Sequence[str], codes: Codes | None) -> list[int]:
    """Stages for labels that pass `is_stage`. Integers need `codes`."""
    stages = {label: named_stage(label) for label in dict.fromkeys(labels)}
    numbers = {label: code for label in stages if (code := integer(label)) is not None}
    # Beside a letter for wake, 1 to 4 can only be Rechtschaffen and Kales's stage numbers.
    if W in stages.values() and set(numbers.values()) <= {1, 2, 3, 4}:
        stages |= {label: _STAGE_BY_NAME[str(code)] for label, code in numbers.items()}
    elif codes is not None:
        stages |= {label: codes.stage(code) for label, code in numbers.items()}
    elif numbers:
        raise InputError(f"its stages are integers, whose meaning varies; {ASK_FOR_CODES}.")
    return [UNSCORED if (stage := stages[label]) is None else stage for label in labels]


def not_a_stage(label: str, where: str) -> InputError:
    return InputError(
        f"{where} has {label[:40]!r}, which is not a known stage; rename it to W, N1, N2, N3, "
        "REM or ?."
    )
