"""A cohort that the user lists in a table."""

from pathlib import Path
from unicodedata import normalize

from nap_jax.core.errors import InputError
from nap_jax.io.cohorts.nights import ScoredRecording
from nap_jax.io.spreadsheet import Sheet


def from_manifest(sheet: Sheet, codes: str | None = None) -> list[ScoredRecording]:
    """The rows of a table of `recording`, `hypnogram` and `subject`. Paths start at its folder."""
    recordings, hypnograms = _files(sheet, "recording"), _files(sheet, "hypnogram")
    # `s1` and `S1` as two people would put one person on both sides of a split.
    subjects = [normalize("NFC", subject).casefold() for subject in sheet.filled("subject")]
    first_line: dict[Path, int] = {}
    for line, recording in zip(sheet.lines, recordings, strict=True):
        if (first := first_line.setdefault(recording.resolve(), line)) != line:
            raise InputError(f"{sheet.path}: lines {first} and {line} name the same recording.")
    rows = zip(recordings, hypnograms, subjects, strict=True)
    return [ScoredRecording(*row, codes) for row in rows]


def _files(sheet: Sheet, title: str) -> list[Path]:
    paths = [_file(sheet.path.parent, cell.replace("\\", "/")) for cell in sheet.filled(title)]
    for line, path in zip(sheet.lines, paths, strict=True):
        if not path.is_file():
            raise InputError(f"{sheet.path}: line {line} names {path}, which is not a file.")
    return paths


def _file(folder: Path, name: str) -> Path:
    """macOS may spell an accent as two characters, in the table or on the disk."""
    spellings = (folder / own for own in (name, normalize("NFC", name), normalize("NFD", name)))
    return next(filter(Path.is_file, spellings), folder / name)
