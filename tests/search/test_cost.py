"""Costs and fidelities."""

import numpy as np
import pytest

from app.search.acquisition import log_cost_weight
from app.search.optimizer import Optimizer
from tests.search.histories import pool_of, uniform
from tests.search.space.builders import define, ordinal, real, run, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("strategy", ["auto", "quantile"])
def test_a_batch_does_not_pay_a_hundredfold_for_a_slight_gain(strategy):
    optimizer = Optimizer(define({"x": real(), "size": real()}, cost="duration", strategy=strategy))
    for x, size in uniform(40, 2).tolist():
        trial = optimizer.add({"x": x, "size": size})
        optimizer.tell(trial, abs(x - 0.3) - 0.1 * size, cost=1e3**size)
    assert np.median([trial.params["size"] for trial in optimizer.ask_batch(4)]) < 0.4


def test_with_a_cost_the_trees_take_turns_only_beside_pending_trials():
    optimizer = Optimizer(define({"x": real(), "size": real()}, cost="duration"))
    for x, size in uniform(9, 2).tolist():
        optimizer.tell(optimizer.add({"x": x, "size": size}), abs(x - 0.3), cost=1 + size)
    rules = [trial.rule for trial in optimizer.ask_batch(3)]
    assert rules == ["expected_improvement", "expected_improvement", "tree_shortlist"]


def test_failed_and_free_trials_teach_the_cost_too():
    optimizer = Optimizer(define({"x": real()}, cost="duration"))
    for x in np.linspace(0, 1, 11).tolist():
        optimizer.tell(optimizer.add({"x": x}), None if x > 0.5 else x, cost=100 if x > 0.5 else x)
    cheap, dear = np.exp(optimizer.model().log_cost(np.array([[0.2], [0.9]])))
    assert cheap < 1 and dear > 50


@pytest.mark.parametrize("epochs", [whole(1, 20, fidelity=True), ordinal(20, 5, 1, fidelity=True)])
@pytest.mark.slow
def test_a_study_opens_at_low_fidelity_and_gives_the_target_its_share_of_the_cost(epochs):
    optimizer = Optimizer(define({"x": real(), "y": real(), "epochs": epochs}), intervals=False)
    run(optimizer, lambda p: (p["x"] - 0.3) ** 2 + (p["y"] - 0.6) ** 2 - p["epochs"] / 20, 20)
    levels = np.array([trial.params["epochs"] for trial in optimizer.trials])
    assert (levels[:4] < 20).all() and levels[levels == 20].sum() >= levels.sum() / 4


def test_late_in_the_budget_only_the_target_fidelity_is_run():
    parameters = {"x": real(), "epochs": whole(1, 20, fidelity=True)}
    optimizer = Optimizer(define(parameters, cost="duration", max_cost=300))
    for x in np.linspace(0, 1, 11).tolist():
        for epochs in (2, 20):
            optimizer.tell(optimizer.add({"x": x, "epochs": epochs}), abs(x - 0.33), cost=epochs)
    assert [trial.params["epochs"] for trial in optimizer.ask_batch(2)] == [20, 20]


@pytest.mark.parametrize(
    ("budget", "factor"),
    [(None, 1), (1e9, 1), (111.11111 + 10**0.5, 2)],
    ids=["no budget", "a vast one", "one that it would just use up"],
)
def test_a_trial_is_weighed_by_its_cost_and_more_if_it_may_overrun_the_budget(budget, factor):
    metrics = {"loss": {"goal": "minimize"}, "price": {"formula": "10 ** x"}}
    definition = define({"x": real(-5, 2)}, metrics=metrics, cost="price", max_cost=budget)
    optimizer = Optimizer(definition)
    for x in range(-5, 3):
        optimizer.tell(optimizer.add({"x": x}), {"loss": x**2})
    pool = pool_of(optimizer, [[-4.5], [0.5]])
    costs = np.exp(-log_cost_weight(pool, pool.points))
    assert costs == pytest.approx(10 ** np.array([-4.5, 0.5]) * [1, factor])
