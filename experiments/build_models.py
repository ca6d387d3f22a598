"""Rebuild the two models that ship in the package, from Sleep-EDF's cassette subjects 20 and up.

    python experiments/build_models.py --data DIR --into nap_jax/weights

Each is then scored on subjects 00-19, and the score is saved with it.
About 15 minutes on two cores, and it resumes. The result is in docs/results.md.
"""

from dataclasses import replace
from functools import partial
from pathlib import Path

from _shared import run, shortened

from nap_jax.core.streams import soft_vote
from nap_jax.evaluation.metrics import score, score_fusion
from nap_jax.io.band_tables import RESERVED, read_band_night, sleep_edf_files
from nap_jax.nap.training import fit_nap
from nap_jax.predictors.bandnet import Bandnet
from nap_jax.predictors.bands.networks import DilatedNet, predict
from nap_jax.predictors.bands.training import BandRecipe, fit_network
from nap_jax.workflows.band_streams import KINDS, per_channel
from nap_jax.workflows.shipped import RECIPE, Pool, reserved_sets

SLEEP_EDF = "Sleep-EDF Expanded (Kemp et al. 2000; PhysioNet, ODC-By 1.0), SC subjects 20 and up"
POWERS = "band powers from github.com/rohnns/automated-sleep-staging"
LABELS = "model labels from github.com/Dreem-Organization/dreem-learning-evaluation"


def build_bandnet(pool, data, work, effort):
    network = DilatedNet()
    params = fit_network(network, pool.nights, BandRecipe().shortened(effort), work / "bandnet")
    test = [read_band_night(path) for path in sleep_edf_files(data, "SC", RESERVED)]
    voted = [per_channel(partial(predict, network, params), night).mean(1) for night in test]
    figures = score([night.stages for night in test], voted).as_json()
    scores = {"SC subjects 00-19, voted over three channels": figures}
    return Bandnet(network, params, f"{SLEEP_EDF}: {POWERS}", scores), figures


def build_nap(pool, test, work, recipe):
    training = pool.assorted(pool.nights, list(KINDS), range(4))
    fuser, _ = fit_nap(training, [], recipe, folder=work / "nap")
    figures = score_fusion(fuser, test).as_json()
    scores = {"SC subjects 00-19, an unseen predictor on two EEG channels": figures}
    data = f"{SLEEP_EDF}: five predictors' out-of-fold outputs on {POWERS}, and {LABELS}"
    return replace(fuser, training_data=data, scores=scores), figures


def experiment(data, work, quick, into):
    pool = Pool.build(data, work / "cache", quick)
    test = reserved_sets(data)["sc_probabilities"][: 2 if quick else None]
    bandnet, of_bandnet = build_bandnet(pool, data, work / "shipped", 0.01 if quick else 1)
    nap, of_nap = build_nap(pool, test, work / "shipped", shortened(RECIPE, quick))
    bandnet.save((into or work / "shipped") / "bandnet.safetensors")
    nap.save((into or work / "shipped") / "nap.safetensors")
    return {
        "bandnet": of_bandnet["pooled"]["macro_f1"],
        "nap": of_nap["pooled"]["macro_f1"],
        "soft_vote": round(score_fusion(soft_vote, test).pooled.macro_f1, 4),
    }


if __name__ == "__main__":
    run(experiment, into={"type": Path, "help": "where the models go; by default, in --work"})
