"""RobustSleepNet's weights for the experiments, on a machine that cannot download them."""

import os

from nap_jax.predictors.robustsleepnet.checkpoints import VARIABLE


def use_weights_in(data):
    """Take them from `data/robustsleepnet` if there is such a folder, and the user named none."""
    if (folder := data / "robustsleepnet").is_dir():
        os.environ.setdefault(VARIABLE, str(folder))
