from pathlib import Path

import numpy as np
import pytest

from nap_jax import InputError, read_nights
from nap_jax.io.cohorts import ScoredRecording, find_cohort, read_cohort

MANIFEST = "recording,hypnogram,subject\né/a.edf,a.txt,S1\nb.edf,b.txt,s1\n"
TABLE = "subject,night,epoch,stage,alpha\na,1,1,N2,2.5\na,1,0,W,1.5\na,2,0,?,\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).touch()


def manifest(folder, text, encoding="utf-8"):
    touch(folder, "é/a.edf", "a.txt", "b.edf", "b.txt")
    (folder / "cohort.csv").write_text(text, encoding)
    return read_cohort(folder / "cohort.csv")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MANIFEST, "utf-8-sig"),
        (MANIFEST.replace("é", "e\N{COMBINING ACUTE ACCENT}"), "utf-8"),
        (MANIFEST.replace(",", "\t"), "utf-16"),
        ("Our cohort;;\n\n" + MANIFEST.replace(",", " ; ").replace("/", "\\") + ";;\n", "cp1252"),
        (MANIFEST.replace("subject", '"Subject",notes').replace("S1", 'S1,"two\nlines"'), "utf-8"),
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text, encoding):
    assert manifest(tmp_path, text, encoding) == [
        ScoredRecording(tmp_path / "é/a.edf", tmp_path / "a.txt", "s1"),
        ScoredRecording(tmp_path / "b.edf", tmp_path / "b.txt", "s1"),
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("b.edf", "c.edf", r"line 3 names .*c\.edf, which is not a file"),
        ("b.edf", "é/../é/a.edf", "lines 2 and 3 name the same recording"),
        (",s1", ",", "line 3 has no subject"),
        (",s1", ",Doe, J", "line 3 has more cells"),
        ("hypnogram", "scoring", "one column titled hypnogram"),
        ("subject", "person", "a column titled subject"),
    ],
)
def test_a_faulty_manifest_is_refused_by_line(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"cohort.csv: .*{message}"):
        manifest(tmp_path, MANIFEST.replace(old, new))


def test_folders_pair_recordings_with_hypnograms_and_subjects(tmp_path):
    touch(tmp_path, "sc/SC4001E0-PSG.edf", "sc/SC4001EC-Hypnogram.edf")
    touch(tmp_path, "sc/SC4002E0-PSG.edf", "sc/SC4002EH-Hypnogram.edf", "other/subject2.edf")
    touch(tmp_path, "subject1.edf", "HypnogramAASM_subject1.txt", "HypnogramR&K_subject1.txt")
    assert [(night.hypnogram.name, night.subject) for night in find_cohort(tmp_path)] == [
        ("SC4001EC-Hypnogram.edf", "SC400"),
        ("SC4002EH-Hypnogram.edf", "SC400"),
        ("HypnogramAASM_subject1.txt", "subject1"),
    ]
    touch(tmp_path, "subject10.edf")
    with pytest.raises(InputError, match=r"subject10\.edf: it needs one HypnogramAASM_subject10"):
        find_cohort(tmp_path)


def people(folder, *recordings):
    """The recordings of each subject, after giving each an NSRR and an ISRUC hypnogram."""
    for path in map(Path, recordings):
        touch(folder, path, path.with_name(f"{path.stem}_1.txt"), f"xml/{path.stem}-nsrr.xml")
    nights = read_cohort(folder)
    return sorted(
        sorted(str(n.recording.relative_to(folder)) for n in nights if n.subject == subject)
        for subject in {night.subject for night in nights}
    )


@pytest.mark.parametrize(
    "expected",
    [
        [["1/shhs1-200001.edf", "2/shhs2-200001.edf"], ["1/shhs1-200002.edf"]],
        [["mros-visit1-aa0001.edf", "mros-visit2-aa0001.edf"], ["mros-visit1-bb0001.edf"]],
        [["chat-baseline-300001.edf", "chat-followup-300001.edf"], ["mesa-sleep-300001.edf"]],
        [["abc-baseline-900001.edf", "abc-month09-900001.edf"], ["sof-visit-8-00001.edf"]],
        [["I/1/1.rec"], ["I/2/2.rec"], ["II/1/1/1.rec", "II/1/2/2.rec"], ["III/1/1.rec"]],
        [["II/1/1.rec", "II/1/2.rec"], ["II/2/1.rec", "II/2/2.rec"], ["II/3/1.rec", "II/3/2.rec"]],
        [["subgroupI/raw/1.rec"], ["subgroupI/raw/2.rec"], ["subgroupIII/raw/1.rec"]],
        [["subject3/1/1.edf", "subject3/2/2.edf"], ["subject4/1/1.edf"]],
    ],
)
def test_visits_are_one_person_and_namesakes_are_not(tmp_path, expected):
    assert people(tmp_path, *(night for person in expected for night in person)) == expected


def test_a_subject_is_the_same_from_any_folder_above_it(tmp_path, monkeypatch):
    people(tmp_path, "subgroupII/5/1/1.rec", "subgroupII/5/2/2.rec")
    monkeypatch.chdir(tmp_path / "subgroupII/5/2")
    assert {night.subject for top in (".", "..", tmp_path) for night in read_cohort(top)} == {
        "subgroupII/5"
    }


SLEEP_EDF = "SC4001E0-PSG.edf SC4001EC-Hypnogram.edf"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            f"{SLEEP_EDF} SC4002E0-PSG.edf SC4011E0-PSG.edf",
            r"SC4002\?\?-Hypnogram.* Likewise 1 more",
        ),
        (f"{SLEEP_EDF} SC4001EH-Hypnogram.edf", "beside it, not 2"),
        (f"{SLEEP_EDF} a/SC4001E0-PSG.edf a/SC4001EC-Hypnogram.edf", "name and subject"),
        ("a/s1/psg.edf a/s1/hypnogram.ids b/s1/psg.edf b/s1/hypnogram.ids", "name and subject"),
        ("s1/psg.edf s1/hypnogram.ids s2/psg.h5", "s2/psg.h5: it needs one hypnogram.ids"),
        ("edfs/shhs1-200001.edf", "shhs1-200001-nsrr.xml or .* anywhere in the cohort's folder"),
        ("tr03-0005.hea tr03-0005.arousal", "needs its signals, tr03-0005.mat"),
        ("SN001_sleepscoring.txt", "SN001_sleepscoring.txt: its recording is missing"),
        ("095d6e40-5f19-55b6-a0ec-6e0ad3793da0.h5", "HDF5"),
        ("lab-7-night1.edf lab-7-night1-nsrr.xml weights.h5", "no whole night of a known layout"),
    ],
)
def test_an_ambiguous_or_unfinished_folder_is_refused_with_the_cause(tmp_path, files, message):
    touch(tmp_path, *files.split())
    with pytest.raises(InputError, match=message):
        read_cohort(tmp_path)


def test_a_link_whose_file_was_never_fetched_is_refused(tmp_path):
    touch(tmp_path, "SN001_sleepscoring.txt")
    (tmp_path / "SN001.edf").symlink_to("annex/SN001.edf")
    with pytest.raises(InputError, match=r"SN001\.edf: it is a link"):
        read_cohort(tmp_path)


def test_twins_count_once_and_what_is_left_out_is_told(tmp_path):
    touch(tmp_path, "s/psg.edf", "s/psg.h5", "s/hypnogram.ids", "t/hypnogram.ids", "te01-0001.hea")
    touch(tmp_path, "SN001.edf", "SN001_sleepscoring.edf", "SN001_sleepscoring.txt")
    notes = []
    nights = read_cohort(tmp_path, warn=notes.append)
    assert [(night.recording.name, night.hypnogram.name) for night in nights] == [
        ("psg.edf", "hypnogram.ids"),
        ("SN001.edf", "SN001_sleepscoring.txt"),
    ]
    assert notes == [
        f"{tmp_path}/t/hypnogram.ids: its recording is missing, so that night is left out."
    ]


def bids(dataset, name, column="stage", cell="W"):
    stem = dataset / name.partition("_")[0] / "eeg" / name
    touch(dataset, f"{stem}_eeg.edf")
    Path(f"{stem}_events.tsv").write_text(f"onset\tduration\t{column}\n0\t30\t{cell}\n")


def test_bids_takes_only_the_recordings_that_an_expert_scored(tmp_path):
    lab = tmp_path / "lab"
    bids(lab, "sub-1_ses-1_task-sleep_run-1", "trial_type", "Sleep stage W")
    bids(lab, "sub-1_ses-2_task-sleep_run-2", "stage\tstage_auto", "W\tN1")
    bids(lab, "sub-1_ses-2_task-oddball", "trial_type", "S  1")
    bids(lab, "sub-1_ses-2_task-sleep_acq-headband", "stage_ai", "0")
    bids(lab / "derivatives/clean", "sub-1_ses-1_task-sleep_run-1")
    bids(tmp_path / "other", "sub-1_ses-1_task-sleep_run-1")
    notes = []
    nights = read_cohort(tmp_path, "nsrr", notes.append)
    assert [(night.subject, night.column, night.codes) for night in nights] == [
        ("lab/sub-1", None, "nsrr"),
        ("lab/sub-1", "stage", "nsrr"),
        ("other/sub-1", "stage", "nsrr"),
    ]
    assert ["oddball" in notes[0], "a model's" in notes[1]] == [True, True]
    touch(lab, "sub-2/eeg/sub-2_task-sleep_eeg.edf")
    with pytest.raises(InputError, match=r"no stages in sub-2_task-sleep_events\.tsv"):
        read_cohort(tmp_path)


def test_boas_names_its_people_in_the_participants_table(tmp_path):
    boas = tmp_path / "ds005555"
    for night in (1, 2, 3):
        bids(boas, f"sub-{night}_task-Sleep_acq-psg", "stage_hum\tstage_ai", "0\t1")
    with pytest.raises(InputError, match=r"participants\.tsv: it is missing"):
        read_cohort(boas)
    (boas / "participants.tsv").write_text("participant_id\tpid\nsub-1\t3\nsub-2\t3\nsub-3\tn/a\n")
    subjects = [night.subject for night in read_cohort(boas)]
    assert subjects == ["ds005555/pid-3", "ds005555/pid-3", "ds005555/sub-3"]


@pytest.mark.parametrize("text", [TABLE, TABLE.replace(",", ";").replace(".", ",")])
def test_a_feature_table_gives_each_night_in_order(tmp_path, text):
    (tmp_path / "table.csv").write_text(text)
    first, second = read_nights(tmp_path / "table.csv")
    assert (first.features, first.subject, second.subject) == (("alpha",), "a", "a")
    assert (first.values.tolist(), first.stages.tolist()) == ([[1.5], [2.5]], [0, 2])
    assert np.isnan(second.values).all()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2.5", '"2,500"', "line 2 has '2,500' under alpha"),
        ("N2", "deep", "line 2 has 'deep'"),
        ("a,2,0", "a,1,0", "an epoch is repeated"),
        (",W,", ",0,", "--codes"),
    ],
)
def test_an_ambiguous_feature_table_is_refused(tmp_path, old, new, message):
    (tmp_path / "table.csv").write_text(TABLE.replace(old, new))
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        read_nights(tmp_path / "table.csv")
