"""From a text file's bytes to its text."""

from pathlib import Path

from charset_normalizer import from_bytes

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


def read_text(path: Path) -> str:
    # Tables are mostly punctuation, which the default threshold takes for a wrong decoding.
    return str(from_bytes(path.read_bytes(), cp_isolation=_ENCODINGS, threshold=10).best() or "")
