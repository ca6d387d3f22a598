import json
from dataclasses import replace

import jax.numpy as jnp
import numpy as np
import pytest

from nap_jax.core.errors import InputError
from nap_jax.training.loop import Schedule, Task, train
from nap_jax.training.losses import cross_entropy, stage_weights

TRUE = np.array([1.0, -2.0, 3.0], np.float32)
START = {"w": np.zeros(3, np.float32)}
SCHEDULE = Schedule(steps=200, learning_rate=0.2, weight_decay=0, accumulate=2, check_every=50)


def squared_error(params, example, key):
    x, y = example
    return jnp.sum((x @ params["w"] - y) ** 2), jnp.float32(len(y))


def sample(rng):
    x = rng.normal(size=(6, rng.choice([4, 8]), 3)).astype(np.float32)
    return x, x @ TRUE


TASK = Task("line", squared_error, sample)


def test_it_finds_the_answer():
    np.testing.assert_allclose(train(TASK, START, SCHEDULE).params["w"], TRUE, atol=1e-3)


def test_it_stops_early_and_keeps_the_best():
    scores, seen = iter([0.1, 0.5, 0.4, 0.5, 0.9]), []

    def validate(params):
        seen.append(params["w"])
        return next(scores)

    trained = train(
        replace(TASK, validate=validate), START, replace(SCHEDULE, check_every=5, patience=2)
    )
    assert [check["step"] for check in trained.history] == [0, 5, 10, 15]
    np.testing.assert_array_equal(trained.params["w"], seen[1])


def test_training_that_only_harms_returns_the_start():
    task = replace(TASK, validate=lambda params: -float(np.abs(params["w"]).sum()))
    assert not train(task, START, SCHEDULE).params["w"].any()


def test_a_folder_is_never_resumed_under_other_settings(tmp_path):
    train(TASK, START, SCHEDULE, tmp_path)
    assert json.loads((tmp_path / "config.json").read_text())["schedule"]["steps"] == 200
    assert len((tmp_path / "metrics.jsonl").read_text().splitlines()) == 5
    with pytest.raises(InputError, match="differs in schedule"):
        train(TASK, START, replace(SCHEDULE, seed=1), tmp_path)


def test_divergence_is_refused():
    with pytest.raises(InputError, match="diverged"):
        train(TASK, {"w": np.full(3, np.inf, np.float32)}, SCHEDULE)


def test_cross_entropy_weighs_stages_and_skips_unscored_epochs():
    stages = np.array([0, 0, 0, 1, -1])
    weights = stage_weights([np.repeat(np.arange(5), [399, 99, 99, 99, 99])], balance=0.5)
    assert weights[1] / weights[0] == pytest.approx(2)
    total, weight = cross_entropy(jnp.zeros((5, 5)), stages, weights)
    assert weight == pytest.approx(3 * weights[0] + weights[1])
    assert total / weight == pytest.approx(np.log(5))
