"""How many of the shipped NAP's errors lie in its least certain epochs, on subjects it never saw.

    python experiments/review_list.py --data DIR

The streams are of the reserved Sleep-EDF subjects: the shipped bandnet's on their three channels
of band powers, and another group's stager's. Epochs are chosen night by night, as a report does,
and errors are pooled. About 15 s. The result is in docs/report.md.
"""

import numpy as np
from _shared import run

from nap_jax.core.hypnogram import Hypnogram
from nap_jax.core.stages import UNSCORED
from nap_jax.io.band_tables import RESERVED, read_band_night, sleep_edf_files
from nap_jax.nap.fuser import Fuser
from nap_jax.predictors.bandnet import Bandnet
from nap_jax.predictors.bands.networks import predict
from nap_jax.reports.review import least_certain, listed, review_list
from nap_jax.workflows.band_streams import as_streams, per_channel
from nap_jax.workflows.shipped import by_unseen_stager

CHOICES = {
    "least_certain_10": lambda night: least_certain(night, 0.1),
    "least_certain_20": lambda night: least_certain(night, 0.2),
    "review_list": listed,
}


def bandnet_streams(paths):
    bandnet = Bandnet.load()

    def stage(log_power, modality):
        return predict(bandnet.network, bandnet.params, log_power, modality)

    nights = map(read_band_night, paths)
    return [as_streams(n, {"bandnet": {n.name: per_channel(stage, n)}}) for n in nights]


def errors_found(fuser, nights):
    staged = [Hypnogram.from_probabilities(fuser(night).probabilities) for night in nights]
    truth, ours = (np.concatenate([n.stages for n in side]) for side in (nights, staged))
    scored = (truth != UNSCORED) & (ours != UNSCORED)
    wrong = (truth != ours)[scored]
    figures = {
        "nights": len(nights),
        "error_rate": round(wrong.mean(), 4),
        "median_stretches": np.median([len(review_list(night)) for night in staged]),
    }
    for name, choose in CHOICES.items():
        chosen = np.concatenate([choose(night) for night in staged])[scored]
        shares = {
            "of_epochs": chosen.mean(),
            "of_errors": chosen[wrong].mean(),
            "error_rate_inside": wrong[chosen].mean(),
        }
        figures[name] = {key: round(share, 4) for key, share in shares.items()}
    return figures


def experiment(data, work, quick):
    paths = sleep_edf_files(data, "SC", RESERVED)[: 2 if quick else None]
    sets = {
        "bandnet": bandnet_streams(paths),
        "sc_probabilities": list(map(by_unseen_stager, paths)),
    }
    fuser = Fuser.load()
    return {name: errors_found(fuser, nights) for name, nights in sets.items()}


if __name__ == "__main__":
    run(experiment)
