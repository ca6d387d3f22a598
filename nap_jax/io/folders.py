"""Finding the input files in a folder."""

from collections.abc import Collection
from pathlib import Path


def files_under(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """The files at any depth with one of the lower-case suffixes, less hidden ones, in order."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in suffixes
        and (path.is_file() or not path.exists())  # a broken link is worth an error
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )
