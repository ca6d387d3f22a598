import jax
import jax.numpy as jnp
import numpy as np
import pytest

from nap_jax.evolution import AlphaEvolution, minimise

KEY = jax.random.key(0, impl="rbg")  # The quickest kind to compile.
OPTIMUM = np.linspace(-40, 40, 10, dtype=np.float32)
STRATEGY = AlphaEvolution(40, OPTIMUM)
PARAMS = STRATEGY.default_params.replace(lower=-100.0, upper=100.0, generations=250)


@jax.jit
def sphere_runs(optimum, scale):
    """For 15 seeds, the best value and the largest coordinate of each generation."""

    def sphere(points):
        return scale * ((points - optimum) ** 2).sum(-1)

    def generation(state, key):
        points, state = STRATEGY.ask(key, state, PARAMS)
        state, _ = STRATEGY.tell(key, points, sphere(points), state, PARAMS)
        return state, (state.best_fitness, abs(points).max())

    def run(key):
        keys = jax.random.split(key, PARAMS.generations + 1)
        points = jax.random.uniform(keys[0], (40, 10), minval=-100, maxval=100)
        state = STRATEGY.init(keys[1], points, sphere(points), PARAMS)
        return jax.lax.scan(generation, state, keys[2:])[1]

    return jax.vmap(run)(jax.random.split(KEY, 15))


def test_it_solves_the_sphere_as_the_authors_code_does():
    best, _ = sphere_runs(OPTIMUM, 1.0)
    medians = np.median(best, axis=0)[[61, 123, 186, -1]]
    print("Median best at each quarter of the budget:", medians)
    assert medians[-1] < 1e-8
    assert 20 < medians[0] < 2000


def test_it_stays_in_its_box_when_the_optimum_lies_outside():
    _, reach = sphere_runs(10 * OPTIMUM, 1.0)
    assert 99.9 < reach.max() <= 100


def test_it_survives_a_fitness_that_sums_to_zero():
    _, reach = sphere_runs(OPTIMUM, 0.0)
    assert np.isfinite(reach).all()


def test_the_best_trial_of_a_parent_replaces_it_unless_worse():
    strategy = AlphaEvolution(4, jnp.zeros(1))
    params = strategy.default_params
    state = strategy.init(KEY, jnp.zeros((4, 1)), jnp.array([5.0, 5, 5, 5]), params)
    state = state.replace(parents=jnp.array([0, 0, 0, 1]))
    trials = jnp.array([[0.1], [0.2], [0.3], [0.4]])
    state, _ = strategy.tell(KEY, trials, jnp.array([jnp.nan, 1, 3, 6]), state, params)
    assert state.fitness.tolist() == [1, 5, 5, 5]
    assert state.population[:, 0].tolist() == pytest.approx([0.2, 0, 0, 0])


@pytest.mark.parametrize(
    ("algorithm", "tolerance"), [("cma-es", 0.01), ("differential", 0.01), ("random", 0.1)]
)
def test_each_rival_finds_the_nearest_point_of_the_cube(algorithm, tolerance):
    def distance(point, target):
        return ((point - target) ** 2).sum()

    target = np.array([0.3, 1.1])
    point, history = minimise(KEY, distance, target, dimensions=2, algorithm=algorithm)
    assert point.tolist() == pytest.approx([0.3, 1], abs=tolerance)
    assert float(history[-1]) == pytest.approx(float(distance(point, target)), rel=1e-4)
    assert len(history) == 50
