import itertools
import math
from dataclasses import replace
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from beartype import beartype
from jaxtyping import jaxtyped

from nap_jax.core.errors import InputError
from nap_jax.core.streams import Streams, soft_vote
from nap_jax.nap.attention import attend_along
from nap_jax.nap.calibration import Calibration
from nap_jax.nap.fuser import Fuser, _on_windows
from nap_jax.nap.layers import dropout
from nap_jax.nap.model import Nap, NapConfig, initial_params

PAPER = NapConfig(layers=2, window=12)
ANCHORED = NapConfig(layers=2, window=12, anchored=True, reach=2.0)


def random_streams(epochs, seed=0, **shapes):
    rng = np.random.default_rng(seed)
    return {name: rng.dirichlet(np.ones(5), (epochs, *shape)) for name, shape in shapes.items()}


def random_fuser(config):
    """No weight is left at zero or one, where a mistake could hide."""
    rng = np.random.default_rng(1)
    shapes = jax.eval_shape(lambda: initial_params(config, jax.random.key(0)))
    return Fuser(config, jax.tree.map(lambda s: rng.normal(0, 0.4, s.shape).astype("f4"), shapes))


def by_the_equations(config, params, streams):
    """NAP on one window, one token at a time, sharing no code with the package."""

    def norm(x):
        return (x - x.mean()) / math.sqrt(x.var() + 1e-5)

    def layer_norm(p, x):
        return norm(x) * p["scale"][:, 0] + p["bias"][:, 0]

    def linear(p, x):
        return p["kernel"] @ x + (p["bias"][:, 0] if "bias" in p else 0)

    def gelu(x):
        return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))

    def softmax(x):
        return np.exp(x) / np.exp(x).sum()

    if config.anchored:
        streams = {
            n: np.where(g.max(-1, keepdims=True) == 1, 0.85 * g + 0.03, g)
            for n, g in streams.items()
        }
    tokens = {}
    for m, name in enumerate(config.modalities):
        for t, c, b in np.ndindex(streams[name].shape[:3]):
            p = streams[name][t, c, b]
            if config.anchored:
                p = np.concatenate([p, np.log(p + 1e-3) / 4 + 1])
            angles = [t / 10_000 ** (2 * i / 24) for i in range(12)]
            position = [wave(angle) for angle in angles for wave in (math.sin, math.cos)]
            x = linear(params["embed"], p) + params["modality"][:, m]
            tokens[m, c, t, b] = x if config.reach else x + position

    for index in range(config.layers):
        w = jax.tree.map(lambda stacked, index=index: stacked[index], params["encoder"])
        qkv = {
            at: linear(w["qkv"], layer_norm(w["attention_norm"], x)).reshape(3, 4, 3, 2)
            for at, x in tokens.items()
        }
        for at, x in tokens.items():
            mixed = np.zeros((3, 4, 2))
            for path, head in np.ndindex(3, 2):  # along channels, epochs, predictors
                line = [o for o in tokens if all(o[i] == at[i] for i in range(4) if i != path + 1)]
                query = norm(qkv[at][0, :, path, head]) * w["gain"][:, path, head].ravel()
                scores = np.array([query @ norm(qkv[o][1, :, path, head]) / 2 for o in line])
                if config.reach:
                    away = np.array([o[2] - at[2] if head else at[2] - o[2] for o in line])
                    scores -= np.where(away < 0, np.inf, away / config.reach)
                mixed[path, :, head] = softmax(scores) @ [qkv[o][2, :, path, head] for o in line]
            x = x + linear(w["merge"], mixed.ravel())
            hidden = gelu(linear(w["expand"], layer_norm(w["feed_forward_norm"], x)))
            tokens[at] = x + linear(w["contract"], hidden)

    probabilities, weights = [], []
    for t in range(len(streams["eeg"])):
        z = np.array(
            [layer_norm(params["encoder_norm"], x) for at, x in tokens.items() if at[2] == t]
        )
        u = params["fusion_score"]["kernel"][0]
        weights.append(softmax(np.array([u @ np.tanh(linear(params["fusion"], n)) for n in z])))
        logits = linear(params["head"], gelu(linear(params["hidden"], weights[-1] @ z)))
        if config.anchored:
            votes = np.concatenate([grid[t].reshape(-1, 5) for grid in streams.values()])
            logits += np.log(votes.mean(0) + 1e-3)
        probabilities.append(softmax(logits))
    return np.array(probabilities), np.array(weights)


@pytest.mark.parametrize("config", [PAPER, ANCHORED], ids=["paper", "anchored"])
def test_equals_the_equations_on_a_night_shorter_than_a_window(config):
    fuser, streams = random_fuser(config), random_streams(7, eeg=(3, 2), eog=(2, 1))
    streams["eeg"][:, 0, 1] = np.eye(5)[streams["eeg"][:, 0, 1].argmax(-1)]
    probabilities, weights = by_the_equations(config, fuser.params, streams)
    fusion = fuser(Streams(streams))
    np.testing.assert_allclose(fusion.probabilities, probabilities, atol=2e-5)
    flat = np.concatenate([w.reshape(7, -1) for w in fusion.weights.values()], axis=1)
    np.testing.assert_allclose(flat, weights, atol=2e-5)


def test_a_long_night_is_the_mean_of_half_overlapping_windows():
    fuser, streams = random_fuser(ANCHORED), random_streams(71, eeg=(3, 2), eog=(2, 1))
    windows = np.full((11, 71, 5), np.nan)
    for row, start in zip(windows, [*range(0, 59, 6), 59], strict=True):
        part = {name: grid[start : start + 12] for name, grid in streams.items()}
        row[start : start + 12] = fuser(Streams(part)).probabilities
    np.testing.assert_allclose(
        fuser(Streams(streams)).probabilities, np.nanmean(windows, 0), atol=1e-6
    )


@pytest.mark.parametrize("config", [PAPER, ANCHORED], ids=["paper", "anchored"])
def test_the_order_of_modalities_channels_and_predictors_changes_nothing(config):
    fuser, streams = random_fuser(config), random_streams(30, eeg=(3, 2), eog=(2, 1))
    shuffled = {"eog": streams["eog"][:, ::-1], "eeg": streams["eeg"][:, [2, 0, 1], ::-1]}
    before, after = fuser(Streams(streams)), fuser(Streams(shuffled))
    np.testing.assert_allclose(after.probabilities, before.probabilities, atol=2e-5)
    moved = before.weights["eeg"][:, [2, 0, 1], ::-1]
    np.testing.assert_allclose(after.weights["eeg"], moved, atol=2e-5)


@pytest.mark.parametrize(("axis", "along"), [("channel", 0), ("predictor", 1), ("epoch", 2)])
def test_a_pathway_mixes_only_along_its_own_axis(axis, along):
    grid, source = (3, 4, 5), (1, 2, 3)
    heads = np.random.default_rng(0).normal(size=(3, 4, 2, *grid)).astype("f4")
    nudged = heads.copy()
    nudged[(slice(None), slice(None), 0, *source)] += 1
    rest = jnp.ones(grid), jnp.ones((2, grid[along], grid[along]))
    checked = jaxtyped(typechecker=beartype)(attend_along)
    before, after = (checked(axis, *jnp.asarray(h), *rest) for h in (heads, nudged))
    changed = np.abs(after - before).max(0) > 1e-7
    for head, *at in itertools.product(range(2), *map(range, grid)):
        on_the_line = all(at[i] == source[i] for i in range(3) if i != along)
        assert changed[(head, *at)] == (head == 0 and on_the_line)


def test_weights_sum_to_one_over_the_streams_present():
    streams = random_streams(30, eeg=(3, 2), eog=(2, 1))
    streams["eeg"][5:20, 1] = np.nan
    streams["eeg"][9] = streams["eog"][9] = np.nan
    fusion = random_fuser(ANCHORED)(Streams(streams))
    total = sum(weights.sum((1, 2)) for weights in fusion.weights.values())
    np.testing.assert_allclose(total, np.arange(30) != 9, atol=1e-6)
    assert not fusion.weights["eeg"][5:20, 1].any()
    assert np.isnan(fusion.probabilities).any(-1).tolist() == [epoch == 9 for epoch in range(30)]


def test_a_masked_channel_equals_a_removed_one():
    fuser, streams = random_fuser(ANCHORED), random_streams(30, eeg=(3, 2), eog=(2, 1))
    removed = fuser(Streams({"eeg": streams["eeg"][:, :1]}))
    streams["eeg"][:, 1:] = streams["eog"][:] = np.nan
    np.testing.assert_allclose(
        fuser(Streams(streams)).probabilities, removed.probabilities, atol=2e-5
    )


def test_an_untrained_anchored_nap_is_the_vote():
    streams = Streams(random_streams(30, eeg=(3, 2), eog=(2, 1)))
    fusion = Fuser(ANCHORED, initial_params(ANCHORED, jax.random.key(0)))(streams)
    expected = (soft_vote(streams).probabilities + 1e-3) / 1.005
    np.testing.assert_allclose(fusion.probabilities, expected, atol=1e-6)


def test_only_the_anchored_nap_takes_modalities_it_never_saw():
    streams = Streams(random_streams(30, eeg=(3, 2), ecg=(1, 1), emg=(1, 2)))
    assert random_fuser(ANCHORED)(streams).weights["ecg"].min() > 0
    with pytest.raises(InputError, match="not on ecg"):
        random_fuser(PAPER)(streams)


def test_a_saved_model_fuses_the_same(tmp_path):
    fuser, streams = random_fuser(ANCHORED), Streams(random_streams(30, eeg=(3, 2), eog=(2, 1)))
    slopes = (0.1, -0.4, 0.2, 0.3, -0.5, 0.1, 0.0, 0.1)
    fuser = replace(fuser, calibration=Calibration((0.0, 0.3, 0.0, -0.1, 0.0), 1.2, slopes))
    fuser.save(tmp_path / "nap.safetensors")
    loaded = Fuser.load(tmp_path / "nap.safetensors")
    assert (loaded.config, loaded.provenance) == (fuser.config, fuser.provenance)
    np.testing.assert_array_equal(loaded(streams).probabilities, fuser(streams).probabilities)


def test_a_model_of_format_version_1_fuses_as_it_did():
    fuser = Fuser.load(Path(__file__).with_name("nap_v1.safetensors"))
    streams = Streams({"eeg": np.eye(5)[np.arange(12).reshape(3, 2, 2) % 5] * 0.5 + 0.1})
    assert fuser.provenance["version"] == "8a154b15459d"
    np.testing.assert_allclose(
        fuser(streams).probabilities[1], [0.5684, 0.14992, 0.1374, 0.0335, 0.11078], atol=2e-5
    )


def test_the_usual_montages_and_any_length_share_one_compiled_shape():
    fuser = random_fuser(ANCHORED)
    fuser(Streams(random_streams(30, eeg=(1, 2))))
    compiled = _on_windows._cache_size()
    fuser(Streams(random_streams(500, eeg=(6, 2), eog=(2, 1))))
    fuser(Streams(random_streams(3, eeg=(2, 2), eog=(1, 1))))
    assert _on_windows._cache_size() == compiled


def test_dropout_drops_its_share_and_keeps_the_mean():
    kept = dropout(jnp.ones((6, 20_000)), 0.1, jnp.uint32(7))
    np.testing.assert_allclose((kept == 0).mean(1), 0.1, atol=0.01)
    assert kept.mean() == pytest.approx(1, abs=0.005)
    assert abs(np.corrcoef(kept) - np.eye(6)).max() < 0.03


def test_ablations_keep_the_size_of_the_encoder():
    def size(config):
        grid, modality = jnp.ones((3, 2, 2, 5)), jnp.zeros(2, int)
        shapes = jax.eval_shape(Nap(config).init, jax.random.key(0), grid, modality)
        return sum(leaf.size for leaf in jax.tree.leaves(shapes["params"]["encoder"]))

    assert size(NapConfig(pathways=("channel", "epoch"))) == size(NapConfig())
