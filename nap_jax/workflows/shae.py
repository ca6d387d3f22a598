"""Fitting SHAE on a lab's own nights, and showing what it has learned."""

import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from nap_jax.core.errors import InputError
from nap_jax.core.feature_table import FeatureTable
from nap_jax.io.atomic import atomic_write
from nap_jax.io.compiled import keep_compiled
from nap_jax.shae.ensemble import ROLES
from nap_jax.shae.model import Shae
from nap_jax.shae.progress import Track, silently
from nap_jax.shae.reasons import Reasons, reasons_for
from nap_jax.shae.recipe import ShaeRecipe
from nap_jax.workflows.load import Names
from nap_jax.workflows.shae_channels import load_inputs, model_features
from nap_jax.workflows.shae_nights import read_nights

if TYPE_CHECKING:
    from nap_jax.reports.style import Plot


def fit_shae(
    nights: str | os.PathLike[str] | Sequence[FeatureTable],
    recipe: ShaeRecipe | None = None,
    track: Track = silently,
) -> Shae:
    """Fit SHAE on all of these nights, of at least two subjects.

    Args:
        nights: What `read_nights` takes, or what it gives.
        recipe: The settings. `ShaeRecipe(context=False)` has the paper's features alone.
        track: Shows progress, as `rich.progress.track` does.
    """
    from nap_jax.shae.fitting import fit  # Only the search needs JAX.

    if isinstance(nights, str | os.PathLike):
        nights = read_nights(nights, track=track)
    keep_compiled()
    return fit(nights, recipe or ShaeRecipe(), track).model


@dataclass(frozen=True, eq=False)
class Explanation:
    model: Shae
    reasons: Reasons | None = None

    def summary(self, leading: int = 10) -> dict[str, Any]:
        """Each classifier's size, weight and `leading` features, the search, and the reasons."""
        model = self.model
        rows = zip(ROLES, model.sizes, model.weights.tolist(), model.feature_shares, strict=True)
        return {
            "training_data": model.training_data,
            "channels": [channel.name for channel in model.inputs],
            "validation_macro_f1": float(model.history[-1]),
            "classifiers": {
                role: {
                    "size": size,
                    "weight": weight,
                    "leading_features": {
                        model.features[at]: float(shares[at])
                        for at in np.argsort(-shares)[:leading]
                    },
                }
                for role, size, weight, shares in rows
            },
            "convergence": model.history.tolist(),
            "reasons": self.reasons and asdict(self.reasons),
        }

    def figures(self) -> dict[str, "Plot"]:
        """`shap`, `search` and, if an epoch was asked about, `epoch`."""
        from nap_jax.reports.shae import plot_reasons, plot_search, plot_shap_map

        model, reasons = self.model, self.reasons
        figures = {
            "shap": plot_shap_map(ROLES, model.features, model.feature_shares),
            "search": plot_search(ROLES, model.sizes, model.weights, model.history),
        }
        if reasons:
            title = f"Epoch {reasons.epoch} is {reasons.stage}"
            shap = {
                f"{name}: {account.probability:.0%}": account.shap
                for name, account in reasons.accounts.items()
            }
            figures["epoch"] = plot_reasons(title, reasons.probabilities, shap)
        return figures

    def save(self, folder: str | os.PathLike[str]) -> list[Path]:
        """Write each figure as a PNG."""
        figures = {Path(folder, f"{name}.png"): plot for name, plot in self.figures().items()}
        for path, figure in figures.items():
            with atomic_write(path) as partial:
                partial.write_bytes(figure.png(dpi=130))
        return list(figures)


def explain_shae(
    model: Shae | str | Path,
    night: Any = None,
    epoch: int | None = None,
    *,
    eeg: Names = None,
    eog: Names = None,
) -> Explanation:
    """What a SHAE leans on; and, given a night and an epoch from 0, why that got its stage.

    The night is a recording, as for `stage`; or a `FeatureTable`, or a CSV that holds one.
    """
    model = model if isinstance(model, Shae) else Shae.load(model)
    if night is None and epoch is None:
        return Explanation(model)
    if night is None or epoch is None:
        raise InputError("To explain an epoch, give both the night and the epoch.")
    if isinstance(night, FeatureTable):
        table = night
    elif model.inputs:
        table = model_features(model.inputs, load_inputs(model.inputs, night, eeg, eog))
    else:
        table, *others = read_nights(night)
        if others:
            raise InputError(f"{night}: it holds {len(others) + 1} nights, so keep just one.")
    return Explanation(model, reasons_for(model, table, epoch))
