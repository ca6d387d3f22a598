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
from nap_jax.io.band_tables import RESERVED, read_band_night, read_table, sleep_edf_files
from nap_jax.nap.training import fit_nap
from nap_jax.predictors.bandnet import Bandnet
from nap_jax.predictors.bands.networks import DilatedNet, predict
from nap_jax.predictors.bands.training import BandRecipe, fit_network
from nap_jax.workflows.band_streams import KINDS, per_channel
from nap_jax.workflows.shipped import RECIPE, Pool, by_unseen_stager

SLEEP_EDF = "Sleep-EDF Expanded (Kemp et al. 2000; PhysioNet, ODC-By 1.0), SC subjects 20 and up"
POWERS = "band powers from github.com/rohnns/automated-sleep-staging"
LABELS = "model labels from github.com/Dreem-Organization/dreem-learning-evaluation"


def build_bandnet(pool, reserved, work, effort):
    network = DilatedNet()
    params = fit_network(network, pool.nights, BandRecipe().shortened(effort), work / "bandnet")
    test = list(map(read_band_night, reserved))
    voted = [per_channel(partial(predict, network, params), night).mean(1) for night in test]
    figures = score([night.stages for night in test], voted)
    scores = {"SC subjects 00-19, voted over three channels": figures.as_json()}
    return Bandnet(network, params, f"{SLEEP_EDF}: {POWERS}", scores), {"bandnet": figures}


def build_nap(pool, reserved, work, recipe):
    training = pool.assorted(pool.nights, list(KINDS), range(4))
    fuser, _ = fit_nap(training, [], recipe, folder=work / "nap")
    data = f"{SLEEP_EDF}: five predictors' out-of-fold outputs on {POWERS}"
    fuser = replace(fuser, training_data=f"{data}, and {LABELS}" if pool.labels else data)
    test = [by_unseen_stager(path) for path in reserved if "probabilities" in read_table(path)]
    if not test:
        print("The tables hold no other group's probabilities, so this NAP has no score.")
        return fuser, {}
    figures = {"nap": score_fusion(fuser, test), "soft_vote": score_fusion(soft_vote, test)}
    title = "SC subjects 00-19, an unseen predictor on two EEG channels"
    return replace(fuser, scores={title: figures["nap"].as_json()}), figures


def experiment(data, work, quick, into):
    pool, work = Pool.build(data, work / "cache", quick), work / "shipped"
    reserved = sleep_edf_files(data, "SC", RESERVED)[: 2 if quick else None]
    bandnet, of_bandnet = build_bandnet(pool, reserved, work, 0.01 if quick else 1)
    nap, of_nap = build_nap(pool, reserved, work, shortened(RECIPE, quick))
    bandnet.save((into or work) / "bandnet.safetensors")
    nap.save((into or work) / "nap.safetensors")
    return {name: round(own.pooled.macro_f1, 4) for name, own in (of_bandnet | of_nap).items()}


if __name__ == "__main__":
    run(experiment, into={"type": Path, "help": "where the models go; by default, in --work"})
