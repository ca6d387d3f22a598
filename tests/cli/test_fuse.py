import csv

import numpy as np
import pytest

import nap_jax

RNG = np.random.default_rng(0)
EEG, EOG = (RNG.dirichlet(np.ones(5), (40, *shape)) for shape in [(2, 2), (1, 1)])


def rows(path):
    with path.open() as file:
        return list(csv.DictReader(file))


def probabilities(path):
    return np.array([[row[f"p_{s}"] or "nan" for s in nap_jax.STAGES] for row in rows(path)], float)


def with_epoch_3(values):
    grid = EEG.copy()
    grid[3, 1, 0] = values
    return grid


def test_the_vote_is_the_mean_of_the_streams_present(nap, tmp_path):
    eeg, eog = with_epoch_3(np.nan), np.eye(5, dtype=int)[EOG.argmax(-1)].astype(float)
    eeg[9] = eog[9] = np.nan
    np.savez(tmp_path / "night.npz", EEG=eeg.astype("f2"), eog=eog, subject=7)
    assert nap("fuse", tmp_path / "night.npz", "-o", tmp_path, "--method", "vote").exit_code == 0
    found = probabilities(tmp_path / "night.hypnogram.csv")
    streams = np.concatenate([eeg.reshape(40, 4, 5), eog[:, 0]], axis=1)
    np.testing.assert_allclose(found[:9], np.nanmean(streams[:9], 1), atol=1e-3)
    assert rows(tmp_path / "night.hypnogram.csv")[9]["stage"] == "?"


def test_the_command_equals_python_and_a_bad_file_stops_no_other(nap, tmp_path):
    for folder in ("a", "b"):
        nap_jax.write_streams(
            nap_jax.Streams({"eeg": EEG, "eog": EOG}), tmp_path / folder / "n.npz"
        )
    (tmp_path / "a" / "bad.npz").write_text("not numpy")
    result = nap("fuse", tmp_path, "-o", tmp_path / "out", "--json")
    assert (result.exit_code, result.json["fused"], result.json["failed"]) == (1, 2, 1)
    assert "bad.npz: it is damaged" in result.stderr
    expected = nap_jax.fuse({"eeg": EEG, "eog": EOG}).probabilities
    for name in ("a_n", "b_n"):
        found = probabilities(tmp_path / "out" / f"{name}.hypnogram.csv")
        np.testing.assert_allclose(found, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"eeg": np.log(EEG)}, "'eeg' at epoch 0 is negative"),
        ({"eeg": EEG, "eog": EOG * 7}, "'eog' at epoch 0 does not sum to 1"),
        ({"eeg": with_epoch_3([np.inf, 0, 0, 0, 0])}, "epoch 3 does not sum to 1"),
        ({"eeg": with_epoch_3([np.nan, 1, 0, 0, 0])}, "epoch 3 is NaN for only some"),
        ({"eeg": with_epoch_3(0)}, "epoch 3 is all zeros"),
        ({"eeg": EEG[:, 0]}, "'eeg' has shape (40, 2, 5)"),
        ({"eeg": EEG[..., :4]}, "'eeg' has shape (40, 2, 2, 4)"),
        ({"eeg": EEG.astype(str)}, "not probabilities"),
        ({"eeg": EEG, "eog": EOG[:39]}, "'eog' has 39 epochs"),
        ({"eeg": EEG, "stages": np.full(40, 5)}, "'stages' holds 5"),
        ({"eeg": EEG * np.nan}, "every probability is NaN"),
        ({"stages": np.zeros(40)}, "no array of probabilities"),
        ({"eeg": EEG, "subject": np.array({})}, "plain numbers and text"),
        ({"eeg": EEG, "format_version": 2}, "version 2 is newer"),
    ],
)
def test_what_is_not_probabilities_is_refused_by_name(nap, tmp_path, arrays, cause):
    np.savez(tmp_path / "night.npz", **arrays)
    result = nap("fuse", tmp_path / "night.npz", "-o", tmp_path / "out", "--method", "vote")
    assert result.exit_code == 1
    assert "night.npz" in result.stderr and cause in result.stderr
    assert not (tmp_path / "out").exists()


def test_streams_round_trip(tmp_path):
    names = {"eeg": ("C3", "=Ö")}, {"eeg": ("one", "two")}
    streams = nap_jax.Streams({"eeg": with_epoch_3(np.nan)}, *names, np.arange(40) % 6 - 1, "s 1")
    nap_jax.write_streams(streams, tmp_path / "n.npz")
    read = nap_jax.read_streams(tmp_path / "n.npz")
    np.testing.assert_allclose(read.probabilities["eeg"], streams.probabilities["eeg"], atol=1e-6)
    np.testing.assert_array_equal(read.stages, streams.stages)
    assert (read.channels, read.predictors, read.subject) == (*names, "s 1")


def test_a_sleepyland_folder(nap, tmp_path):
    from nap_jax.io.streams import find_streams

    labels = EEG[:, 1, 0].argmax(-1)
    files = {
        "usleep/C3-M2/SC4012E0_PRED": EEG[:, 0, 0],
        "usleep/E1-M2/SC4012E0_PRED": EOG[:, 0, 0],
        "resnet/C4-M1/SC4012E0_PRED": labels,
        "usleep/majority/SC4012E0_PRED": EEG[:, 0, 1],
        "ensemble/C3-M2/SC4012E0_PRED": EEG[:, 1, 1],
        "usleep/SC4012E0_TRUE": np.arange(40)[:, None] % 6,
    }
    for name, array in files.items():
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        np.save(tmp_path / "in" / name, array)
    assert nap("fuse", tmp_path / "in", "-o", tmp_path, "--method", "vote").exit_code == 0
    expected = (EEG[:, 0, 0] + EOG[:, 0, 0] + np.eye(5)[labels]) / 3
    np.testing.assert_allclose(
        probabilities(tmp_path / "SC4012E0.hypnogram.csv"), expected, atol=1e-3
    )
    (source,) = find_streams([tmp_path / "in"])
    streams = source.read()
    assert streams.channels == {"eeg": ("C3-M2", "C4-M1"), "eog": ("E1-M2",)}
    assert (streams.subject, streams.stages[:6].tolist()) == ("SC401", [0, 1, 2, 3, 4, -1])
