"""The layouts in which the names of files say what belongs together."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from nap_jax.core.errors import InputError
from nap_jax.io.cohorts.nights import ScoredRecording, Survey, first_of, in_full

_Night = tuple[Path | None, str]
"""Its folder, where that matters, and its name in lower case."""


@dataclass(frozen=True)
class Layout:
    recording: str
    """A pattern of file names, in any case, whose first group names the night."""
    hypnograms: tuple[str, ...]
    """Such patterns for the forms of one scoring. The first that a night has is read."""
    needs: str
    """The hypnogram's name in messages, with braces for the night's."""
    subject: Callable[[Path], str]
    codes: str | None = None
    wake_margin: int | None = None
    apart: bool = False
    """Whether hypnograms lie in folders of their own, rather than beside their recordings."""
    plain: bool = False
    """Whether anyone might name a recording so. It then counts only beside scored ones."""

    def __call__(self, files: Sequence[Path]) -> Survey:
        recordings = self._by_night(files, self.recording)
        scorings: dict[_Night, list[Path]] = {}
        for pattern in reversed(self.hypnograms):
            scorings |= self._by_night(files, pattern)

        nights, faults = [], {}
        for key, paths in recordings.items():
            # One night in two formats, as DCSM has it, counts once.
            for path in {path.parent: path for path in reversed(paths)}.values():
                try:
                    nights.append(self._night(path, scorings.get(key, [])))
                except InputError as error:
                    faults[path] = str(error)
        # Where no night is whole, the names may be alike by chance.
        folders = {night.recording.parent for night in nights}
        ours = {path for path in faults if (path.parent in folders if self.plain else nights)}
        strays = [fault for path, fault in faults.items() if path not in ours]
        unused = [
            f"{paths[0]}: its recording is missing, so that night is left out."
            for key, paths in scorings.items()
            if key not in recordings
        ]
        return Survey(
            nights, [faults[p] for p in sorted(ours)], first_of(strays) + first_of(unused)
        )

    def _by_night(self, files: Sequence[Path], pattern: str) -> dict[_Night, list[Path]]:
        found, matches = defaultdict(list), re.compile(pattern, re.IGNORECASE).fullmatch
        for path in files:
            if name := matches(path.name):
                found[None if self.apart else path.parent, name[1].lower()].append(path)
        return found

    def _night(self, recording: Path, hypnograms: Sequence[Path]) -> ScoredRecording:
        if len(hypnograms) != 1:
            name = re.sub(self.recording, r"\1", recording.name, flags=re.IGNORECASE)
            place = "anywhere in the cohort's folder" if self.apart else "beside it"
            raise InputError(
                f"{recording}: it needs one {self.needs.format(name)} {place}, not "
                f"{len(hypnograms)}."
            )
        if recording.suffix == ".hea" and not recording.with_suffix(".mat").is_file():
            raise InputError(f"{recording}: it needs its signals, {recording.stem}.mat, beside it.")
        subject = self.subject(recording)
        return ScoredRecording(recording, hypnograms[0], subject, self.codes, self.wake_margin)


def _nsrr_subject(recording: Path) -> str:
    """`shhs2-200077` and `mros-visit1-aa0001` without the visit."""
    study, *_, person = recording.stem.lower().split("-")
    return f"{study.rstrip('12')}-{person}"


def _isruc_subject(recording: Path) -> str:
    """Numbers start again in each subgroup, and in the second, 1 and 2 are a person's sessions.

    So `subgroupI/2/2.rec` is `subgroupI/2`, and `subgroupII/5/2/2.rec` is `subgroupII/5`.
    """
    person = in_full(recording).with_suffix("")
    if person.parent.name == person.name:
        person = person.parent
    numbered = re.fullmatch(r"(sub(ject)?|patient)?[-_ ]?\d+", person.parent.name, re.IGNORECASE)
    if numbered and int(recording.stem) in (1, 2):
        person = person.parent
    groups = (above for above in person.parents if re.search(r"(?i)subgroup|sg.?\d", above.name))
    return person.relative_to(next(groups, person.parent).parent).as_posix()


SLEEP_EDF = Layout(
    r"(S[CT][47]\d{3})\w\w-PSG\.edf",
    (r"(S[CT][47]\d{3})\w\w-Hypnogram\.edf",),
    "{}??-Hypnogram.edf",
    lambda recording: recording.name[:5].upper(),
    wake_margin=60,  # The benchmarks' 30 minutes.
)
DREAMS = Layout(
    r"((?:subject|patient)\d+)\.edf",
    (r"HypnogramAASM_((?:subject|patient)\d+)\.txt",),
    "HypnogramAASM_{}.txt",
    lambda recording: recording.stem.lower(),
    codes="dreams-aasm",
    plain=True,
)
# Only the studies whose names are known to end in the person's number.
_NSRR_NIGHT = r"((?:shhs[12]|mesa|mros|chat|cfs|ccshs|sof|abc|homepap)-(?:\w+-)*[a-z]{0,2}\d+)"
NSRR = Layout(
    rf"{_NSRR_NIGHT}\.edf",
    (rf"{_NSRR_NIGHT}-nsrr\.xml", rf"{_NSRR_NIGHT}-profusion\.xml"),
    "{0}-nsrr.xml or {0}-profusion.xml",
    _nsrr_subject,
    apart=True,
)
DCSM = Layout(
    r"()psg\.(?:edf|h5)",
    (r"()hypnogram\.ids",),
    "hypnogram.ids",
    lambda recording: in_full(recording).parent.name,
)
PHYSIONET_2018 = Layout(
    r"(tr\d\d-\d{4})\.hea",
    (r"(tr\d\d-\d{4})\.arousal",),
    "{}.arousal",
    lambda recording: recording.stem.lower(),
)
ISRUC = Layout(r"(\d+)\.(?:rec|edf)", (r"(\d+)_1\.txt",), "{}_1.txt", _isruc_subject, codes="isruc")
HMC = Layout(
    r"(SN\d+)\.edf",
    (r"(SN\d+)_sleepscoring\.txt", r"(SN\d+)_sleepscoring\.edf"),
    "{0}_sleepscoring.txt or {0}_sleepscoring.edf",
    lambda recording: recording.stem.upper(),
)
