import mne
import numpy as np
import pandas as pd


def test_the_dataframe_is_the_csv_with_clock_times(result, tmp_path):
    table = result.to_dataframe()
    assert table.pop("time")[2] == pd.Timestamp("2020-01-01 23:01")
    saved = pd.read_csv(result.save(tmp_path, report=False), index_col="epoch")
    pd.testing.assert_frame_equal(table.astype({"stage": str}), saved, check_dtype=False, atol=1e-6)


def test_mne_annotations_start_at_the_first_sample_of_a_cropped_raw(result):
    raw = mne.io.RawArray(np.zeros((1, 1800)), mne.create_info(1, 1), first_samp=50, verbose=False)
    codes = {label: n for n, label in enumerate(["W", "N1", "N2", "N3", "REM", "?"])}
    raw.set_annotations(result.to_mne())
    events, _ = mne.events_from_annotations(raw, codes, verbose=False)
    assert events[:, 0].tolist() == list(range(50, 1850, 30))
    assert events[:, 2].tolist() == [codes[label] for label in result.hypnogram.labels]


def test_yasa_gets_the_stages_the_clock_and_the_probabilities(result):
    theirs, ours = result.to_yasa(), result.hypnogram
    assert theirs.as_int().tolist() == np.where(ours.stages < 0, -2, ours.stages).tolist()
    assert theirs.start == ours.start
    np.testing.assert_allclose(theirs.proba["REM"], np.nan_to_num(ours.probabilities[:, 4]))
