import jax
import numpy as np
import pytest

from nap_jax.core.streams import Streams
from nap_jax.evaluation.metrics import calibration_error
from nap_jax.nap.calibration import Calibration
from nap_jax.nap.confidence import cues, with_honest_confidence
from nap_jax.nap.finishing import best_trusting
from nap_jax.nap.fuser import Fuser
from nap_jax.nap.model import NapConfig, initial_params


def night(seed, sharpness=1.0, offsets=(0,) * 5, epochs=4000):
    """One stream, which would be honest but for the sharpness and the offsets."""
    rng = np.random.default_rng(seed)
    honest = rng.dirichlet(np.full(5, 0.3), epochs)
    given = Calibration(offsets, sharpness)(honest)
    return Streams({"eeg": given[:, None, None]}, stages=rng.multinomial(1, honest).argmax(-1))


def test_timid_and_brash_streams_both_get_honest_confidence():
    nights = [night(seed, sharpness) for seed in range(6) for sharpness in (0.8, 1.4)]
    found = with_honest_confidence(Calibration(), nights, [n.flat()[:, 0] for n in nights])
    for unseen in (night(10, 0.8), night(11, 1.4)):
        before = unseen.flat()[:, 0]
        after = found(before, cues(unseen))
        errors = [calibration_error(unseen.stages, p) for p in (before, after)]
        assert errors[1] < errors[0] * 0.75
        np.testing.assert_array_equal(after.argmax(-1), before.argmax(-1))


def test_labels_get_the_confidence_that_their_stage_deserves():
    def labelled(seed):
        rng = np.random.default_rng(seed)
        said = rng.integers(5, size=4000)
        right = rng.random(4000) < np.where(said == 1, 0.6, 0.9)
        truth = np.where(right, said, (said + 1) % 5)
        return Streams({"eeg": np.eye(5)[said, None, None]}, stages=truth)

    nights = [labelled(seed) for seed in range(6)]
    softened = [night.flat()[:, 0] * 0.75 + 0.05 for night in nights]
    found = with_honest_confidence(Calibration(), nights, softened)
    confidence = found(softened[0], cues(nights[0])).max(-1)
    said = softened[0].argmax(-1)
    assert confidence[said == 1].mean() < 0.7 < 0.85 < confidence[said == 2].mean()


def test_missing_streams_and_epochs_change_no_cue():
    whole = night(0, epochs=50)
    padding = ((0, 7), (0, 2), (0, 1), (0, 0))
    padded = Streams({"eeg": np.pad(whole.probabilities["eeg"], padding, constant_values=np.nan)})
    np.testing.assert_allclose(cues(padded)[:50], cues(whole), atol=1e-6)
    assert np.isfinite(cues(padded)).all()


@pytest.mark.parametrize("needed", [1.0, 0.5, 0.25])
def test_validation_keeps_the_share_of_a_correction_that_is_needed(needed):
    config = NapConfig(anchored=True, layers=1)
    params = initial_params(config, jax.random.key(0))
    params["head"]["bias"] = np.float32([[0], [3], [0], [0], [0]])
    validation = [night(0, offsets=(0, -3 * needed, 0, 0, 0))]
    chosen = best_trusting(Fuser(config, params), validation)
    assert chosen.params["head"]["bias"][1, 0] == 3 * needed
