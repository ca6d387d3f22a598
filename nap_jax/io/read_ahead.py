"""Having the disk fetch the next file while the processor works on this one."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from threading import Thread


def read_ahead(paths: Iterable[Path | None]) -> Iterator[None]:
    """At each step, begin to pull one more file into the operating system's cache.

    This process keeps none of it. A slow disk passes files over rather than fall behind.
    """
    reader = Thread()
    for path in paths:
        if path and not reader.is_alive():
            reader = Thread(target=_read_through, args=(path,), daemon=True)
            reader.start()
        yield


def _read_through(path: Path) -> None:
    with suppress(OSError):  # Whoever opens the file in earnest will say what is wrong.
        if path.is_file():
            block = bytearray(1 << 20)
            with path.open("rb", buffering=0) as file:
                while file.readinto(block):
                    pass
