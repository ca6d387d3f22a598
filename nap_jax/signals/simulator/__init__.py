"""Seeded, simulated nights for demos, tests and benchmarks. They give no accuracy figure."""

from nap_jax.signals.simulator.dynamics import simulate_stages
from nap_jax.signals.simulator.night import SimulatedNight, simulate_night

__all__ = ["SimulatedNight", "simulate_night", "simulate_stages"]
