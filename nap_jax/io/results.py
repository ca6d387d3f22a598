"""Where a staged night goes in an output folder, so that it never overwrites another's results.

A result is `<name>.hypnogram.csv`, perhaps other formats and a report, and `<name>.json`. The
JSON is written last, and says which input the result belongs to.
"""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.io.atomic import write_text
from nap_jax.io.hypnograms import RESULT_TAG, write_hypnogram
from nap_jax.io.hypnograms.events import Event
from nap_jax.io.hypnograms.writers import write_annotations

FORMAT = {"format": "nap-jax result", "format_version": 1}
EXPORTS = {"edf": ".edf", "bids": ".tsv", "eannot": ".eannot"}
"""The formats that can be written beside the CSV, and their suffixes."""
REVIEW_TAG = ".review"
INDEX = "index"
"""The name of the page that lists a folder's results, which no result may have."""

# These formats keep their samples in other files of the same name.
_COMPANIONS = {".vhdr": (".eeg", ".dat", ".vmrk"), ".set": (".fdt",), ".hea": (".mat", ".dat")}


@dataclass(frozen=True)
class Origin:
    """The input of a result: a file, or signals in memory that are known by their checksum."""

    path: Path | None = None
    signals_sha256: str = ""
    parts: tuple[Path, ...] = ()
    """The files that `path` stands for, if it is only a name."""

    @classmethod
    def of_file(cls, path: Path, parts: tuple[Path, ...] = ()) -> Self:
        # Links are not followed: a result is named after the file that the user sees.
        return cls(Path(os.path.abspath(path)), parts=parts)  # noqa: PTH100

    @cached_property
    def sha256(self) -> str:
        if self.path is None:
            return self.signals_sha256
        companions = map(self.path.with_suffix, _COMPANIONS.get(self.path.suffix.lower(), ()))
        first, *rest = map(_sha256, self.parts or (self.path, *filter(Path.is_file, companions)))
        return hashlib.sha256("".join([first, *rest]).encode()).hexdigest() if rest else first

    def as_json(self) -> dict[str, str | None]:
        return {"path": str(self.path) if self.path else None, "sha256": self.sha256}

    def names(self) -> list[str]:
        """What its result may be called, the plainest first."""
        if self.path is None:
            return ["recording", f"recording_{self.sha256[:8]}"]
        place = hashlib.sha256(bytes(self.path)).hexdigest()[:8]
        stem = self.path.stem
        return [stem, f"{self.path.parent.name}_{stem}", f"{stem}_{place}"]

    def made(self, summary: Mapping[str, Any]) -> bool:
        """Whether the result is of this input, even if that has since been edited or moved."""
        source = summary.get("source")
        if summary.get("format") != FORMAT["format"] or not isinstance(source, dict):
            return False
        if self.path is not None and source.get("path") == str(self.path):
            return True
        with suppress(InputError):
            return source.get("sha256") == self.sha256
        return False


@dataclass(frozen=True)
class Report:
    html: str
    review: Sequence[Event]
    facts: Mapping[str, Any]
    """What the JSON records of it."""


def fingerprint(expert: Hypnogram | None) -> str | None:
    """Changes with anything about an expert's hypnogram that would change a report."""
    if expert is None:
        return None
    times = expert.start, expert.onset, expert.lights_off, expert.lights_on
    return hashlib.sha256(repr((expert.labels, times)).encode()).hexdigest()[:12]


def streams_facts(expert: Hypnogram | None, subject: str | None) -> dict[str, str | None]:
    """What the JSON records of the saved streams, so that a rerun knows if they are current."""
    return {"expert": fingerprint(expert)} | ({} if subject is None else {"subject": subject})


@dataclass(frozen=True)
class ResultFiles:
    folder: Path
    name: str

    @property
    def json(self) -> Path:
        return self.folder / f"{self.name}.json"

    @property
    def html(self) -> Path:
        return self.folder / f"{self.name}.html"

    @property
    def review(self) -> Path:
        return self.folder / f"{self.name}{REVIEW_TAG}.edf"

    @property
    def streams(self) -> Path:
        return self.folder / "streams" / f"{self.name}.npz"

    def hypnograms(self, exports: Iterable[str] = ()) -> list[Path]:
        """The CSV, then each export."""
        suffixes = [".csv", *(export_suffix(name) for name in exports)]
        return [self.folder / f"{self.name}{RESULT_TAG}{suffix}" for suffix in suffixes]

    def summary(self) -> dict[str, Any] | None:
        """What the JSON says; None if there is none, or it is damaged."""
        with suppress(OSError, ValueError):
            content = json.loads(self.json.read_bytes())
            return content if isinstance(content, dict) else {}
        return None

    def exports(self) -> list[str]:
        """The formats that the JSON vouches for, besides the CSV."""
        listed = (self.summary() or {}).get("exports")
        return [name for name in EXPORTS if isinstance(listed, list) and name in listed]

    def write(
        self,
        hypnogram: Hypnogram,
        summary: Mapping[str, Any],
        exports: Iterable[str] = (),
        report: Report | None = None,
    ) -> None:
        # An earlier run's exports are renewed and its report is removed, or they would
        # contradict the new CSV.
        exports = list(dict.fromkeys([*exports, *self.exports()]))
        paths = self.hypnograms(exports)
        stale = [self.html, self.review] if (self.summary() or {}).get("report") else []
        # Were this run cut short, an older JSON would vouch for a newer CSV.
        for path in (*stale, self.json):
            with suppress(OSError):
                path.unlink()
        for path in paths:
            write_hypnogram(hypnogram, path)
        if report:
            write_text(self.html, report.html)
            if report.review:  # An EDF+ file cannot be empty.
                write_annotations(report.review, hypnogram, self.review)
        content = {**summary, "exports": exports, "report": report and report.facts}
        write_text(self.json, json.dumps(content, indent=2, allow_nan=False) + "\n")


def export_suffix(name: str) -> str:
    if name not in EXPORTS:
        raise InputError(f"There is no export called '{name}'; choose from {', '.join(EXPORTS)}.")
    return EXPORTS[name]


def assign_files(origins: Sequence[Origin], folder: Path) -> list[ResultFiles]:
    """Give each input the name of its earlier result, or else a name that nothing else has."""
    # Many file systems ignore case.
    wanted = Counter(name.casefold() for origin in origins for name in origin.names())
    taken = {INDEX}
    assigned = []
    for origin in origins:
        open_to_it = [ResultFiles(folder, n) for n in origin.names() if n.casefold() not in taken]
        earlier = [files for files in open_to_it if origin.made(files.summary() or {})]
        unused = [f for f in open_to_it if wanted[f.name.casefold()] == 1 and f.summary() is None]
        chosen = [*earlier, *unused, ResultFiles(folder, origin.names()[-1])][0]
        taken.add(chosen.name.casefold())
        assigned.append(chosen)
    return assigned


def _sha256(path: Path) -> str:
    if not path.is_file():
        raise InputError(f"{path}: there is no such file.")
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"{path}: it cannot be read ({error.strerror}).") from error
