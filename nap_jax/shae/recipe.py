"""The settings of a fit."""

from dataclasses import dataclass

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.shae.trees import LIBRARIES, Effort


@dataclass(frozen=True)
class ShaeRecipe:
    context: bool = True
    """Also see each feature against its night and its neighbours. The paper does not."""
    classifier: str = "xgboost"
    sizes: int | None = 12
    """How many subset sizes to try, spaced by ratio; None for every one."""
    largest_size: int = 200
    members: int = 40
    generations: int = 50
    trial: Effort = Effort(epochs_per_stage=1500, rounds=25, step=0.35)
    """For the many classifiers that rank the features and feed the search."""
    final: Effort = Effort(epochs_per_stage=8000, rounds=100, step=0.15)
    """For the six that are kept."""
    shap_epochs: int = 1000
    validation_epochs: int = 20_000
    folds: int = 2
    """The training subjects validate in turn, in this many groups."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.classifier not in LIBRARIES:
            choices = " or ".join(LIBRARIES)
            raise InputError(f"There is no classifier '{self.classifier}'; choose {choices}.")

    def subset_sizes(self, n_features: int) -> tuple[int, ...]:
        """
        >>> ShaeRecipe().subset_sizes(204)
        (1, 2, 3, 4, 7, 11, 18, 29, 47, 76, 124, 200)
        """
        largest = min(self.largest_size, n_features)
        if self.sizes is None:
            return tuple(range(1, largest + 1))
        return tuple(np.unique(np.geomspace(largest, 1, self.sizes).round().astype(int)).tolist())
