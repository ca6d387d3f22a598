"""Minimising a function on the unit cube, with the same budget whatever the algorithm."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from evosax.algorithms import CMA_ES, DifferentialEvolution, RandomSearch
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from nap_jax.evolution.alpha import AlphaEvolution, Fitness, Members

ALGORITHMS = ("alpha", "cma-es", "differential", "random")


class Minimum(NamedTuple):
    point: Float[Array, " dimension"]
    history: Float[Array, " generation"]
    """The least value so far, after each generation."""


@partial(jax.jit, static_argnames=("function", "dimensions", "algorithm", "members", "generations"))
def minimise(
    key: PRNGKeyArray,
    function: Callable[[Float[Array, " dimension"], Any], Float[Array, ""]],
    data: PyTree = None,
    *,
    dimensions: int,
    algorithm: str = "alpha",
    members: int = 40,
    generations: int = 50,
) -> Minimum:
    """The best of `members * generations` calls of `function(point, data)`, in one jitted loop.

    The first generation is uniform. Other `data` of the same shapes compile nothing again.
    """

    def evaluate(points: Members) -> Fitness:
        # One at a time keeps a large `data` in the processor's cache; the loop is still compiled.
        return jax.lax.map(lambda point: function(point, data), jnp.clip(points, 0, 1))

    def generation(state: PyTree, key: PRNGKeyArray) -> tuple[PyTree, PyTree]:
        ask_key, tell_key = jax.random.split(key)
        points, state = strategy.ask(ask_key, state, params)
        values = evaluate(points)
        return strategy.tell(tell_key, points, values, state, params)[0], (points, values)

    keys = jax.random.split(key, generations + 1)
    first = jax.random.uniform(keys[0], (members, dimensions))
    first_values = evaluate(first)
    strategy, params, state = _start(algorithm, keys[1], first, first_values, generations)
    _, (later, later_values) = jax.lax.scan(generation, state, keys[2:])

    points = jnp.concatenate([first[None], later]).reshape(-1, dimensions)
    values = jnp.concatenate([first_values[None], later_values])
    best = jnp.clip(points[jnp.nanargmin(values)], 0, 1)
    return Minimum(best, jax.lax.cummin(jnp.nanmin(values, axis=1)))


def _start(
    algorithm: str, key: PRNGKeyArray, first: Members, values: Fitness, generations: int
) -> tuple[Any, PyTree, PyTree]:
    """An evosax algorithm, its parameters and its state after the first generation."""
    members, best = len(first), first[values.argmin()]
    start: tuple[Array, ...]
    match algorithm:
        case "alpha":
            strategy, start = AlphaEvolution(members, best), (first, values)
            params = strategy.default_params.replace(generations=generations)
        case "differential":
            strategy, start = DifferentialEvolution(members, best), (first, values)
            params = strategy.default_params
        case "cma-es":
            strategy, start = CMA_ES(members, best), (best,)
            params = strategy.default_params.replace(std_init=0.3)  # The usual share of the box.
        case "random":
            sample = partial(jax.random.uniform, shape=best.shape)
            strategy, start = RandomSearch(members, best, sample), (best,)
            params = strategy.default_params
        case _:
            raise ValueError(f"There is no algorithm {algorithm!r}, only {', '.join(ALGORITHMS)}.")
    return strategy, params, strategy.init(key, *start, params)
