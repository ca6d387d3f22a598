from dataclasses import replace
from datetime import datetime, time

import numpy as np
import pyedflib
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nap_jax
from nap_jax import Hypnogram, InputError, read_hypnogram, write_hypnogram

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


@st.composite
def hypnograms(draw):
    runs = draw(st.lists(st.tuples(st.integers(-1, 4), st.integers(1, 9)), min_size=1, max_size=30))
    stages = np.repeat(*np.array(runs).T)
    start = draw(st.none() | st.datetimes(datetime(1986, 1, 1), datetime(2084, 1, 1)))
    lights = draw(st.sampled_from([(None, None), (0, None), (4.5, 30 * len(stages) - 2)]))
    return Hypnogram(
        stages,
        start=start and start.replace(microsecond=0),
        onset=draw(st.sampled_from([0, 30, 600, 17.25])),
        lights_off=lights[0],
        lights_on=lights[1],
    )


@pytest.mark.parametrize(
    ("suffix", "kept"),
    [
        (".csv", ["labels", "onset"]),
        (".tsv", ["labels", "onset", "lights_off", "lights_on"]),
        (".edf", ["labels", "onset", "lights_off", "lights_on"]),
    ],
)
@seeded
@given(hypnogram=hypnograms())
def test_timed_formats_round_trip(tmp_path_factory, suffix, kept, hypnogram):
    path = tmp_path_factory.getbasetemp() / f"round_trip{suffix}"
    read = read_hypnogram(write_hypnogram(hypnogram, path))
    assert [getattr(read, name) for name in kept] == [getattr(hypnogram, name) for name in kept]
    assert not read.warnings
    if suffix == ".edf" and hypnogram.start:
        assert abs((read.start - hypnogram.start).total_seconds()) < 1
    else:
        assert read.start is None


@seeded
@given(hypnogram=hypnograms())
def test_luna_list_round_trips_from_the_recordings_start(tmp_path_factory, hypnogram):
    path = tmp_path_factory.getbasetemp() / "round_trip.eannot"
    read = read_hypnogram(write_hypnogram(hypnogram, path))
    assert read.labels == ["?"] * round(hypnogram.onset / 30) + hypnogram.labels


@pytest.mark.parametrize("seed", range(5))
def test_probabilities_round_trip(tmp_path, seed):
    rng = np.random.default_rng(seed)
    probabilities = rng.dirichlet(np.full(5, 0.2), 50)
    probabilities[rng.random(50) < 0.3] = np.nan
    hypnogram = Hypnogram.from_probabilities(probabilities)
    read = read_hypnogram(write_hypnogram(hypnogram, tmp_path / "night.csv"))
    assert read.labels == hypnogram.labels
    np.testing.assert_allclose(read.probabilities, probabilities, atol=1e-6)


def test_edf_annotations_satisfy_a_strict_reader(tmp_path):
    stages = np.tile([0, 0, 4, -1], 400)
    hypnogram = Hypnogram(stages, start=datetime(2021, 3, 4, 22, 5, 6))
    with pyedflib.EdfReader(str(write_hypnogram(hypnogram, tmp_path / "night.edf"))) as reader:
        onsets, durations, texts = reader.readAnnotations()
        assert reader.getStartdatetime() == hypnogram.start
    assert (len(texts), durations.sum()) == (1200, 1600 * 30)
    assert list(zip(onsets, texts, strict=True))[:3] == [
        (0, "Sleep stage W"),
        (60, "Sleep stage R"),
        (90, "Sleep stage ?"),
    ]


def test_a_truncated_annotation_file_is_refused(tmp_path):
    path = write_hypnogram(Hypnogram(np.tile([0, 2], 50)), tmp_path / "night.edf")
    path.write_bytes(path.read_bytes()[:-1000])
    with pytest.raises(InputError, match="ends in the middle"):
        read_hypnogram(path)


def test_what_cannot_be_written_truthfully_is_refused(tmp_path):
    night = nap_jax.simulate_night(0.05)
    recording = nap_jax.write_simulated_edf(night.recording, tmp_path / "night.edf")
    before = recording.read_bytes()
    for hypnogram, name, cause in [
        (night.hypnogram, "night.edf", "a recording has that name"),
        (night.hypnogram, "night.xlsx", "must end in"),
        (replace(night.hypnogram, onset=None), "night.tsv", "--recording-start"),
        (replace(night.hypnogram, onset=-60), "night.eannot", "before the recording began"),
    ]:
        with pytest.raises(InputError, match=cause):
            write_hypnogram(hypnogram, tmp_path / name)
    assert list(tmp_path.iterdir()) == [recording]
    assert recording.read_bytes() == before


def test_lights_by_the_clock_cross_midnight():
    night = Hypnogram(np.zeros(960, int), start=datetime(2020, 1, 1, 23), onset=100)
    marked = nap_jax.with_lights(night, time(22, 59), time(6))
    assert (marked.lights_off, marked.lights_on) == (-60, 7 * 3600)
    assert nap_jax.with_lights(marked, off=160).lights_off == 60
    with pytest.raises(InputError, match="no epoch lies between"):
        nap_jax.with_lights(night, time(6), time(23, 30))
    with pytest.raises(InputError, match="no clock time"):
        nap_jax.with_lights(replace(night, start=None), time(23))
