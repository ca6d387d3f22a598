"""How each stage looks on the scalp, at the eyes and on the chin.

Figures by stage are in the order W, N1, N2, N3, REM.
"""

import numpy as np

from nap_jax.signals.simulator.waves import Rhythm, Transient, peak

BACKGROUND = (
    # Aperiodic activity: the steep part grows with the depth of sleep, the shallow part fades.
    Rhythm(lambda hz: 2 * hz / (0.3 + hz) / (1 + (hz / 1.5) ** 2), (7, 8, 15, 23, 7.5)),
    Rhythm(lambda hz: 2 * hz / (0.5 + hz) / (1 + hz / 3), (6, 4.5, 3.8, 2.6, 3)),
    Rhythm(peak(5.5, 1.8), (2, 4.5, 5, 5.5, 4.5)),  # theta
    Rhythm(peak(20, 6), (4.5, 2.2, 1.2, 0.7, 1.6)),  # beta
    Rhythm(peak(40, 25), (5, 1.5, 0.7, 0.6, 0.4)),  # scalp muscle
)
ALPHA = (Rhythm(peak(10, 0.9), (9, 2.5, 1.5, 1.5, 1.8)),)

SPINDLES = (
    Transient(
        lambda x: np.sin(np.pi * x) ** 2 * np.sin(2 * np.pi * 16 * x),
        seconds=1.23,  # 16 cycles at 13 Hz
        microvolts=22,
        per_minute=(0, 0, 6, 2, 0),
    ),
)
SLOW_WAVES = (
    Transient(  # K-complex: a sharp negative wave, then a slower positive one
        lambda x: 0.6 * peak(0.6, 0.13)(x) - peak(0.3, 0.08)(x),
        seconds=1.4,
        microvolts=85,
        per_minute=(0, 0, 1.8, 1, 0),
    ),
    Transient(  # slow oscillation
        lambda x: -np.sin(np.pi * x) * np.sin(3 * np.pi * x),
        seconds=1.7,
        microvolts=60,
        per_minute=(0, 0, 0.8, 24, 0),
    ),
)

ORBIT = (  # What an eye lead picks up by itself: the skin's drift, and the muscles of the face.
    Rhythm(lambda hz: 2 * hz / (0.2 + hz) / (1 + (hz / 1.2) ** 1.5), (10, 7, 6, 6, 5)),
    Rhythm(peak(25, 20), (4, 1.8, 1, 0.8, 0.9)),
)
EYE_MOVEMENTS = (
    Transient(  # saccade: a step that the amplifier's high-pass lets decay
        lambda x: (1 - np.exp(-((14 * x) ** 2))) * np.exp(-4 * x) * (1 - x),
        seconds=1.5,
        microvolts=120,
        per_minute=(18, 0.3, 0, 0, 7),
        either_sign=True,
    ),
    Transient(  # slow rolling of the eyes
        lambda x: np.sin(np.pi * x) * np.sin(2 * np.pi * x),
        seconds=5,
        microvolts=50,
        per_minute=(1, 6, 0.2, 0, 0.5),
        either_sign=True,
    ),
)
BLINKS = (Transient(peak(0.5, 0.14), seconds=0.5, microvolts=100, per_minute=(9, 0, 0, 0, 0)),)

MUSCLE_TONE = (Rhythm(lambda hz: 0.6 + peak(55, 25)(hz), (18, 9, 6, 5, 1.8)),)

# Gains of alpha, spindles, slow waves and eye artefact, by the first letter of the electrode.
TOPOGRAPHY = {
    "F": (0.6, 0.8, 1.2, 0.25),
    "C": (1.0, 1.0, 1.0, 0.1),
    "P": (1.3, 0.8, 0.75, 0.05),
    "O": (1.6, 0.4, 0.6, 0.02),
}
