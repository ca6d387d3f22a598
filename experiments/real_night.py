"""One whole real night from another hospital, `ucddb018.edf`, staged as `nap stage` would.

    python experiments/real_night.py --data DIR

Nothing is fitted or chosen on this night. About a minute. The rows with GSSC need its extra, and
those with RobustSleepNet a network or DIR/robustsleepnet; a row that cannot be run is null, with
the reason. The result is in docs/results.md.
"""

import sys

from _shared import run
from _weights import use_weights_in

import nap_jax
from nap_jax.evaluation.metrics import agreement

METHODS = {
    "default": {},
    "vote": {"method": "vote"},
    "bandnet": {"method": "vote", "predictors": "bandnet"},
    "yasa": {"method": "vote", "predictors": "yasa"},
    "robustsleepnet": {"method": "vote", "predictors": "robustsleepnet"},
    "gssc": {"method": "vote", "predictors": "gssc"},
    "best_vote": {"method": "vote", "predictors": "best"},
    "best": {"predictors": "best"},
}


def experiment(data, work, quick):
    use_weights_in(data)
    recording = nap_jax.load_recording(data / "ucd" / "ucddb018.edf")
    truth = nap_jax.read_hypnogram(data / "ucd" / "ucddb018_stage.txt", codes="ucd")
    figures = {}
    for name in ["bandnet"] if quick else METHODS:
        try:
            stager = nap_jax.Stager.load(**METHODS[name])
        except nap_jax.InputError as error:
            print(f"{name}: {error}", file=sys.stderr)
            figures[name] = None
            continue
        found = agreement(truth.stages, stager(recording).hypnogram.stages).figures()
        figures[name] = {figure: round(value, 3) for figure, value in found.items()}
    return figures


if __name__ == "__main__":
    run(experiment)
