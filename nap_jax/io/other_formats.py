"""Recordings that another library parses: MNE's formats, WFDB and HDF5."""

import importlib
import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np
from jaxtyping import Float32

from nap_jax.core.errors import InputError
from nap_jax.io.arrays import common_duration
from nap_jax.io.leads import Lead, Source

_UNINFORMATIVE_MNE_TYPES = ("eeg", "misc")
"""MNE gives these to every channel that it knows nothing about."""
_READING = threading.Lock()
"""Leads are read in threads, and other libraries' readers are not made for them."""


def describe_raw(raw: Any, name: str | None = None) -> Source:
    """Describe an `mne.io.Raw`, which is neither loaded whole nor changed."""
    from mne.io.constants import FIFF

    name = name or str(raw.filenames[0] or "the MNE Raw")
    rate = float(raw.info["sfreq"])
    leads = tuple(
        Lead(
            label=channel["ch_name"],
            unit="V" if channel["unit"] == FIFF.FIFF_UNIT_V else "",
            rate=rate,
            read=_reader(name, partial(raw.get_data, picks=[index], verbose="error")),
            declared=None if kind in _UNINFORMATIVE_MNE_TYPES else kind,
            defect="marked as bad" if channel["ch_name"] in raw.info["bads"] else None,
        )
        for index, (channel, kind) in enumerate(
            zip(raw.info["chs"], raw.get_channel_types(), strict=True)
        )
    )
    measured = raw.info["meas_date"]
    start = measured and measured.replace(tzinfo=None) + timedelta(seconds=raw.first_time)
    return Source(name, leads, raw.n_times / rate, start)


def open_with_mne(path: Path) -> Source:
    """Describe a BrainVision, FIF or EEGLAB file."""
    import mne

    with _parsing(str(path)):
        return describe_raw(mne.io.read_raw(path, verbose="error"), str(path))


def open_wfdb(path: Path) -> Source:
    """Describe a WFDB record, as in the PhysioNet 2018 challenge, given its `.hea` file."""
    wfdb = _optional("wfdb", path)
    name = str(path)

    def read(index: int) -> np.ndarray:
        record = wfdb.read_record(path.absolute(), layout="expanded", channels=[index])
        return record.signals.values[0]

    with _parsing(name):
        header = wfdb.read_header(path.absolute())
        leads = tuple(
            Lead(
                label=signal.name or "",
                unit=signal.units or "",
                rate=float(header.fs * signal.samples_per_frame),
                read=_reader(name, partial(read, index)),
            )
            for index, signal in enumerate(header.signals)
        )
        return Source(name, leads, header.n_frames / header.fs, header.base_datetime)


def open_hdf5(path: Path) -> Source:
    """Describe an HDF5 file in the layout of the Dreem Open Datasets or of DCSM."""
    h5py = _optional("h5py", path)

    def read(key: str) -> np.ndarray:
        with h5py.File(path, "r") as file:
            return file[key][()]

    with _parsing(str(path)), h5py.File(path, "r") as file:
        if "description" in file.attrs:
            rates = {item["path"]: item["fs"] for item in json.loads(file.attrs["description"])}
        elif "channels" in file and "sample_rate" in file.attrs:
            rates = {f"channels/{label}": file.attrs["sample_rate"] for label in file["channels"]}
        else:
            raise InputError(f"{path}: it is HDF5, but in neither the DOD nor the DCSM layout.")
        leads = tuple(
            Lead(key.rpartition("/")[2], "", float(rate), _reader(str(path), partial(read, key)))
            for key, rate in rates.items()
        )
        durations = [file[key].size / float(rate) for key, rate in rates.items()]
        return Source(str(path), leads, common_duration(str(path), durations))


def _optional(package: str, path: Path) -> ModuleType:
    try:
        return importlib.import_module(package)
    except ImportError:
        raise InputError(
            f"{path}: reading it needs {package}, so run pip install '.[formats]' in your clone."
        ) from None


def _reader(name: str, read: Callable[[], Any]) -> Callable[[], Float32[np.ndarray, " sample"]]:
    def guarded() -> Float32[np.ndarray, " sample"]:
        with _READING, _parsing(name):
            return np.array(read(), np.float32).ravel()

    return guarded


@contextmanager
def _parsing(name: str) -> Iterator[None]:
    """Turn whatever a library raises into a refusal, without its text, which may quote the file."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError as error:
        raise InputError(f"{name}: the data file that belongs with it is missing.") from error
    except Exception as error:
        raise InputError(
            f"{name}: it is damaged or not a continuous recording ({type(error).__name__})."
        ) from error
