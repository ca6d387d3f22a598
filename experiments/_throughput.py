"""How fast a predictor stages."""

import time

from nap_jax.signals.simulator import simulate_night


def nights_per_second(predictor, hours=8, clock=time.perf_counter):
    """A night is one EEG channel of 8 hours at 128 Hz. Preprocessing counts; compiling does not."""
    warm_up, timed = (
        simulate_night(h, eog=[], rate=128).recording.channels[0] for h in (0.1, hours)
    )
    predictor(warm_up)
    began = clock()
    predictor(timed)
    return float(f"{hours / 8 / (clock() - began):.3g}")
