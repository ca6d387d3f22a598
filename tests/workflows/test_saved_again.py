"""One real night, saved again in other ordinary ways, must get the same stages."""

import edfio
import numpy as np
import pytest
from scipy.signal import resample_poly

from nap_jax.workflows.stage import Stager

RATE = 128


def noise(eeg, rms, seed=0):
    return np.random.default_rng(seed).normal(0, rms, len(eeg))


def hum(eeg, hertz):
    return 40 * np.sin(2 * np.pi * hertz * np.arange(len(eeg)) / RATE)


def unreferenced(eeg):
    mastoid = np.roll(eeg, 1000 * RATE) / 2 + hum(eeg, 50)
    return {"EEG C3-Ref": eeg + mastoid + 500 + hum(eeg, 60), "EEG A2-Ref": mastoid}, "uV", RATE


# Each gives the signals, the unit that the header states, and the rate.
WAYS = {
    "in volts at 100 Hz": lambda eeg: ({"C3_M2": resample_poly(eeg, 25, 32) / 1e6}, "V", 100),
    "in a wrong unit at 256 Hz": lambda eeg: ({"C4A1": resample_poly(eeg, 2, 1) / 1e3}, "uV", 256),
    "unreferenced, with an offset and hum": unreferenced,
    "beside dead and noisy leads": lambda eeg: (
        {"F4-M1": 0 * eeg, "C4-M1": eeg, "O2-M1": noise(eeg, 40), "E1-M2": noise(eeg, 0.02, 1)},
        "uV",
        RATE,
    ),
}


@pytest.fixture(scope="module")
def original(real_data):
    path, stager = real_data / "ucd" / "ucddb018.edf", Stager.load()
    return stager, edfio.read_edf(path).signals[0].data, stager(path).hypnogram.stages


@pytest.mark.parametrize("way", WAYS)
def test_the_stages_do_not_depend_on_how_the_night_was_saved(original, way, tmp_path):
    stager, eeg, stages = original
    signals, unit, rate = WAYS[way](eeg)
    leads = [
        edfio.EdfSignal(samples, rate, label=label, physical_dimension=unit)
        for label, samples in signals.items()
    ]
    edfio.Edf(leads).write(tmp_path / "again.edf")
    result = stager(tmp_path / "again.edf")
    agreement = np.mean(result.hypnogram.stages == stages)
    print(f"{way}: {agreement:.1%}")
    assert len(result.channels) == 1
    assert agreement >= 0.97
