"""Simpler ways to fuse, which NAP has to beat. Each is fitted on labelled nights."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from jaxtyping import Float, Int
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from nap_jax.core.stages import N_STAGES, UNSCORED
from nap_jax.core.streams import Fusion, Streams, soft_vote, vote_of
from nap_jax.evaluation.metrics import agreement, score_fusion
from nap_jax.nap.calibration import PerStage, search_offsets
from nap_jax.nap.model import FLOOR
from nap_jax.training.losses import stage_weights

Fuse = Callable[[Streams], Fusion]


def fit_best_single(nights: Sequence[Streams]) -> Fuse:
    """The one predictor whose vote over its channels has the best mean macro-F1."""
    names = sorted({name for own in nights[0].predictors.values() for name in own})
    return max((partial(vote_of, n) for n in names), key=lambda f: score_fusion(f, nights).mean())


def fit_offsets(nights: Sequence[Streams]) -> Fuse:
    """The vote with an offset on each stage's log-probability, searched for mean macro-F1."""
    adjust = search_offsets([(_stages(night), _floored_vote(night)) for night in nights])
    return _as_fusion(lambda streams: adjust(_floored_vote(streams)))


def fit_hmm(nights: Sequence[Streams]) -> Fuse:
    """The vote, smoothed by a hidden Markov model with the experts' transitions.

    How far to trust the vote, and how much of the stages' prior to divide out of it, are searched
    for mean macro-F1: at face value, smoothing erases N1.
    """
    counts = 1 + np.sum([agreement(_stages(n)[:-1], _stages(n)[1:]).confusion for n in nights], 0)
    transitions, prior = counts / counts.sum(1, keepdims=True), counts.sum(1) / counts.sum()

    def smoothed(trust: float, discount: float, streams: Streams) -> PerStage:
        evidence = np.nan_to_num(np.log(_floored_vote(streams) / prior**discount)) * trust
        return _forward_backward(softmax(evidence, -1), transitions, prior)

    trials = [_as_fusion(partial(smoothed, t, d)) for t in (1, 2, 4, 8) for d in (0, 0.3, 0.6, 1)]
    some = nights[:: -(-len(nights) // 40)]
    return max(trials, key=lambda fuse: score_fusion(fuse, some).mean())


def fit_stacker(nights: Sequence[Streams], same_streams: bool = True) -> Fuse:
    """Logistic regression on each stream's probabilities and their logarithms.

    Unless it will meet the `same_streams` again, it sees only their means. Like NAP, it gets
    per-stage offsets afterwards.
    """

    def features(streams: Streams) -> Float[np.ndarray, "epoch feature"]:
        flat, vote = streams.flat(), soft_vote(streams).probabilities[:, None]
        filled = np.where(np.isnan(flat), vote, flat)
        both = np.concatenate([filled, np.log(filled + FLOOR) / 4], axis=-1)
        rows = both.reshape(len(both), -1) if same_streams else both.mean(1)
        return np.column_stack([rows, np.ones(len(rows), np.float32)])

    rows = np.concatenate([features(night) for night in nights])
    stages = np.concatenate([_stages(night) for night in nights])
    known = (stages != UNSCORED) & np.isfinite(rows).all(-1)
    matrix = _logistic(rows[known], stages[known], balance=0.25)

    def stacked(streams: Streams) -> PerStage:
        return softmax(features(streams) @ matrix, -1)

    adjust = search_offsets([(_stages(night), stacked(night)) for night in nights])
    return _as_fusion(lambda streams: adjust(stacked(streams)))


def fit_harder_baselines(nights: Sequence[Streams], same_streams: bool = True) -> dict[str, Fuse]:
    return {
        "vote_offsets": fit_offsets(nights),
        "vote_hmm": fit_hmm(nights),
        "stacker": fit_stacker(nights, same_streams),
    }


def _logistic(
    rows: Float[np.ndarray, "epoch feature"], stages: Int[np.ndarray, " epoch"], balance: float
) -> Float[np.ndarray, "feature stage"]:
    weights = stage_weights([stages], balance)[stages] / len(stages)
    targets = np.eye(N_STAGES, dtype=np.float32)[:, stages] * weights

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        log_p = log_softmax(flat.reshape(N_STAGES, -1).astype(np.float32) @ rows.T, axis=0)
        slope = (np.exp(log_p) * weights - targets) @ rows
        penalty = 1e-4 * flat
        return -np.sum(targets * log_p, dtype=float) + penalty @ flat / 2, slope.ravel() + penalty

    start = np.zeros(N_STAGES * rows.shape[1])
    fit = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 100})
    return fit.x.reshape(N_STAGES, -1).T


def _forward_backward(
    evidence: PerStage,
    transitions: Float[np.ndarray, "stage stage"],
    prior: Float[np.ndarray, " stage"],
) -> PerStage:
    def beliefs(evidence: PerStage, step: np.ndarray, belief: np.ndarray) -> PerStage:
        before = np.empty_like(evidence)
        for epoch, seen in enumerate(evidence):
            before[epoch] = belief = belief / belief.sum()
            belief = (belief * seen) @ step
        return before

    past = beliefs(evidence, transitions, prior)
    future = beliefs(evidence[::-1], transitions.T, np.ones(N_STAGES))[::-1]
    joint = past * evidence * future
    return joint / joint.sum(-1, keepdims=True)


def _floored_vote(streams: Streams) -> PerStage:
    return soft_vote(streams).probabilities + FLOOR


def _stages(night: Streams) -> Int[np.ndarray, " epoch"]:
    if night.stages is None:
        raise ValueError("Fitting needs streams that have their `stages`.")
    return night.stages


def _as_fusion(probabilities: Callable[[Streams], PerStage]) -> Fuse:
    def fuse(streams: Streams) -> Fusion:
        vote = soft_vote(streams)
        fused = np.where(np.isnan(vote.probabilities), np.nan, probabilities(streams))
        return replace(vote, probabilities=fused)

    return fuse
