"""Splits by subject: two nights of one person never fall on different sides."""

from collections.abc import Sequence
from typing import Protocol, TypeVar

import numpy as np

from nap_jax.core.errors import InputError


class OfSubject(Protocol):
    @property
    def subject(self) -> str | None: ...


Night = TypeVar("Night", bound=OfSubject)


def subject_folds(nights: Sequence[Night], n_folds: int, seed: int = 0) -> list[list[Night]]:
    """Deal the subjects at random into `n_folds` groups of nearly equal size."""
    subjects = sorted({str(night.subject) for night in nights})
    if len(subjects) < n_folds:
        raise InputError(f"A split needs at least {n_folds} subjects, and has {len(subjects)}.")
    order = np.random.default_rng(seed).permutation(len(subjects))
    fold_of = dict(zip(subjects, order % n_folds, strict=True))
    return [[n for n in nights if fold_of[str(n.subject)] == fold] for fold in range(n_folds)]


def all_but(folds: Sequence[Sequence[Night]], *left_out: int) -> list[Night]:
    """The nights of every fold except those numbered."""
    return [night for index, fold in enumerate(folds) if index not in left_out for night in fold]


def hold_out(
    nights: Sequence[Night], one_in: int, seed: int = 0
) -> tuple[list[Night], list[Night]]:
    """The nights kept, and the nights of about one subject in `one_in` (at least one)."""
    n_subjects = len({night.subject for night in nights})
    folds = subject_folds(nights, max(2, min(one_in, n_subjects)), seed)
    return all_but(folds, 0), folds[0]
