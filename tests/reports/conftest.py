from dataclasses import replace

import numpy as np
import pytest

import nap_jax
from nap_jax.core.streams import Streams, soft_vote
from nap_jax.io.results import Origin
from nap_jax.signals.overview import overview

AWKWARD = r"<b>$\nope$"


@pytest.fixture(scope="session")
def made_up():
    """Make a result and its expert, with no model: a failing lead, a gap and awkward names."""

    def make(hours):
        night = nap_jax.simulate_night(hours, eeg=["O2-M1", AWKWARD], eog=[])
        n = len(night.hypnogram)
        usable = np.ones((n, 2), bool)
        usable[3], usable[n // 2 :, 1] = False, False
        channels = zip(night.recording.channels, usable.T, strict=True)
        recording = replace(
            night.recording, channels=tuple(replace(c, usable=own) for c, own in channels)
        )
        grid = np.random.default_rng(0).dirichlet(np.ones(5), (n, 2, 2)) * 0.8
        grid += 0.2 * np.eye(5)[night.hypnogram.stages, None, None]
        grid[~usable] = np.nan
        streams = Streams({"eeg": grid}, {"eeg": ("O2-M1", AWKWARD)}, {"eeg": ("one", "<b>two")})
        fusion = soft_vote(streams)
        result = nap_jax.StagingResult(
            nap_jax.Hypnogram.from_probabilities(fusion.probabilities, recording.start),
            overview(recording),
            dropped={"<script>alert(1)</script>": "<b>flat"},
            warnings=("<img src=missing.png>",),
            settings={"models": {"mine": {"version": "<b>1"}}},
            origin=Origin(signals_sha256="0" * 64),
            streams=streams,
            weights=fusion.weights,
        )
        return result, night.hypnogram

    return make


@pytest.fixture(scope="session")
def result(made_up):
    return made_up(0.5)[0]
