import io
import pickle

import numpy as np
import pytest

from nap_jax.io.torch_file import read_tensors


def test_it_reads_what_pytorch_wrote():
    torch = pytest.importorskip("torch")
    state = torch.nn.GRU(3, 4).state_dict()
    shared = torch.arange(24.0).reshape(4, 6)
    state |= {"shared": shared, "view": shared.T[1::2, 1:]}
    file = io.BytesIO()
    torch.save(state, file, _use_new_zipfile_serialization=False)

    tensors = read_tensors(file.getvalue())
    assert list(tensors) == list(state)
    for name, tensor in state.items():
        np.testing.assert_array_equal(tensors[name], tensor.numpy())


def test_nothing_in_the_pickle_is_run(tmp_path):
    class MakesAFile:
        def __reduce__(self):
            return open, (str(tmp_path / "made"), "w")

    with pytest.raises(pickle.UnpicklingError, match="open is no part"):
        read_tensors(pickle.dumps(MakesAFile()))
    assert not (tmp_path / "made").exists()
