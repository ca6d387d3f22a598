"""The five sleep stages, in the order that every array uses."""

STAGES = ("W", "N1", "N2", "N3", "REM")
N_STAGES = len(STAGES)
W, N1, N2, N3, REM = range(N_STAGES)

UNSCORED = -1
UNSCORED_LABEL = "?"

EPOCH_SECONDS = 30
