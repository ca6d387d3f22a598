"""One whole real night from another hospital, `ucddb018.edf`, staged as `nap stage` would.

    python experiments/real_night.py --data DIR

Nothing is fitted or chosen on this night. About 20 s. The result is in docs/results.md.
"""

from _shared import run

import nap_jax
from nap_jax.evaluation.metrics import agreement

METHODS = {
    "default": {},
    "vote": {"method": "vote"},
    "bandnet": {"method": "vote", "predictors": "bandnet"},
    "yasa": {"method": "vote", "predictors": "yasa"},
}


def experiment(data, work, quick):
    recording = nap_jax.load_recording(data / "ucd" / "ucddb018.edf")
    truth = nap_jax.read_hypnogram(data / "ucd" / "ucddb018_stage.txt", codes="ucd")
    figures = {}
    for name in ["bandnet"] if quick else METHODS:
        staged = nap_jax.stage(recording, **METHODS[name]).hypnogram
        found = agreement(truth.stages, staged.stages).figures()
        figures[name] = {figure: round(value, 3) for figure, value in found.items()}
    return figures


if __name__ == "__main__":
    run(experiment)
