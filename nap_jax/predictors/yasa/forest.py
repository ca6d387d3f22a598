"""LightGBM's boosted trees, laid out as complete binary trees and evaluated in NumPy.

The usual walk down each tree, an epoch at a time, is mostly mispredicted branches. Here every
question is answered for all epochs, eight to a byte, and each level's turn is picked from those
answers by bitwise operations.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from jaxtyping import Float, Float32, Int, UInt8

_BLOCK_EPOCHS = 256


@dataclass(frozen=True, eq=False)
class Forest:
    features: Sequence[str]
    thresholds: Float[np.ndarray, "feature threshold"]
    """Those that any tree compares each feature with, padded with infinity."""
    questions: Int[np.ndarray, "node round stage"]
    """Which of all the `thresholds` each node asks about. Node n's children are 2n+1 and 2n+2."""
    leaves: Float32[np.ndarray, "round stage leaf"]

    @classmethod
    def parse(cls, text: str, classes: Sequence[int]) -> Self:
        """From LightGBM's text format. `classes` has its number for each of our stages."""

        def field(name: str) -> list[list[str]]:
            return [line.split() for line in re.findall(f"\n{name}=(.*)", text)]

        def table(name: str, dtype: type) -> np.ndarray:
            rows = field(name)
            width = max(map(len, rows))
            padded = [row + row[-1:] * (width - len(row)) for row in rows]
            return np.array(padded, dtype).reshape(-1, len(classes), width)[:, classes]

        (features,) = field("feature_names")
        thresholds, asked = _shared(table("split_feature", int), table("threshold", float))
        children = table("left_child", int), table("right_child", int)
        questions, ends = _completed(asked, *children)
        leaves = np.take_along_axis(table("leaf_value", float), ends, axis=-1)
        return cls(features, thresholds, np.moveaxis(questions, -1, 0), leaves.astype(np.float32))

    def __call__(self, features: Mapping[str, np.ndarray]) -> Float32[np.ndarray, "epoch stage"]:
        """Probabilities, given each feature's finite value at every epoch."""
        # The trees were grown on float32, and some thresholds lie right beside such a value.
        values = np.stack([features[name] for name in self.features]).astype(np.float32)
        parts = np.split(values, range(_BLOCK_EPOCHS, values.shape[1], _BLOCK_EPOCHS), axis=1)
        logits = np.concatenate([self._logits(part.astype(float)) for part in parts])
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def _logits(self, values: Float[np.ndarray, "feature n"]) -> Float32[np.ndarray, "n stage"]:
        exceeds = np.packbits(values[:, None, :] > self.thresholds[:, :, None], axis=-1)
        answers = exceeds.reshape(self.thresholds.size, -1).take(self.questions, axis=0)
        leaf = np.zeros((*self.leaves.shape[:2], values.shape[1]), np.uint8)
        for turn in _turns(answers):
            leaf += leaf + np.unpackbits(turn, axis=-1, count=values.shape[1])
        first_leaf = np.arange(self.leaves.size).reshape(self.leaves.shape)[..., :1]
        return self.leaves.take(first_leaf + leaf).sum(axis=0).T


def _turns(answers: UInt8[np.ndarray, "node *tree byte"]) -> list[UInt8[np.ndarray, "*tree byte"]]:
    """For each level from the root down, a bit for each epoch: whether it goes right."""
    turns: list[np.ndarray] = []
    for level in range(len(answers).bit_length()):
        reachable = answers[2**level - 1 : 2 ** (level + 1) - 1]
        for turn in turns:
            left, right = np.split(reachable, 2)
            reachable = left ^ (turn & (left ^ right))
        turns.append(reachable[0])
    return turns


def _shared(
    feature: Int[np.ndarray, "*node"], threshold: Float[np.ndarray, "*node"]
) -> tuple[Float[np.ndarray, "feature threshold"], Int[np.ndarray, "*node"]]:
    """Each feature's distinct thresholds, and where among them all each node's is."""
    distinct = [np.unique(threshold[feature == f]) for f in range(feature.max() + 1)]
    table = np.full((len(distinct), max(map(len, distinct))), np.inf)
    asked = feature * table.shape[1]
    for f, own in enumerate(distinct):
        table[f, : len(own)] = own
        asked[feature == f] += np.searchsorted(own, threshold[feature == f])
    return table, asked


def _completed(
    asked: Int[np.ndarray, "*tree split"],
    left: Int[np.ndarray, "*tree split"],
    right: Int[np.ndarray, "*tree split"],
) -> tuple[Int[np.ndarray, "*tree node"], Int[np.ndarray, "*tree leaf"]]:
    """Grow every branch to the full depth, by making an early leaf both of its own children."""
    nodes = np.zeros((*asked.shape[:-1], 1), int)
    levels = []
    # LightGBM numbers the splits from 0, and writes leaf n as ~n.
    while (is_split := nodes >= 0).any():
        at = np.where(is_split, nodes, 0)
        levels.append(np.take_along_axis(asked, at, -1))
        sides = [np.where(is_split, np.take_along_axis(c, at, -1), nodes) for c in (left, right)]
        nodes = np.stack(sides, axis=-1).reshape(*asked.shape[:-1], -1)
    return np.concatenate(levels, axis=-1), ~nodes
