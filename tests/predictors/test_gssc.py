from dataclasses import replace

import numpy as np
import pytest

import nap_jax
from nap_jax.predictors.gssc import Gssc

pytest.importorskip("gssc")


@pytest.fixture(scope="module")
def model():
    return Gssc.load()


@pytest.fixture(scope="module")
def recording():
    stages = np.repeat(np.arange(5), 7)
    return nap_jax.simulate_night(stages=stages, eeg=["C4-M1"], eog=["E1-M2"], rate=128).recording


def by_the_package(model, channel):
    """What its own entry point computes on the way to its labels."""
    import mne
    from gssc.infer import EEGInfer

    # It has MNE filter the signal, and MNE passes over a channel whose type is EOG.
    info = mne.create_info([channel.name], channel.rate, "eeg")
    picks = {"eeg": [], "eog": [], channel.modality: [channel.name]}
    # Without a sample to spare, it drops the last epoch.
    raw = mne.io.RawArray(1e-6 * np.pad(channel.samples, (0, 1), "edge")[None], info)
    outputs = []
    with model.context.register_forward_hook(lambda _, __, output: outputs.append(output[0])):
        EEGInfer(model.encoder, model.context, use_cuda=False).mne_infer(raw, **picks)
    return outputs[0][:, 0].exp().numpy()


@pytest.mark.parametrize("index", [0, 1], ids=["eeg", "eog"])
def test_it_quietly_gives_the_probabilities_of_the_package(model, recording, index, capfd):
    channel = recording.channels[index]
    found = model(channel)
    assert capfd.readouterr() == ("", "")
    assert found.shape == (35, 5)
    # The package resamples each epoch on its own, which shifts its samples slightly.
    np.testing.assert_allclose(found, by_the_package(model, channel), atol=0.05)


def test_one_usable_epoch_at_50_hz_is_enough(model, recording):
    samples = recording.channels[1].samples[: 2 * 30 * 50]
    channel = replace(recording.channels[1], rate=50, samples=samples, usable=np.arange(2) > 0)
    np.testing.assert_allclose(model(channel).sum(1), [np.nan, 1], atol=1e-5)
