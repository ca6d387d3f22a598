"""Automatic sleep staging from polysomnography.

    import nap_jax
    result = nap_jax.stage("night.edf")
    result.hypnogram

Each name is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from importlib.metadata import version
from typing import Any

__version__ = version("nap-jax")

_PUBLIC = {
    "core.errors": ["InputError"],
    "core.feature_table": ["FeatureTable"],
    "core.hypnogram": ["Hypnogram"],
    "core.stages": ["STAGES"],
    "core.streams": ["Streams"],
    "evaluation.cohort": ["Cohort"],
    "evaluation.night": ["evaluate"],
    "evaluation.statistics": ["sleep_statistics"],
    "io.cohorts": ["ScoredRecording", "read_cohort"],
    "io.hypnograms": ["read_hypnogram", "with_lights", "write_hypnogram"],
    "io.simulated_edf": ["write_simulated_edf"],
    "io.streams": ["read_streams", "write_streams"],
    "nap.fuser": ["Fuser"],
    "predictors.robustsleepnet.predictor": ["RobustSleepNet"],
    "reports.agreement": ["plot_bland_altman", "plot_calibration", "plot_confusion"],
    "reports.attention": ["plot_attention"],
    "reports.curves": ["plot_learning_curves"],
    "reports.timeline": ["plot_hypnogram"],
    "shae.model": ["Shae"],
    "shae.predictor": ["ShaePredictor"],
    "shae.recipe": ["ShaeRecipe"],
    "signals.simulator": ["simulate_night"],
    "workflows.attention": ["attention_maps"],
    "workflows.batch": ["stage_batch"],
    "workflows.cohorts": ["expert_hypnogram"],
    "workflows.fetch": ["fetch_sleep_edf"],
    "workflows.fuse": ["fuse"],
    "workflows.load": ["load_recording"],
    "workflows.predictor_cache": ["ScoredSignals"],
    "workflows.predictor_training": ["train_predictor"],
    "workflows.result": ["StagingResult"],
    "workflows.shae": ["explain_shae", "fit_shae"],
    "workflows.shae_nights": ["read_nights"],
    "workflows.stage": ["Stager", "stage"],
    "workflows.train": ["train_nap"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOME[name]}"), name)


def __dir__() -> list[str]:
    return __all__
