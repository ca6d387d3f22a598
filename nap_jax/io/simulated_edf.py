"""Saving a simulated recording as an EDF+ file that nobody can take for a person's."""

import math
import os
from datetime import datetime
from pathlib import Path

import numpy as np
import pyedflib

from nap_jax.core.recording import Channel, Recording
from nap_jax.io.atomic import atomic_write

MARK = "SIMULATED"


def write_simulated_edf(recording: Recording, path: str | os.PathLike[str]) -> Path:
    """Write the channels in microvolts, marked as simulated in the header and in an annotation."""
    channels = recording.channels
    with (
        atomic_write(path) as temporary,
        pyedflib.EdfWriter(str(temporary), len(channels), pyedflib.FILETYPE_EDFPLUS) as writer,
    ):
        writer.setSignalHeaders([_signal_header(channel) for channel in channels])
        writer.setPatientName(MARK)
        writer.setEquipment(f"nap-jax_{MARK}")
        writer.setStartdatetime(recording.start or datetime(1985, 1, 1))
        writer.writeSamples([channel.samples.astype(np.float64) for channel in channels])
        writer.writeAnnotation(0, -1, f"{MARK}: not a real recording")
    return Path(path)


def _signal_header(channel: Channel) -> dict[str, str | int | float | None]:
    limit = math.ceil(np.abs(channel.samples).max()) + 1
    return {
        "label": channel.name,
        "dimension": "uV",
        "sample_frequency": channel.rate,
        "physical_min": -limit,
        "physical_max": limit,
        "digital_min": -32767,
        "digital_max": 32767,
        "transducer": MARK,
        "prefilter": "",
    }
