import io
import json
import subprocess
import sys
import tracemalloc
from datetime import date, datetime, time
from pathlib import Path

import edfio
import numpy as np
import pytest

from nap_jax.core.errors import InputError
from nap_jax.io.edf_header import is_annotations_only
from nap_jax.io.recordings import open_recording
from nap_jax.workflows.load import load_recording

START = datetime(2021, 3, 2, 22, 30, 15)
TRUTH = np.random.default_rng(0).normal(0, 30, (2, 6000))
# (first byte, width) in the main header, and for the first of two signals.
FIELDS = {
    "version": (0, 8),
    "recording": (88, 80),
    "date": (168, 8),
    "time": (176, 8),
    "header_size": (184, 8),
    "reserved": (192, 44),
    "n_records": (236, 8),
    "duration": (244, 8),
    "n_signals": (252, 4),
    "label": (256, 16),
    "unit": (448, 8),
    "physical_min": (464, 8),
    "physical_max": (480, 8),
    "digital_min": (496, 8),
    "n_samples": (688, 8),
}


def stored(bdf=False, annotations=None, rows=TRUTH, **fields):
    """A minute at 100 Hz, written by edfio, with some header fields then overwritten."""
    container, signal = (edfio.Bdf, edfio.BdfSignal) if bdf else (edfio.Edf, edfio.EdfSignal)
    signals = [
        signal(row, 100, label=label, physical_dimension="uV", physical_range=(-250.5, 300.5))
        for label, row in zip(("C4-M1", "E1-M2"), rows, strict=False)
    ]
    file = io.BytesIO()
    container(
        signals,
        recording=edfio.Recording(startdate=START.date()),
        starttime=START.time(),
        annotations=annotations,
    ).write(file)
    data = bytearray(file.getvalue())
    for name, value in fields.items():
        at, width = FIELDS[name]
        data[at : at + width] = value.ljust(width)
    return bytes(data)


def with_onsets(onsets, reserved=b"EDF+D"):
    """One signal in 1 s records that start at the given times."""
    data = stored(
        rows=TRUTH[:1], annotations=[edfio.EdfAnnotation(0, None, "x" * 30)], reserved=reserved
    )
    records = np.frombuffer(data[768:], np.uint8).reshape(60, -1)
    notes = [f"+{onset}\x14\x14".encode().ljust(records.shape[1] - 200, b"\0") for onset in onsets]
    return data[:768] + b"".join(
        record[:200].tobytes() + note for record, note in zip(records, notes, strict=True)
    )


@pytest.fixture
def opened(tmp_path):
    def open_bytes(data, name="night.edf"):
        (tmp_path / name).write_bytes(data)
        return open_recording(tmp_path / name)

    return open_bytes


def assert_true_samples(source, n_samples=6000):
    for lead, truth in zip(source.leads, TRUTH, strict=True):
        samples = lead.read()
        assert (lead.rate, samples.dtype) == (100, np.float32)
        np.testing.assert_allclose(samples, truth[:n_samples], atol=0.005)


@pytest.mark.parametrize("name", ["night.edf", "night.BDF", "night.rec", "night"])
@pytest.mark.parametrize("bdf", [False, True])
def test_the_content_tells_edf_from_bdf(opened, name, bdf):
    source = opened(stored(bdf), name)
    assert_true_samples(source)
    assert (source.seconds, source.start, source.repairs) == (60, START, ())


@pytest.mark.parametrize(
    ("fields", "noted"),
    [
        ({"version": b"0\xa0"}, "version"),
        ({"n_records": b"-1"}, "number of records"),
        ({"n_records": b"40"}, "number of records"),
        ({"n_records": b""}, "number of records"),
        ({"header_size": b"512"}, "header size"),
        ({"header_size": b"1024"}, "header size"),
        ({"duration": b"1,0"}, "record duration"),
        ({"time": b"22:30:15"}, "start time"),
        ({"physical_min": b"-250,5"}, "physical minimum"),
        ({"digital_min": b"-32768.0"}, "digital minimum"),
    ],
)
def test_a_header_is_repaired_and_the_repair_is_noted(opened, fields, noted):
    source = opened(stored(**fields))
    assert_true_samples(source)
    assert source.start == START
    (repair,) = source.repairs + source.leads[0].repairs
    assert noted in repair


def test_padding_after_the_header_is_skipped(opened):
    data = stored(header_size=b"1024")
    assert_true_samples(opened(data[:768] + bytes(256) + data[768:]))


def test_fields_may_be_padded_with_nul(opened):
    data = stored()
    assert_true_samples(opened(data[:768].replace(b"  ", b"\0\0") + data[768:]))


def test_a_file_cut_short_keeps_its_whole_records(opened):
    source = opened(stored()[:-500])
    assert_true_samples(source, 5800)
    assert len(source.repairs) == 2


@pytest.mark.parametrize(
    "fields",
    [{"time": b"22.30.60"}, {"date": b"00.00.00", "recording": b""}, {"date": b"01.01.85"}],
)
def test_a_doubtful_start_is_unknown_and_stops_nothing(opened, fields):
    source = opened(stored(**fields))
    assert_true_samples(source)
    assert source.start is None
    assert "start is unknown" in source.repairs[0]


@pytest.mark.parametrize(
    ("unit", "microvolts"),
    [
        *((unit, 1) for unit in (b"uv", b"", b"\xb5V", b"\xc2\xb5V", b"\xce\xbcV")),
        (b"mV", 1e3),
        (b"Volts", 1e6),
        (b"kOhm", None),
    ],
)
def test_units(opened, unit, microvolts):
    assert opened(stored(unit=unit)).leads[0].microvolts_per_unit == microvolts


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"physical_min": b"300.5"}, "physical minimum"),
        ({"physical_max": b"nan"}, "physical maximum"),
        ({"digital_min": b"32767"}, "digital minimum"),
    ],
)
def test_an_unknowable_scale_spoils_only_its_own_signal(opened, fields, named):
    broken, sound = opened(stored(**fields)).leads
    assert named in broken.defect
    assert sound.defect is None


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"version": b"PK"}, "EDF or BDF header"),
        ({"duration": b"0"}, "'record duration'"),
        ({"n_samples": b"many"}, "'samples per record'"),
        ({"n_signals": b"-1"}, "'number of signals'"),
        ({"header_size": b"1168"}, "'header size'"),
        ({"n_signals": b"9999"}, "limit is 512"),
        ({"n_signals": b"500"}, "middle of its header"),
        ({"n_records": b"99999999"}, "limit is 7"),
        ({"n_records": b"-1", "duration": b"99999"}, "limit is 7"),
        ({"duration": b"1e-9"}, "sampling rate"),
        ({"n_samples": b"99999999"}, "first data record"),
    ],
)
def test_what_cannot_be_known_or_is_absurd_is_refused(opened, fields, cause):
    with pytest.raises(InputError, match=rf"night\.edf: .*{cause}"):
        opened(stored(**fields))


@pytest.mark.parametrize("reserved", [b"EDF+D", b"EDF+C"])
def test_samples_after_a_gap_keep_their_time(opened, reserved):
    source = opened(with_onsets([n + 0.25 + 90 * (n >= 30) for n in range(60)], reserved))
    expected = np.concatenate([TRUTH[0, :3000], np.full(9000, np.nan), TRUTH[0, 3000:]])
    np.testing.assert_allclose(source.leads[0].read(), expected, atol=0.005)
    assert (source.seconds, source.start) == (150, START.replace(microsecond=250_000))


def test_tiny_gaps_add_up(opened):
    source = opened(with_onsets([round(n * 1.005, 3) for n in range(60)]))
    assert source.seconds == pytest.approx(60.295, abs=0.02)


def test_disordered_onsets_are_refused_only_if_the_file_may_have_gaps(opened):
    assert opened(with_onsets([0] * 60, b"EDF+C")).seconds == 60
    for data in (with_onsets([0] * 60), stored(reserved=b"EDF+D")):
        with pytest.raises(InputError, match="onsets"):
            opened(data)


@pytest.mark.parametrize("onset", [600_000, 10**11])
def test_a_small_file_cannot_claim_days_of_gap(opened, onset):
    with pytest.raises(InputError, match="gaps are over"):
        opened(with_onsets([*range(59), onset]))


def test_repeated_labels_become_distinct_and_control_codes_are_removed(opened):
    assert [lead.label for lead in opened(stored(label=b"E1-M2")).leads] == ["E1-M2", "E1-M2 #2"]
    assert opened(stored(label=b"\x1b[2JEEG\n")).leads[0].label == "[2JEEG"


def test_a_hypnogram_is_told_from_a_recording(tmp_path):
    hypnogram, night, junk = (tmp_path / f"{name}.edf" for name in ("hypnogram", "night", "junk"))
    edfio.Edf([], annotations=[edfio.EdfAnnotation(0, 30, "Sleep stage W")]).write(hypnogram)
    night.write_bytes(with_onsets(range(60)))
    junk.write_bytes(b"junk")
    assert [is_annotations_only(path) for path in (hypnogram, night, junk)] == [True, False, False]
    with pytest.raises(InputError, match="only annotations"):
        open_recording(hypnogram)


def test_decoding_one_signal_takes_no_memory_for_the_others(tmp_path):
    rows = np.random.default_rng(0).normal(size=(40, 120_000))
    edfio.Bdf([edfio.BdfSignal(row, 100) for row in rows]).write(tmp_path / "wide.bdf")
    tracemalloc.start()
    samples = open_recording(tmp_path / "wide.bdf").leads[7].read()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(samples, rows[7], atol=1e-5)
    assert peak < (tmp_path / "wide.bdf").stat().st_size / 4


@pytest.mark.filterwarnings("ignore:::edfio")
def test_real_files_read_as_edfio_reads_them(real_data):
    paths = sorted(real_data.glob("files/*/*.[eb]df"))
    assert len(paths) == 7
    for path in paths:
        theirs = (edfio.read_bdf if path.suffix == ".bdf" else edfio.read_edf)(path)
        source = open_recording(path)
        assert source.start.time() == theirs.starttime
        for lead, signal in zip(source.leads, theirs.signals, strict=True):
            assert lead.rate == pytest.approx(signal.sampling_frequency)
            np.testing.assert_allclose(lead.read(), signal.data, rtol=1e-6, atol=1e-12)
    start = open_recording(real_data / "files/edf/test_subsecond.edf").start
    assert (start.date(), start.time()) == (date(2020, 1, 24), time(4, 5, 56, 394_531))


def test_reported_quirks_read_as_their_generator_says(real_data, tmp_path):
    generator = real_data.parent / "tools" / "make_edf_quirks.py"
    if not generator.exists():
        pytest.skip("the generator of awkward EDF files is not beside the data")
    subprocess.run([sys.executable, generator, tmp_path], check=True, capture_output=True)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    assert len(manifest) == 54
    assert is_annotations_only(tmp_path / "hypnogram_only.edf")
    del manifest["hypnogram_only.edf"]

    with np.load(tmp_path / "truth.npz") as archive:
        truth = dict(archive)
    for name, facts in manifest.items():
        source = open_recording(tmp_path / name)
        assert [lead.rate for lead in source.leads] == pytest.approx(facts["fs"]), name
        assert (source.start and source.start.isoformat()) == facts["start"], name
        assert (source.leads[0].defect is not None) == (name == "eeg_phys_equal.edf")
        for index in facts["check"]:
            lead = source.leads[index]
            samples = lead.read()
            if onsets := facts["record_onsets"]:
                assert np.isnan(samples).sum() == len(samples) - len(onsets) * lead.rate
                samples = samples.reshape(-1, int(lead.rate))[np.array(onsets, int)].ravel()
            if (name, index) != ("unit_lies.edf", 0):  # Only the signal can show that.
                assert lead.microvolts_per_unit == facts["uv_per_unit"][index], name
            microvolts = samples * facts["uv_per_unit"][index]
            np.testing.assert_allclose(microvolts, truth[f"{name}/{index}"], atol=1e-4)

    loaded = {name: load_recording(tmp_path / name) for name in manifest}
    assert {name for name in loaded if loaded[name].dropped} == {
        "eeg_phys_equal.edf",
        "flat_channel.edf",
    }
    corrected = loaded["unit_lies.edf"].channels[0].samples
    np.testing.assert_allclose(corrected, truth["unit_lies.edf/0"], atol=1e-4)
    assert loaded["plus_d_gap.edf"].channels[0].usable.tolist() == [True, False, False, False, True]


def test_mutated_files_end_in_a_recording_or_a_refusal(tmp_path):
    pytest.importorskip("resource")
    script = Path(__file__).parents[2] / "experiments" / "fuzz_recordings.py"
    run = subprocess.run(
        [sys.executable, script, "--quick", "--keep", tmp_path], capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    counts = json.loads(run.stdout.splitlines()[-1])
    assert min(counts["read"], counts["refused"]) > 200
