"""The page that lists the results in a folder."""

from collections.abc import Mapping
from pathlib import Path

from nap_jax.io.atomic import write_text
from nap_jax.io.results import FORMAT, INDEX, ResultFiles

_OURS = b'<meta name="generator" content="nap-jax'


def write_index(folder: Path, failed: Mapping[str, str], create: bool = True) -> Path | None:
    """List every result in the folder, whichever run made it, and these failures by recording.

    An earlier index is always renewed, and a new one is made only for more than one night.
    Another program's `index.html` is left alone. Returns the page's path if it was written.
    """
    path = folder / f"{INDEX}.html"
    if not folder.is_dir() or not (_OURS in path.read_bytes() if path.is_file() else create):
        return None
    found = {p.stem: ResultFiles(folder, p.stem).summary() or {} for p in folder.glob("*.json")}
    summaries = {name: summary for name, summary in found.items() if _is_of_staging(summary)}
    if len(summaries) + len(failed) < 2 and not path.exists():
        return None
    from nap_jax.reports.pages import index_page

    write_text(path, index_page(summaries, failed))
    return path


def _is_of_staging(summary: Mapping[str, object]) -> bool:
    """As opposed to the JSON of `nap fuse`, or of another program."""
    return FORMAT.items() <= summary.items() and "mean_confidence" in summary
