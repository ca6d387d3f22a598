import numpy as np
import pytest
from safetensors.numpy import save_file

from nap_jax.core.errors import InputError
from nap_jax.io import model_file
from nap_jax.io.model_file import ModelFile

MODEL = ModelFile(
    "nap",
    {"a/kernel": np.arange(6, dtype="f4").reshape(2, 3).T, "b": np.array(2.0)},
    {"sizes": (1, 2)},
    {"rate": 100},
    "ten nights",
    {"kappa": 0.5},
)


@pytest.fixture
def path(tmp_path):
    MODEL.save(tmp_path / "model.safetensors")
    return tmp_path / "model.safetensors"


def test_round_trip(path):
    loaded = ModelFile.load(path, "nap")
    np.testing.assert_equal(loaded.arrays, MODEL.arrays)
    assert loaded.configured(dict) == MODEL.config
    assert (loaded.preprocessing, loaded.scores) == (MODEL.preprocessing, MODEL.scores)
    assert loaded.provenance == MODEL.provenance


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-3],
        lambda data: data[:-1] + b"\x01",
        lambda data: data.replace(b"100", b"128"),
        lambda data: b"",
        lambda data: b"\xff" * 64,
    ],
)
def test_a_damaged_file_is_refused(path, damage):
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(InputError, match=r"model\.safetensors: it is damaged"):
        ModelFile.load(path, "nap")


def test_a_newer_file_another_kind_and_a_strangers_are_refused(path, monkeypatch):
    with pytest.raises(InputError, match="holds a nap model"):
        ModelFile.load(path, "bandnet")
    with monkeypatch.context() as patch:
        patch.setattr(model_file, "FORMAT_VERSION", 99)
        MODEL.save(path)
    with pytest.raises(InputError, match="version 99 is newer"):
        ModelFile.load(path, "nap")
    save_file({"a": np.ones(2)}, path)
    with pytest.raises(InputError, match="not a nap-jax model"):
        ModelFile.load(path, "nap")
