"""The tensors of a file in PyTorch's older, non-zip format, read without PyTorch.

Such a file is five pickles and then the raw numbers. The pickles are read as data: each name that
they would import is replaced by a stand-in of ours, and any other name is refused.
"""

import io
import pickle
from typing import Any, NamedTuple

import numpy as np

_FLOAT = np.dtype("<f4")


class _View(NamedTuple):
    """Where a tensor's numbers lie in a storage, which several tensors may share."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    requires_grad: bool
    hooks: Any


class _State(dict[str, _View]):
    """Unlike a plain dict, it takes the attribute in which PyTorch notes its layers' versions."""


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        match module, name:
            case "collections", "OrderedDict":
                return _State
            case "torch._utils", "_rebuild_tensor_v2":
                return _View
            case "torch", "FloatStorage":
                return None
        raise pickle.UnpicklingError(f"{module}.{name} is no part of a float32 tensor")

    def persistent_load(self, storage: tuple[Any, ...]) -> str:
        _tag, _kind, key, *_ = storage
        return key


def read_tensors(content: bytes) -> dict[str, np.ndarray]:
    """A saved `state_dict` of float32 tensors."""
    file = io.BytesIO(content)
    _magic, _protocol, _platform, views, keys = (_Unpickler(file).load() for _ in range(5))
    storages = {}
    for key in keys:
        storages[key] = file.read(int.from_bytes(file.read(8), "little") * _FLOAT.itemsize)
    return {name: _array(view, storages[view.storage]) for name, view in views.items()}


def _array(view: _View, storage: bytes) -> np.ndarray:
    strides = [stride * _FLOAT.itemsize for stride in view.strides]
    return np.ndarray(view.shape, _FLOAT, storage, view.offset * _FLOAT.itemsize, strides)
