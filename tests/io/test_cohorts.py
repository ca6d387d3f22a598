import numpy as np
import pytest

from nap_jax import InputError, read_nights
from nap_jax.io.cohorts import ScoredRecording, find_cohort, from_manifest
from nap_jax.io.spreadsheet import read_sheet

MANIFEST = "recording,hypnogram,subject\né/a.edf,a.txt,S1\nb.edf,b.txt,s1\n"
TABLE = "subject,night,epoch,stage,alpha\na,1,1,N2,2.5\na,1,0,W,1.5\na,2,0,?,\n"


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).touch()


def manifest(folder, text, encoding="utf-8"):
    touch(folder, "é/a.edf", "a.txt", "b.edf", "b.txt")
    (folder / "cohort.csv").write_text(text, encoding)
    return from_manifest(read_sheet(folder / "cohort.csv", "subject"))


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (MANIFEST, "utf-8-sig"),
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
