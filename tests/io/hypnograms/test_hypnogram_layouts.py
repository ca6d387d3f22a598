"""Each layout that users bring, on small files written here."""

import codecs
from datetime import datetime, time

import edfio
import numpy as np
import pytest

from nap_jax import InputError, read_hypnogram
from nap_jax.core.hypnogram import undated

NIGHT = "W W N1 N2 N3 REM"


@pytest.fixture
def read(tmp_path):
    def read(content, name="night.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_hypnogram(tmp_path / name, **options)

    return read


def spelled(hypnogram):
    return " ".join(hypnogram.labels)


def rows(layout, labels=NIGHT, step=30, first=0):
    """A line for each label, from a layout with {n}, {t}, {end}, {clock} and {label}."""
    return "".join(
        layout.format(n=n, t=t, end=t + step, label=label, clock=f"{clock:%H:%M:%S}") + "\n"
        for n, label in enumerate(labels.split())
        for t in [first + n * step]
        for clock in [datetime(2020, 1, 1, 23, 59) + np.timedelta64(t, "s").item()]
    )


SAME_NIGHT = {
    "list": rows("{label}"),
    "lower case": "stage\nwake\nWAKE\nn1\nn2\nn3\nr\n",
    "R&K letters and digits": "W\nW\n1\n2\n4\nR\n",
    "long names": "Wake\nSleep stage W\nStage 1\nNREM 2\nStage 4 sleep\nREM sleep\n",
    "ruled": "stage\n=====\n" + rows("{label}") + "=====\n",
    "three decimals": "onset,stage\n" + rows("{t}.000,{label}"),
    "with probabilities": "Epoch,Stage,WAKE,N1\n" + rows("{n},{label},0.5,0.5"),
    "one line": NIGHT.replace(" ", ","),
    "title": "Night 1, scored twice\n\n" + rows("{label}"),
    "title and header": "Hypnogram\n\nEpoch;Stage\n" + rows("{n};{label}"),
    "blank rows": ",\nepoch,stage\n" + rows("{n},{label}\n,"),
    "counter without header": rows("{n}\t{label}"),
    "pandas index": ",stage\n" + rows("{n},{label}"),
    "quoted": '"onset","stage"\r\n' + rows('"{t}","{label}"\r'),
    "decimal comma": "Onset (s);Duration (s);Stage\n" + rows("{t},0;30,0;{label}"),
    "minutes": "Time [min],Stage\n0,W\n0.5,W\n1,N1\n1.5,N2\n2,N3\n2.5,REM\n",
    "milliseconds": "onset_ms,stage\n" + rows("{t},{label}", step=30000),
    "spaces": rows("{t}   30   {label}"),
    "start and end": rows("{t},{end},{label}"),
    "stage first": "Stage|Start|End\n" + rows("{label}|{t}|{end}"),
    "unsorted": "onset,stage\n" + "".join(rows("{t},{label}").splitlines(True)[::-1]),
    "changes only": "onset,stage\n0,W\n60,N1\n90,N2\n120,N3\n150,REM\n",
    "footer": "onset,stage\n" + rows("{t},{label}") + "Total,6\n",
    "unknown titles": "Sekunden,Phase\n" + rows("{t},{label}"),
    "DCSM": "0,60,W\n60,30,N1\n90,30,N2\n120,30,N3\n150,30,REM\n",
    "Luna annot": "# N1 | light\narousal\t.\tC3\t95\t99\t.\n"
    + rows("{label}\t.\t.\t{t}\t{end}\t."),
    "Luna annot with header": "class\tinstance\tchannel\tstart\tstop\tmeta\n"
    + rows("{label}\t.\t.\t{t}\t+30\t."),
    "BIDS": "onset\tduration\tstage\n" + rows("{t}\t30\t{label}") + "95\t3\tn/a\n",
    "artefact in N2": "onset,duration,event\n" + rows("{t},30,{label}") + "90,30,Artefact\n",
}


@pytest.mark.parametrize("layout", SAME_NIGHT)
def test_tables_as_people_save_them(read, layout):
    assert spelled(read(SAME_NIGHT[layout])) == NIGHT


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "latin-1"])
def test_noxturnal_matches_whole_labels_in_any_encoding(read, encoding):
    text = """Heure de début,Heure de fin,Événement,Durée,
[],[],[],[s],
15/01/2016 23:59:30,16/01/2016 00:00:00,Éveil,30,
15/01/2016 23:59:38,15/01/2016 23:59:41,Micro-éveil,3,
16/01/2016 00:00:00,16/01/2016 00:00:30,N2,30,
16/01/2016 00:00:05,16/01/2016 00:00:05,Activity-REMstart,0,
"""
    hypnogram = read(text.encode(encoding), "night.csv")
    assert (spelled(hypnogram), hypnogram.onset) == ("W N2", None)
    assert hypnogram.start == datetime(2016, 1, 15, 23, 59, 30)


@pytest.mark.parametrize(
    ("first", "second", "start"),
    [
        ("01/02/2020 23:59:30", "02/02/2020 00:00:00", datetime(2020, 2, 1, 23, 59, 30)),
        ("1/2/2020 11:59:30 PM", "1/3/2020 12:00:00 AM", datetime(2020, 1, 2, 23, 59, 30)),
        ("2020-01-02T01:00:00", "2020-01-02T01:00:30", datetime(2020, 1, 2, 1)),
        ("01/02/2020 01:00:00", "01/02/2020 01:00:30", undated(time(1))),
        ("23.59.30", "00.00.00", undated(time(23, 59, 30))),
    ],
)
def test_a_date_is_kept_only_where_it_is_certain(read, first, second, start):
    hypnogram = read(f"time,stage\n{first},W\n{second},N1\n")
    assert (spelled(hypnogram), hypnogram.start) == ("W N1", start)


def test_remlogic_crosses_midnight_and_keeps_its_gaps(read):
    hypnogram = read("""RemLogic Event Export
Patient:\tX
Recording Date:\t01/01/2008

Events Included:
SLEEP-REM
SLEEP-S0

Sleep Stage\tTime [hh:mm:ss]\tEvent\tDuration[s]\tLocation
W\t23:59:14\tSLEEP-S0\t30\tROC-LOC
S4\t23:59:44\tSLEEP-S4\t30\tROC-LOC
S4\t23:59:50\tMCAP-A1\t60\tEEG-F4-C4
MT\t00:00:44\tSLEEP-MT\t30\tROC-LOC
R\t00:01:14\tSLEEP-REM\t30\tROC-LOC
""")
    assert spelled(hypnogram) == "W N3 ? ? REM"
    assert hypnogram.start == undated(time(23, 59, 14))
    assert hypnogram.warnings == ("1 epochs are missing from the file and count as unscored.",)


def test_domino(read):
    head = (
        "Signal ID: SchlafProfil\\profil\nStart Time: 01.01.2020 23:58:47\nUnit: \nRate: 30 s\n\n"
    )
    hypnogram = read(head + rows("{clock},000; {label}", "A Wake Wake N1 Artefact Rem"))
    assert (spelled(hypnogram), hypnogram.start) == ("? W W N1 ? REM", undated(time(23, 59)))


def test_a_long_preamble_does_not_hide_the_times(read):
    hypnogram = read("Key: value\n" * 9 + "23:57:00,000; Wake\n23:57:30,000; N1\n")
    assert (spelled(hypnogram), hypnogram.start) == ("W N1", undated(time(23, 57)))


def test_hmc_has_onsets_a_clock_and_lights(read):
    hypnogram = read(
        "Date, Time, Recording onset, Duration, Annotation, Linked channel\n"
        + rows("01.01.01, {clock}, {t}, 30, Sleep stage {label}, ", "W W N1 R", first=60)
        + "01.01.01, 00.00.33, 93.4, 0, Lights off, EEG F4-A1\n"
        + "01.01.01, 00.01.50, 170, 0, Lights on, EEG Fpz-Cz\n"
    )
    assert (spelled(hypnogram), hypnogram.onset) == ("W W N1 REM", 60)
    assert hypnogram.start.time() == time(0, 0)
    assert (hypnogram.lights_off, hypnogram.lights_on) == pytest.approx((33.4, 110))


def test_times_from_zero_are_elapsed_time(read):
    hypnogram = read("time,stage\n00:00:00,W\n00:00:30,N1\n")
    assert (hypnogram.start, hypnogram.onset) == (None, 0)


@pytest.mark.parametrize("header", ["onset,stage\n", "Sekunden,stage\n", ""])
def test_a_missing_row_is_a_gap_and_not_a_shift(read, header):
    hypnogram = read(header + "600,W\n630,W\n660,N2\n720,N2\n750,N2\n")
    assert (spelled(hypnogram), hypnogram.onset) == ("W W N2 ? N2 N2", 600)
    assert spelled(read("epoch,stage\n1,W\n2,\n4,N2\n")) == "W ? ? N2"


@pytest.mark.parametrize(
    ("codes", "entries"),
    [
        ("aasm", "0 1 2 3 3 4 -1"),
        ("nsrr", "0 1 2 3 4 5 9"),
        ("ucd", "0 2 3 4 5 1 8"),
        ("dreams-aasm", "5 3 2 1 1 4 0"),
        ("dreams-rk", "5 3 2 1 0 4 -1"),
    ],
)
def test_integer_codes(read, codes, entries):
    repeats = 6 if codes.startswith("dreams") else 1
    text = "[Hypnogram]\n" + "".join(f"{entry}\n" * repeats for entry in entries.split())
    assert spelled(read(text, codes=codes)) == "W N1 N2 N3 N3 REM ?"
    with pytest.raises(InputError, match="--codes, one of aasm, nsrr, isruc, dreams-aasm"):
        read(text)


def test_codes_leave_a_file_of_labels_alone(read):
    assert spelled(read(rows("{label}"), codes="dreams-rk")) == NIGHT


def test_shorter_epochs_go_to_the_stage_that_fills_most_then_to_the_first(read):
    twenties = "W N1 N2 N2 N3 REM"
    assert spelled(read(rows("{label}", twenties), epoch_seconds=20)) == "W N2 N2 REM"
    assert spelled(read("onset,stage\n" + rows("{t},{label}", twenties, 20))) == "W N2 N2 REM"
    fives = read(rows("{t},5,{label}", "N2 N2 N2 W W W N1 N3 N3 N3 W W REM", 5))
    assert spelled(fives) == "N2 N3"
    assert any("5 s at the ends" in warning for warning in fives.warnings)


def test_a_short_first_epoch_does_not_shift_the_grid(read):
    hypnogram = read("0,13,W\n13,30,N1\n43,30,N2\n73,30,N3\n")
    assert (spelled(hypnogram), hypnogram.onset) == ("N1 N2 N3", 13)


def test_of_two_stage_columns_the_human_one_is_read_or_the_user_chooses(read):
    text = "onset\tduration\tstage_ai\tstage_hum\n0\t30\t1\t0\n30\t30\t2\t8\n"
    assert spelled(read(text, codes="aasm")) == "W ?"
    assert spelled(read(text, codes="aasm", column="stage_ai")) == "N1 N2"
    with pytest.raises(InputError, match=r"'stage_ai', 'stage_b'.*--column"):
        read(text.replace("hum", "b"), codes="aasm")


def nsrr(*events):
    tags = ("EventType", "EventConcept", "Start", "Duration")
    fields = ("".join(f"<{t}>{v}</{t}>" for t, v in zip(tags, e, strict=True)) for e in events)
    scored = "".join(f"<ScoredEvent>{event}</ScoredEvent>" for event in fields)
    return f"<PSGAnnotation><ScoredEvents>{scored}</ScoredEvents></PSGAnnotation>"


def test_nsrr_xml(read):
    text = '<?xml version="1.0" encoding="UTF-16"?>' + nsrr(
        ("", "Recording Start Time", 0, 180),
        ("Arousals|Arousals", "Arousal|Arousal ()", 61.5, 4),
        ("Stages|Stages", "Wake|0", "0.0", "60.0"),
        ("Stages|Stages", "Stage 4 sleep|4", 60, 30),
        ("Stages|Stages", "Unscored|9", 90, 30),
        ("Stages|Stages", "REM sleep|5", 120, 30),
    )
    assert spelled(read(codecs.encode(text, "utf-16"), "night.xml")) == "W W N3 ? REM"


@pytest.mark.parametrize(("seconds", "expected"), [(30, "W N3 REM"), (20, "W REM")])
def test_profusion_xml(read, seconds, expected):
    stages = "".join(f"<SleepStage>{code}</SleepStage>" for code in (0, 4, 5))
    text = f"<C><EpochLength>{seconds}</EpochLength><SleepStages>{stages}</SleepStages></C>"
    assert spelled(read(text, "night.xml")) == expected


def test_annotations_inside_a_recording(tmp_path):
    notes = [(30, None, "Sleep stage W"), (40, None, "Lights off@@C3"), (90, None, "Sleep stage 2")]
    edf = edfio.Edf(
        [edfio.EdfSignal(np.arange(120.0), 1)],
        starttime=time(22, 30),
        annotations=[edfio.EdfAnnotation(*note) for note in [*notes, (95, 3, "Arousal")]],
    )
    edf.write(tmp_path / "night.edf")
    hypnogram = read_hypnogram(tmp_path / "night.edf")
    assert (spelled(hypnogram), hypnogram.onset, hypnogram.lights_off) == ("W W N2", 30, 10)
    assert hypnogram.start == undated(time(22, 30, 30))


def test_physionet_2018_scoring_starts_late_and_holds_to_the_end(tmp_path):
    wfdb = pytest.importorskip("wfdb")
    (tmp_path / "tr.hea").write_text("tr 1 200 66000\ntr.mat 16+24 1/uV 16 0 0 0 0 C3-M2\n")
    notes = {180: "W", 240: "N2", 250: "(arousal_rera", 255: "arousal_rera)", 270: "R"}
    samples, texts = 200 * np.array(list(notes)), list(notes.values())
    annotation = wfdb.Annotation("tr", "arousal", samples, ['"'] * 5, aux_note=texts)
    wfdb.write_annotations(tmp_path / "tr.arousal", annotation)
    hypnogram = read_hypnogram(tmp_path / "tr.arousal")
    assert (spelled(hypnogram), hypnogram.onset) == ("W W N2 REM REM", 180)


def test_dod_hdf5_and_scorers(read, tmp_path):
    assert spelled(read("[-1, 0, 4]", "scorer.json", codes="aasm")) == "? W REM"
    h5py = pytest.importorskip("h5py")
    with h5py.File(tmp_path / "night.h5", "w") as file:
        file["hypnogram"] = [-1, 0, 4]
    assert spelled(read_hypnogram(tmp_path / "night.h5")) == "? W REM"


REFUSED = {
    "holds no sleep stages": "",
    "line 2 has 'N5'": "W\nN5\nN2\n",
    "line 3 has 'Light'": "onset,stage\n0,W\n30,Light\n60,N2\n",
    "at 30 s has 'Leicht'": "onset,duration,event\n0,30,W\n30,60,Leicht\n90,30,N2\n",
    "line 3 has 'soon'": "onset,stage\n0,W\nsoon,N1\n60,N2\n",
    "line 2 has '#REF!'": "onset,stage\n#REF!,0\n30,1\n60,2\n",
    "line 2 has 'x'": "epoch,stage\nx,W\n2,N1\n3,N2\n",
    "without thousands separators": "onset;stage\n960;W\n990;W\n1.020;W\n1.050;N1\n",
    "at 30 s has 'Light'": "onset,event\n0,Wake\n30,Light\n300,REM\n600,Light\n",
    "reaches inf s": "epoch,stage\n1,W\n1e308,N1\n",
    "two different stages 30 s": "0,60,W\n30,30,N1\n60,30,N2\n90,30,N2\n",
    "ends before it starts": "onset,duration,stage\n0,-30,W\n",
    "limit of 7 days": "onset,duration,stage\n0,1e15,W\n",
    "less than one epoch": "onset,duration,stage\n0,0.5,W\n0.5,0.5,N1\n",
    "times must be in seconds": "onset,stage\n0,W\n7680,W\n15360,W\n",
    "neither seconds nor hh:mm:ss": "time,stage\n23:00,W\n23:00,W\n23:01,N1\n",
    "jumps by 12 hours": "time,stage\n12:59:30,W\n01:00:00,W\n",
    "7 is not a stage in the 'aasm' codes": "0\n7\n",
    "entities": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
    "not well-formed XML": "<a>",
    "Start is 'x'": nsrr(("Stages|Stages", "Wake|0", "x", 30)),
    "save it as CSV": b"PK\x03\x04\x14\x00\x00\x00\x08",
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_refusal_names_the_file_and_the_cause(read, cause):
    with pytest.raises(InputError, match=f"night.txt: .*{cause}"):
        read(REFUSED[cause], codes="aasm")
