from collections import Counter

import jax
import numpy as np
import pytest

from nap_jax.core.streams import Streams
from nap_jax.nap.buckets import Shape, bucket_for
from nap_jax.nap.cohort import pack
from nap_jax.nap.model import NapConfig, initial_params
from nap_jax.nap.presets import PRESETS
from nap_jax.nap.sampling import Augmentation, Draw, Sampler, Sampling
from nap_jax.nap.training import SegmentLoss, augmented, fit_nap

MODALITIES = ("eeg", "emg", "eog")
MONTAGES = [{"eeg": (3, 2), "eog": (2, 3)}, {"eeg": (1, 1)}, {"emg": (1, 2), "eog": (1, 1)}]


def coded_nights():
    """Each cell holds its own address instead of probabilities."""
    for night, (montage, epochs) in enumerate(zip(MONTAGES, [200, 15, 90], strict=True)):
        grids = {}
        for name, shape in montage.items():
            epoch, channel, predictor = np.indices((epochs, *shape))
            address = np.broadcast_arrays(night, MODALITIES.index(name), epoch, channel, predictor)
            grids[name] = np.stack(address, -1)
        yield Streams(grids, stages=np.arange(epochs) % 5)


def random_nights(count=3):
    rng = np.random.default_rng(0)
    shapes = MONTAGES[0].items()
    return [
        Streams(
            {name: rng.dirichlet(np.ones(5), (60, *shape)) for name, shape in shapes},
            stages=rng.integers(-1, 5, 60),
        )
        for _ in range(count)
    ]


@pytest.mark.parametrize("room", [None, 0], ids=["in memory", "mapped"])
def test_segments_are_aligned_subsets_of_one_night(room):
    cohort, rng = pack(coded_nights(), room), np.random.default_rng(0)
    assert isinstance(cohort.table, np.memmap) == (room == 0)
    sampler = Sampler(cohort, MODALITIES)
    for _ in range(20):
        batch = sampler(rng)
        assert len(batch.stages) == 32
        for grid, modality, stages in zip(*batch[:3], strict=True):
            t, c, _ = np.nonzero(~np.isnan(grid[..., 0]))
            cells = np.asarray(grid)[~np.isnan(grid[..., 0])]
            assert len(set(cells[:, 0])) == len(set(cells[:, 2] - t)) == 1
            assert len(np.unique(cells, axis=0)) == len(cells)
            np.testing.assert_array_equal(cells[:, 1], modality[c])
            np.testing.assert_array_equal(cells[:, 2] % 5, stages[t])
            assert (stages[t.max() + 1 :] == -1).all()


def test_shapes_are_drawn_as_published_and_fit_few_buckets():
    sampler, rng = Sampler(pack(coded_nights()), MODALITIES), np.random.default_rng(1)
    draws = [sampler.draw(rng) for _ in range(3000)]
    assert {draw.epochs for draw in draws} == set(range(20, 81))
    modalities = Counter(len(draw.streams) for draw in draws)
    eeg = Counter(draw.streams["eeg"] for draw in draws if "eeg" in draw.streams)
    np.testing.assert_allclose(list(modalities.values()), [1000] * 3, rtol=0.1)
    np.testing.assert_allclose(list(eeg.values()), [2000 / 6] * 6, rtol=0.2)
    used = [bucket_for(draw.shape, sampler.buckets) for draw in draws]
    assert len(set(used)) <= 12
    assert np.prod(used, 1).sum() < 1.7 * np.prod([draw.shape for draw in draws], 1).sum()


def test_padded_equals_unpadded_in_loss_and_gradients():
    config = NapConfig(modalities=("eeg", "eog"), layers=2, dropout=0)
    sampler = Sampler(pack(random_nights()), config.modalities)
    draw = Draw(21, {"eog": (1, 2), "eeg": (2, 1)})
    padded = jax.tree.map(
        lambda a: a[0], sampler.fill(draw, Shape(32, 5, 3), np.random.default_rng(0))
    )
    exact = padded._replace(
        probabilities=padded.probabilities[:21, :3, :2],
        modality=padded.modality[:3],
        stages=padded.stages[:21],
        sharpness=padded.sharpness[:2],
        offset=padded.offset[:2],
    )
    key = jax.random.key(0)
    params = initial_params(config, key)
    gradient = jax.jit(jax.value_and_grad(SegmentLoss(config), has_aux=True))
    one, other = (gradient(params, (segment, np.ones(5, "f4")), key) for segment in (padded, exact))
    for a, b in zip(jax.tree.leaves(one), jax.tree.leaves(other), strict=True):
        assert np.abs(a).max() > 0
        np.testing.assert_allclose(a, b, atol=1e-4, rtol=1e-4)


def test_each_bucket_compiles_once(monkeypatch):
    traced, original = [], SegmentLoss.__call__

    def spy(self, params, example, key):
        traced.append(example[0].probabilities.shape[:3])
        return original(self, params, example, key)

    monkeypatch.setattr(SegmentLoss, "__call__", spy)
    recipe = PRESETS["paper"].but(steps=6, check_every=2, buckets=2, recordings=1, layers=1)
    recipe = recipe.but(pathways=["epoch"], dropout=0.0)
    for seed in (0, 1):
        fit_nap(random_nights(), [], recipe.but(seed=seed))
    assert sorted(traced) == sorted(Sampler(pack(random_nights()), (), recipe.sampling).buckets)


def test_augmentation_keeps_probabilities_and_can_harden_them():
    def segment(**noise):
        sampler = Sampler(pack(random_nights()), ("eeg", "eog"), Sampling(), Augmentation(**noise))
        batch = sampler(np.random.default_rng(0))
        first = jax.tree.map(lambda array: array[0], batch)
        present = ~np.isnan(first.probabilities[..., 0])
        return first.probabilities[present], np.asarray(augmented(first))[present]

    np.testing.assert_allclose(*segment(), atol=1e-6)
    before, after = segment(temperature=0.35, offset=0.4)
    assert abs(after - before).max() > 0.05
    np.testing.assert_allclose(after.sum(-1), 1, atol=1e-5)
    before, after = segment(hard=1.0)
    assert np.mean(abs(after - np.eye(5)[before.argmax(-1)]) < 1e-6) > 0.99
