"""What a channel's label says about it.

A label counts only if every word of it is understood. That keeps out `EEG EKG-Ref`, `C4-M1 (Imp)`,
`EEG1_Off` and `EMG leg` without a list of everything that is not EEG.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

MASTOIDS = ("M1", "M2")
_EYES = ("E1", "E2")
_SYNONYMS = {"A1": "M1", "A2": "M2", "LOC": "E1", "ROC": "E2", "LM": "M1", "RM": "M2"}

_WORD = re.compile(
    r"""
      (?P<emg>       EMG | CHIN | SUBMENTAL(?:IS)? | MENTALIS | MENTON | MENT | KINN )
    | (?P<eog>       [LRHV]?EOG[LRHV]?(?![A-Z]) | [LRHV]?EOG )
    | (?P<eeg>       EEG | HB(?=\ \d) )
    | (?P<electrode> (?:FP|AF|FC|FT|CP|TP|PO|[FCTPOI])Z\d?
                   | (?:FP|AF|FC|FT|CP|TP|PO|[FCTPO])(?:10|[1-9])(?!\d)
                   | [AME][12](?!\d) | [LR]OC | [LR]M\b )
    | (?P<reference> AVERAGE | AVG | CAR | [AM]12 | C?LE\b | AV\b )
    | (?P<filler>    PSG | POL | REF | RAW | FILTERED | CHANNEL | CH )
    | (?P<place>     HORIZONTAL | VERTICAL | FRONTAL | CENTRAL | OCCIPITAL | SEC | LEFT | RIGHT
                   | GAUCHE | DROITE? | LINKS | RECHTS | (?:LI|RE|SIN|SX|DX|[LRCHVZ])\b
                   | [LRC](?=CHIN|EMG) | \d+ )
    | (?P<unknown>   \S )
    """,
    re.VERBOSE,
)
_NOX_CHIN = ("1-2", "1-F", "2-F")
_NUMBERED = re.compile(r"(?:EEG )?([A-H])(\d{1,3})(?: REF)?")
_SHORTEST_NUMBERED_SERIES = {"A": 3, "E": 5}
"""No 10-10 montage has A3 or E5. For the other letters it takes eleven: F1 to F10 exist."""


@dataclass(frozen=True)
class Meaning:
    kind: str | None
    """`eeg`, `eog`, `emg` (chin), `mastoid`, or None for anything else."""
    electrodes: tuple[str, ...] = ()
    """In standard spelling. One if the lead is not yet referenced; none if the label names none."""


def understand(labels: Sequence[str]) -> list[Meaning]:
    """The meanings of all labels of a recording: `A1` is a mastoid, unless there is an `A3`."""
    numbered = [_NUMBERED.fullmatch(_spaced(label)) for label in labels]
    present = {(match[1], int(match[2])) for match in numbered if match}
    series = {
        letter
        for letter, _ in present
        if all((letter, n + 1) in present for n in range(_SHORTEST_NUMBERED_SERIES.get(letter, 11)))
    }
    return [
        Meaning("eeg") if match and match[1] in series else meaning_of(label)
        for label, match in zip(labels, numbered, strict=True)
    ]


def meaning_of(label: str) -> Meaning:
    """The meaning of one label on its own.

    >>> meaning_of("EEG LOC:a2")
    Meaning(kind='eog', electrodes=('E1', 'M2'))
    """
    if label.upper() in _NOX_CHIN:
        return Meaning("emg")
    words = [(match.lastgroup, match[0]) for match in _WORD.finditer(_spaced(label))]
    roles = {role for role, _ in words}
    electrodes = tuple(
        _SYNONYMS.get(word, word) for role, word in words if role in ("electrode", "reference")
    )
    if "unknown" in roles:
        return Meaning(None)
    if "emg" in roles:
        return Meaning("emg")

    stated = "eog" if "eog" in roles else "eeg" if "eeg" in roles else None
    if set(electrodes) <= set(MASTOIDS):
        if len(electrodes) == 1 and "place" not in roles and stated != "eog":
            return Meaning("mastoid", electrodes)
        return Meaning(stated if len(electrodes) < 2 else None)
    if "electrode" not in roles:
        return Meaning(stated)
    return Meaning("eog" if set(electrodes) & set(_EYES) else stated or "eeg", electrodes)


def mastoids_for(electrode: str) -> tuple[str, ...]:
    """Both mastoids, the opposite one first. Odd numbers are on the left, as is M1."""
    on_left = "Z" not in electrode and electrode[-1] in "13579"
    return MASTOIDS[::-1] if on_left else MASTOIDS


def _spaced(label: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r" #\d+$", "", label).upper()))
