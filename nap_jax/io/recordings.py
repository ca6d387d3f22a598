"""Open a recording, whatever form it comes in."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from nap_jax.core.errors import InputError
from nap_jax.io.arrays import Rates, open_arrays
from nap_jax.io.edf import open_edf
from nap_jax.io.leads import Lead, Source, printable
from nap_jax.io.other_formats import describe_raw, open_hdf5, open_wfdb, open_with_mne

_READERS = {
    **dict.fromkeys((".edf", ".bdf", ".rec"), open_edf),
    **dict.fromkeys((".vhdr", ".fif", ".set"), open_with_mne),
    ".hea": open_wfdb,
    **dict.fromkeys((".h5", ".hdf5"), open_hdf5),
}
RECORDING_SUFFIXES = tuple(_READERS)
"""In lower case. A file with any other suffix is tried as EDF."""


def open_recording(source: Any, rate: Rates | None = None) -> Source:
    """Describe a file, a mapping of arrays or an MNE `Raw`. Each lead gets a label of its own."""
    if isinstance(source, Mapping):
        opened = open_arrays(source, rate)
    elif isinstance(source, str | os.PathLike):
        opened = _open_file(Path(source))
    elif hasattr(source, "info") and hasattr(source, "n_times"):
        opened = describe_raw(source)
    else:
        raise InputError(
            "A recording is a path, a mapping of channel names to arrays, or an MNE Raw, "
            f"not {type(source).__name__}."
        )
    if rate is not None and not isinstance(source, Mapping):
        raise InputError(f"{opened.name}: it states its own sampling rates, so omit `rate`.")
    return replace(opened, leads=_distinctly_labelled(opened.leads))


def _open_file(path: Path) -> Source:
    if not path.is_file():
        raise InputError(f"{path}: {'it is not a' if path.exists() else 'there is no such'} file.")
    return _READERS.get(path.suffix.lower(), open_edf)(path)


def _distinctly_labelled(leads: tuple[Lead, ...]) -> tuple[Lead, ...]:
    """A second `EEG` becomes `EEG #2`."""
    labelled: dict[str, Lead] = {}
    seen: Counter[str] = Counter()
    for lead in leads:
        label = stem = printable(lead.label) or "unlabelled"
        while label in labelled:
            seen[stem] += 1
            label = f"{stem} #{seen[stem] + 1}"
        labelled[label] = replace(lead, label=label, unit=printable(lead.unit))
    return tuple(labelled.values())
