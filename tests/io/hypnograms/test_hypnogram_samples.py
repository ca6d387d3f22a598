"""The readers on real files."""

import numpy as np
import pytest

from nap_jax import InputError, load_recording, read_hypnogram
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.evaluation.alignment import align


@pytest.mark.parametrize(
    ("name", "codes", "counts"),
    [
        ("files/nox/noxturnal_events_example_unicode.csv", None, [213, 66, 466, 364, 249]),
        ("files/nox/noxturnal_events_example_unicode_3.csv", None, [310, 31, 446, 246, 195]),
        ("files/remlogic/nfle1.txt", None, [23, 11, 425, 279, 217]),
        ("files/remlogic/nfle23.txt", None, [85, 33, 496, 186, 147]),
        ("files/bids/sub-1_task-Sleep_acq-psg_events.tsv", "aasm", [200, 57, 398, 172, 87]),
        ("files/dod/scorer_1_095d6e40.json", "aasm", [112, 525, 438, 98, 19]),
        ("ucd/ucddb018_stage.txt", "ucd", [328, 58, 280, 137, 19]),
    ],
)
def test_counts(real_data, name, codes, counts):
    assert list(read_hypnogram(real_data / name, codes=codes).counts().values())[:5] == counts


def test_sleep_edf_equals_the_benchmark_labels(real_data):
    paths = sorted(real_data.glob("sleep-edf/hypnograms/*.edf"))
    assert len(paths) == 36
    for path in paths:
        hypnogram = read_hypnogram(path)
        with np.load(real_data / f"sleep-edf/nights/{path.name[:6]}.npz") as night:
            first = int(night["first_epoch"]) - round(hypnogram.onset / 30)
            read = hypnogram.window(first, first + len(night["stages"]))
            np.testing.assert_array_equal(read, night["stages"], err_msg=path.name)


def test_an_excerpt_aligns_by_clock_with_its_own_night_only(real_data):
    recording = load_recording(real_data / "sleep-edf/SC4001-excerpt.edf")
    excerpt = Hypnogram(np.zeros(recording.n_epochs, int), start=recording.start)
    folder = real_data / "sleep-edf/hypnograms"
    aligned = align(excerpt, read_hypnogram(folder / "SC4001EC-Hypnogram.edf"))
    assert (aligned.basis, aligned.offset) == ("clock", 861 * 30)
    assert np.bincount(aligned.truth).tolist() == [161, 5, 28, 38]
    with pytest.raises(InputError, match="same night"):
        align(excerpt, read_hypnogram(folder / "SC4002EC-Hypnogram.edf"))
