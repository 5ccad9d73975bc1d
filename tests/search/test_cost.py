"""Spending a budget of cost, and cheap previews."""

import numpy as np
import pytest

from app.search.arrays import generator
from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import define, ordinal, real, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def spend(study, objective, cost, count):
    for _ in range(count):
        trial = study.ask()
        study.tell(trial, objective(trial.params), cost(trial.params))
    return study.history()


@pytest.mark.parametrize("strategy", ["auto", "quantile"])
def test_of_equally_good_points_the_cheap_ones_are_tried(strategy):
    definition = define({"x": real(), "size": real()}, cost="duration", strategy=strategy)
    trials = spend(
        LocalStudy(definition), lambda p: (p["x"] - 0.3) ** 2, lambda p: 1e3 ** p["size"], 24
    )
    assert np.median(trials.points[8:, 1]) < 0.2 and trials.outcomes.min() < 0.01


def test_a_batch_does_not_pay_a_hundredfold_for_a_slight_gain():
    study = LocalStudy(define({"x": real(), "size": real()}, cost="duration"))
    for x, size in generator(0).random((40, 2)).tolist():
        trial = study.add({"x": x, "size": size})
        study.tell(trial, abs(x - 0.3) - 0.1 * size, cost=1e3**size)
    sizes = [trial.params["size"] for trial in study.ask_batch(4)]
    assert np.median(sizes) < 0.4


def test_failed_and_free_trials_teach_the_cost_too():
    study = LocalStudy(define({"x": real()}, cost="duration"))
    for x in np.linspace(0, 1, 11).tolist():
        study.tell(study.add({"x": x}), None if x > 0.5 else x, cost=100 if x > 0.5 else x)
    cheap, dear = np.exp(study.model().cost.log_expected(np.array([[0.2], [0.9]])))
    assert cheap < 1 and dear > 50


@pytest.mark.parametrize("epochs", [whole(1, 20, fidelity=True), ordinal(20, 5, 1, fidelity=True)])
def test_biased_previews_find_the_real_optimum_for_less(epochs):
    def loss(params):
        bias = 1 - params["epochs"] / 20
        return (params["x"] - 0.3 - 0.05 * bias) ** 2 + (params["y"] - 0.6) ** 2 + bias

    study = LocalStudy(define({"x": real(), "y": real(), "epochs": epochs}))
    trials = spend(study, loss, lambda params: None, 30)
    real_ones = study.searcher.space.is_real(trials.points)
    assert 2 <= real_ones.sum() <= 20 and trials.outcomes[real_ones].min() < 0.005
    assert study.searcher.recommend(study.model())[0]["epochs"] == 20


def test_where_previews_mislead_the_search_leans_on_the_real_thing():
    def loss(params):
        return (params["x"] - (0.2 if params["epochs"] == 20 else 0.8)) ** 2

    study = LocalStudy(define({"x": real(), "epochs": whole(1, 20, fidelity=True)}))
    trials = spend(study, loss, lambda params: None, 30)
    assert trials.outcomes[trials.points[:, 1] == 20].min() < 0.005
