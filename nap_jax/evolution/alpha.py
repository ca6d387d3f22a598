"""Alpha Evolution (Gao and Zhang 2024, Eng. Appl. Artif. Intell. 137:109202)."""

import jax
import jax.numpy as jnp
from evosax.algorithms.population_based import base
from flax import struct
from jaxtyping import Array, Float, Int, PRNGKeyArray

Members = Float[Array, "member dimension"]
Fitness = Float[Array, " member"]


@struct.dataclass
class State(base.State):
    paths: Float[Array, "2 dimension"]
    """Running means of the two kinds of sample of the population."""
    parents: Int[Array, " member"]
    """The member that each of the last trials came from, and competes with."""


@struct.dataclass
class Params(base.Params):
    lower: float | Float[Array, " dimension"] = 0.0
    upper: float | Float[Array, " dimension"] = 1.0
    generations: int = 50
    """The budget, with the first population as one. The random steps shrink as it is spent."""


class AlphaEvolution(base.PopulationBasedAlgorithm):
    """Minimises on a box. With `t` the share of the budget spent, a parent `E` gives the trial

        P + alpha r + theta (G + E - P - L),    alpha = (1 - t) exp(-16 t^2),

    where `P` is a path, `r` a random step, and `G` and `L` members no worse and no better than `E`.
    The authors replace members one at a time; ask and tell replace a generation at once.
    """

    @property
    def _default_params(self) -> Params:
        return Params()

    def _init(self, key: PRNGKeyArray, params: Params) -> State:
        size, dims = self.population_size, self.num_dims
        return State(
            population=jnp.full((size, dims), jnp.nan),
            fitness=jnp.full(size, jnp.inf),
            paths=jax.random.uniform(key, (2, dims), minval=params.lower, maxval=params.upper),
            parents=jnp.arange(size),
            best_solution=jnp.full(dims, jnp.nan),
            best_fitness=jnp.inf,
            generation_counter=0,
        )

    def _ask(self, key: PRNGKeyArray, state: State, params: Params) -> tuple[Members, State]:
        size, dims = shape = state.population.shape
        spent = jnp.minimum((state.generation_counter + 1) / params.generations, 1)
        # Every call to the generator is slow to compile, so all draws are cut from two.
        each, every = jax.random.split(key)
        parent, better, worse, path, share, kind, scale = jax.random.uniform(each, (7, size))
        donor, theta, *noise = jax.random.uniform(every, (5, *shape))
        lots = jax.random.uniform(jax.random.fold_in(key, 2), (size, size))

        ranked = jnp.argsort(state.fitness)
        rank = _below(size, parent)
        parents = ranked[rank]
        elder = state.population[parents]
        guide = state.population[ranked[_below(rank + 1, better)]]
        laggard = state.population[ranked[rank + _below(size - rank, worse)]]

        mosaics = state.population[_below(size, donor), jnp.arange(dims)]
        means = _weighted_means(state, lots.argsort(axis=1) <= _below(size, share)[:, None])
        paths, bases = _follow(state.paths, _below(2, path), jnp.stack([mosaics, means], 1), spent)

        alpha = (1 - spent) * jnp.exp(-16 * spent**2)
        step = (params.upper - params.lower) * (2 * noise[0] - 1) * noise[1] * (noise[2] < 0.5)
        theta = jnp.where(kind[:, None] < 0.5, theta, 2 * scale[:, None])
        trials = bases + alpha * step + theta * (guide + elder - bases - laggard)

        nearest = jnp.clip(trials, params.lower, params.upper)
        trials = jnp.where(trials == nearest, trials, (elder + nearest) / 2)
        return trials, state.replace(paths=paths, parents=parents)

    def _tell(
        self, key: PRNGKeyArray, trials: Members, fitness: Fitness, state: State, params: Params
    ) -> State:
        """Each member gives way to the best of its own trials, if that is no worse."""
        is_own = state.parents == jnp.arange(self.population_size)[:, None]
        offers = jnp.where(is_own & ~jnp.isnan(fitness), fitness, jnp.inf)
        best, offer = offers.argmin(axis=1), offers.min(axis=1)
        replaced = (offer < jnp.inf) & ~(offer > state.fitness)
        return state.replace(
            population=jnp.where(replaced[:, None], trials[best], state.population),
            fitness=jnp.where(replaced, offer, state.fitness),
        )


def _below(limit: int | Int[Array, "..."], uniform: Float[Array, "..."]) -> Int[Array, "..."]:
    """Uniform integers from 0 to `limit - 1`."""
    return jnp.minimum((uniform * limit).astype(int), limit - 1)


def _weighted_means(state: State, chosen: Float[Array, "trial member"]) -> Members:
    """The chosen members' mean, weighted by `f / sum f`; a plain mean where that is undefined."""
    weights = jnp.where(chosen, state.fitness, 0)
    weights /= weights.sum(axis=1, keepdims=True)
    defined = jnp.isfinite(weights).all(axis=1, keepdims=True)
    weights = jnp.where(defined, weights, chosen / chosen.sum(axis=1, keepdims=True))
    return jnp.matmul(weights, state.population, precision="highest")


def _follow(
    paths: Float[Array, "2 dimension"],
    which: Int[Array, " trial"],
    samples: Float[Array, "trial 2 dimension"],
    rate: Float[Array, ""],
) -> tuple[Float[Array, "2 dimension"], Members]:
    """Trial after trial, move one path towards its sample. Also gives where each one left it."""

    def move(paths: Array, trial: tuple[Array, Array]) -> tuple[Array, Array]:
        path, sample = trial
        moved = paths[path] + rate * (sample[path] - paths[path])
        return paths.at[path].set(moved), moved

    return jax.lax.scan(move, paths, (which, samples))
