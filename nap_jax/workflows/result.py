"""A staged night, with all that explains it."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from jaxtyping import Float

import nap_jax
from nap_jax.core.errors import InputError
from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import EPOCH_SECONDS, UNSCORED
from nap_jax.core.streams import Streams
from nap_jax.evaluation.alignment import align
from nap_jax.evaluation.metrics import rounded
from nap_jax.evaluation.night import evaluate
from nap_jax.io.hypnograms import conversions
from nap_jax.io.results import (
    FORMAT,
    Origin,
    Report,
    ResultFiles,
    assign_files,
    fingerprint,
    streams_facts,
)
from nap_jax.io.streams import write_streams
from nap_jax.reports.night import Night
from nap_jax.reports.review import Stretch, review_list
from nap_jax.signals.overview import Overview

if TYPE_CHECKING:
    import mne
    import pandas
    import yasa

    from nap_jax.reports.style import Plot


@dataclass(frozen=True, eq=False, repr=False)
class StagingResult:
    hypnogram: Hypnogram
    """The stages, and the probabilities behind them."""
    signals: Overview
    """When each channel was usable, and a spectrogram."""
    dropped: Mapping[str, str]
    """Channel name -> why it is not used."""
    warnings: tuple[str, ...]
    settings: Mapping[str, Any]
    """The `options`, and the `models` with their versions."""
    origin: Origin
    streams: Streams | None = None
    """What each predictor made of each channel; None for a model that fuses nothing."""
    weights: Mapping[str, Float[np.ndarray, "epoch channel predictor"]] = field(
        default_factory=dict
    )
    """By modality, how much each stream counted at each epoch."""

    @property
    def channels(self) -> list[str]:
        return list(self.signals.channels)

    def mean_weights(self) -> dict[str, dict[str, float]]:
        """Channel -> predictor -> its share of the fusion, over the scored epochs."""
        scored = self.hypnogram.stages != UNSCORED
        means: dict[str, dict[str, float]] = {}
        for (channel, predictor), weights in self._stream_weights().items():
            means.setdefault(channel, {})[predictor] = round(float(weights[scored].mean()), 4)
        return means

    def review_list(self) -> list[Stretch]:
        """The least certain stretches, those where most errors are expected first."""
        return review_list(self.hypnogram)

    def summary(self) -> dict[str, Any]:
        """The content of the JSON file."""
        start, uses = self.hypnogram.start, self.signals.channels
        return {
            **FORMAT,
            "nap_jax_version": nap_jax.__version__,
            "source": self.origin.as_json(),
            "start": start and start.isoformat(),
            "epoch_seconds": EPOCH_SECONDS,
            "epochs": self.hypnogram.counts(),
            "mean_confidence": rounded(float(np.nanmean(self.hypnogram.confidence))),
            "channels": self.channels,
            "modalities": {
                use.modality: [name for name in uses if uses[name].modality == use.modality]
                for use in uses.values()
            },
            "dropped": dict(self.dropped),
            "warnings": list(self.warnings),
            "mean_weights": self.mean_weights(),
            **self.settings,
        }

    def save(
        self,
        folder: str | os.PathLike[str],
        name: str | None = None,
        exports: Sequence[str] = (),
        *,
        report: bool = True,
        streams: bool = False,
        expert: Hypnogram | None = None,
        subject: str | None = None,
    ) -> Path:
        """Write what `nap stage` does, and return the path of `<name>.hypnogram.csv`.

        Args:
            folder: Where the files go.
            name: By default the recording's, made longer if another recording's result has it.
            exports: Further formats: `edf` (EDF+ annotations), `bids` or `eannot` (Luna).
            report: Whether to write `<name>.html` and the review list, `<name>.review.edf`.
            streams: Whether to write `streams/<name>.npz`, for `nap fuse` and `nap train`.
            expert: A scoring of the same night, for the report and as the streams' stages.
            subject: Who slept, for the streams: training keeps one person's nights together.
        """
        if name is None:
            (files,) = assign_files([self.origin], Path(folder))
        else:
            files = ResultFiles(Path(folder), name)
        page = self._report(files.name, expert) if report else None
        summary = self.summary()
        if streams:
            write_streams(self._labelled_streams(expert, subject), files.streams)
            summary["streams"] = streams_facts(expert, subject)
        files.write(self.hypnogram, summary, exports, page)
        return files.hypnograms()[0]

    def plot(self, *panels: str, expert: Hypnogram | None = None) -> "Plot":
        """The report's figure, or only the panels named: see `reports.timeline.PANELS`."""
        from nap_jax.reports.timeline import plot_night

        return plot_night(self._night(expert), panels)

    def to_dataframe(self) -> "pandas.DataFrame":
        """The columns of the CSV, indexed by epoch; and `time`, if the clock is known."""
        return conversions.to_dataframe(self.hypnogram)

    def to_mne(self) -> "mne.Annotations":
        """An annotation for each epoch, for `raw.set_annotations`."""
        return conversions.to_mne(self.hypnogram)

    def to_yasa(self) -> "yasa.Hypnogram":
        return conversions.to_yasa(self.hypnogram)

    def _stream_weights(self) -> dict[tuple[str, str], Float[np.ndarray, " epoch"]]:
        if self.streams is None:
            return {}
        return {
            (channel, predictor): weights[:, row, column]
            for modality, weights in self.weights.items()
            for row, channel in enumerate(self.streams.channels[modality])
            for column, predictor in enumerate(self.streams.predictors[modality])
        }

    def _night(self, expert: Hypnogram | None) -> Night:
        try:
            evaluation = None if expert is None else evaluate(self.hypnogram, expert)
        except InputError as error:
            subject = self.origin.path or "The recording"
            raise InputError(f"{subject} and its expert's hypnogram: {error}") from error
        return Night(self.hypnogram, self.signals, self.dropped, self._stream_weights(), evaluation)

    def _labelled_streams(self, expert: Hypnogram | None, subject: str | None) -> Streams:
        if self.streams is None:
            raise InputError("A SHAE stages alone, so it has no streams to save.")
        stages = None if expert is None else align(self.hypnogram, expert).truth
        return replace(self.streams, stages=stages, subject=subject)

    def _report(self, name: str, expert: Hypnogram | None) -> Report:
        from nap_jax.reports.pages import night_page

        night = self._night(expert)
        return Report(
            html=night_page(name, night, self.summary()),
            review=[stretch.as_event(self.hypnogram) for stretch in night.review],
            facts={
                "stretches": len(night.review),
                "expert": fingerprint(expert),
                "kappa": night.evaluation and rounded(night.evaluation.agreement.kappa),
            },
        )

    def _repr_png_(self) -> bytes:
        return self.plot().png()

    def __repr__(self) -> str:
        return f"StagingResult({self.hypnogram!r}, channels={self.channels})"
