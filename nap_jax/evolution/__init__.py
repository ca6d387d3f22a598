"""Alpha Evolution for evosax, and one loop that runs it or its rivals. Knows nothing of sleep."""

from nap_jax.evolution.alpha import AlphaEvolution
from nap_jax.evolution.minimise import ALGORITHMS, Minimum, minimise

__all__ = ["ALGORITHMS", "AlphaEvolution", "Minimum", "minimise"]
