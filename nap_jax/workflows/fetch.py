"""Downloading Sleep-EDF Expanded from PhysioNet, checked against its list of checksums."""

import os
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from nap_jax.core.errors import InputError
from nap_jax.io.downloads import download

PHYSIONET = "https://physionet.org/files/sleep-edfx/1.0.0"
CREDIT = (
    "Sleep-EDF Expanded is the work of Kemp, his colleagues and their scorers, published by "
    "PhysioNet under the Open Data Commons Attribution License 1.0. Cite Kemp et al. (2000), IEEE "
    "Trans Biomed Eng 47(9), and PhysioNet: Goldberger et al. (2000), Circulation 101(23)."
)
SUBSETS = {"20": ("SC40", "SC41"), "78": ("SC4",), "st": ("ST7",), "all": ("SC4", "ST7")}
"""How the names of each subset's nights begin."""

_CHECKSUMS = "SHA256SUMS.txt"
# No other line is heeded, so no name in the list can lead out of the folder.
_LINE = re.compile(
    r"(?P<sha256>[0-9a-f]{64}) [ *]?(?P<file>sleep-(?:cassette|telemetry)/"
    r"(?P<night>S[CT][47][0-9]{3})[A-Z0-9]{2}-(?P<kind>PSG|Hypnogram)\.edf)"
)
_KINDS = ["Hypnogram", "PSG"]
"""The recording comes last, so that an interrupted download is still a usable cohort."""
_WAY_OUT = "run it again, which keeps the finished files, or name a --mirror"


def fetch_sleep_edf(
    folder: str | os.PathLike[str],
    subset: str = "20",
    nights: int | None = None,
    mirror: str = PHYSIONET,
    tell: Callable[[str], object] = lambda message: None,
) -> list[Path]:
    """Download recordings with their hypnograms, and return the recordings' paths.

    A file that is already there with the right checksum is kept.

    Args:
        folder: Where `sleep-cassette` and `sleep-telemetry` go.
        subset: `20` or `78` for the cassette study's first 20 or all 78 subjects, `st` for the
            telemetry study, or `all`.
        nights: Only so many of the subset's first nights.
        mirror: The address of a copy of the dataset's top folder.
        tell: Is given a line as each night begins.
    """
    if subset not in SUBSETS:
        raise InputError(f"There is no subset '{subset}'; choose from {', '.join(SUBSETS)}.")
    if nights is not None and nights < 1:
        raise InputError(f"`nights` must be at least 1, not {nights}.")
    if not re.match("https?://", mirror):
        raise InputError(f"{mirror}: a mirror's address begins with https:// or http://.")
    folder, mirror = Path(folder), mirror.rstrip("/")

    chosen = _listed_nights(f"{mirror}/{_CHECKSUMS}", folder, subset)[:nights]
    for number, lines in enumerate(chosen, start=1):
        tell(f"Night {number} of {len(chosen)}: {lines[0]['night']}")
        for line in lines:
            download(f"{mirror}/{line['file']}", folder / line["file"], line["sha256"], _WAY_OUT)
    return [folder / recording["file"] for _, recording in chosen]


def _listed_nights(url: str, folder: Path, subset: str) -> list[list[re.Match[str]]]:
    """For each night of the subset, in order, the lines of its hypnogram and its recording."""
    by_night = defaultdict(list)
    for line in map(_LINE.fullmatch, _fresh_text(url, folder).splitlines()):
        if line and line["night"].startswith(SUBSETS[subset]):
            by_night[line["night"]].append(line)
    if not by_night:
        raise InputError(f"{url}: it lists no night of subset {subset}; check the address.")
    for night, lines in by_night.items():
        lines.sort(key=lambda line: line["kind"])
        if [line["kind"] for line in lines] != _KINDS:
            raise InputError(
                f"{url}: it does not list one recording and one hypnogram of {night}; {_WAY_OUT}."
            )
    return [by_night[night] for night in sorted(by_night)]


def _fresh_text(url: str, folder: Path) -> str:
    """Nothing vouches for the list itself, so a bad copy of it must not outlive the run."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(prefix=".", dir=folder) as scratch:
            return download(url, Path(scratch, _CHECKSUMS), None, _WAY_OUT).read_text("latin-1")
    except OSError as error:
        raise InputError(f"{folder}: cannot be written ({error.strerror}).") from error
