"""SLEEPYLAND's output: `MODEL/CHANNEL/ID_PRED.npy`, and the expert's stages in `ID_TRUE.npy`."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from jaxtyping import Float, Int

from nap_jax.core.errors import InputError
from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.core.streams import Streams
from nap_jax.io.channel_labels import meaning_of
from nap_jax.io.folders import files_under
from nap_jax.io.streams import checks

_AVERAGES = {"majority", "ensemble"}
_UNKNOWN = 5


def find_nights(folder: Path) -> dict[Path, list[Path]]:
    """`OUT/ID` -> its files, for each output folder `OUT` at or under `folder`."""
    found = [
        path
        for path in files_under(folder, [".npy"])
        if not _AVERAGES & {part.lower() for part in path.parts[-3:-1]}
    ]
    nights = defaultdict(list)
    for path in found:
        if path.stem.endswith("_PRED") and len(path.relative_to(folder).parts) >= 2:
            nights[path.absolute().parents[2] / path.stem.removesuffix("_PRED")].append(path)
    for path in filter(lambda path: path.stem.endswith("_TRUE"), found):
        homes = [parent / path.stem.removesuffix("_TRUE") for parent in path.absolute().parents]
        if home := next((home for home in homes if home in nights), None):
            nights[home].append(path)
    return nights


def read_night(night: Path, files: Sequence[Path]) -> Streams:
    predicted = {path: _stream(path) for path in files if path.stem.endswith("_PRED")}
    truths = {path: _labels(_array(path), path) for path in files if path not in predicted}
    checks.require_one_length({str(p): len(a) for p, a in (predicted | truths).items()}, night.name)
    if len({truth.tobytes() for truth in truths.values()}) > 1:
        raise InputError(f"{night}: its {night.name}_TRUE.npy files disagree with one another.")

    by_modality: dict[str, dict[tuple[str, str], np.ndarray]] = defaultdict(dict)
    for path, stream in predicted.items():
        model, channel = path.absolute().parts[-3:-1]
        by_modality[_modality(channel, path)][channel, model] = stream
    grids, channels, models = {}, {}, {}
    missing = np.full_like(stream, np.nan)
    for name, own in by_modality.items():
        channels[name], models[name] = (tuple(sorted(set(axis))) for axis in zip(*own, strict=True))
        grid = [[own.get((c, m), missing) for m in models[name]] for c in channels[name]]
        grids[name] = np.moveaxis(np.array(grid), 2, 0)
    # Sleep-EDF's names tell which nights are one person's.
    subject = re.match(r"(SC4|ST7)\d\d", night.name)
    streams = Streams(
        grids, channels, models, next(iter(truths.values()), None), subject and subject[0]
    )
    return checks.checked(streams, night)


def _modality(channel: str, path: Path) -> str:
    # A model of several channels has them joined by `+`, and counts as of the first.
    kind = meaning_of(channel.split("+")[0]).kind
    if kind not in ("eeg", "eog", "emg"):
        raise InputError(f"{path}: its folder '{channel}' names no EEG, EOG or chin EMG channel.")
    return kind


def _stream(path: Path) -> Float[np.ndarray, "epoch stage"]:
    array = _array(path)
    if array.ndim == 2 and array.shape[1] == N_STAGES:
        return checks.as_probabilities(array, str(path))
    if array.ndim == 1 or array.shape[1:] == (1,):
        return checks.one_hot(_labels(array, path))
    raise InputError(f"{path}: its shape is {array.shape}, not (epoch, {N_STAGES}) or (epoch,).")


def _labels(array: np.ndarray, path: Path) -> Int[np.ndarray, " epoch"]:
    column = array[:, 0] if array.shape[1:] == (1,) else array
    unknown = column == _UNKNOWN
    stages = checks.as_labels(np.where(unknown, np.zeros_like(column), column), str(path))
    return np.where(unknown, UNSCORED, stages)


def _array(path: Path) -> np.ndarray:
    with checks.reading_numpy(path):
        # Mapping first refuses a header that claims more than the file holds.
        return np.array(np.load(path, mmap_mode="r"))
