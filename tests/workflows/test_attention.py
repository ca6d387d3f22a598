import numpy as np
import pytest

import nap_jax


def test_the_maps_are_distributions_over_what_nap_may_look_at():
    rng = np.random.default_rng(0)
    eeg, eog = rng.dirichlet(np.ones(5), (50, 3, 2)), rng.dirichlet(np.ones(5), (50, 1, 1))
    eeg[:, 1] = np.nan
    streams = nap_jax.Streams({"eeg": eeg, "eog": eog}, predictors={"eeg": "ab", "eog": "b"})
    maps = nap_jax.attention_maps(streams, epoch=49)

    assert maps["channel"].labels == ("eeg 0", "eeg 1", "eeg 2", "eog 0")
    assert (maps["predictor"].labels, maps["epoch"].labels[-1]) == (("a/b", "b"), "49")
    channels = maps["channel"].weights.mean((0, 1))
    assert np.isnan(channels[1]).all()
    assert (channels[[0, 2, 3]] > 0).tolist() == [[1, 0, 1, 0], [1, 0, 1, 0], [0, 0, 0, 1]]
    for weights in (channels[[0, 2, 3]], maps["epoch"].weights, maps["predictor"].weights):
        np.testing.assert_allclose(weights.sum(-1), 1, atol=1e-5)
    back, ahead = maps["epoch"].weights[0, :2]
    assert not (np.triu(back, 1).any() or np.tril(ahead, -1).any())
    with pytest.raises(nap_jax.InputError, match="no epoch 50"):
        nap_jax.attention_maps(streams, epoch=50)
