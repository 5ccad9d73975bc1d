"""Short runs of the benchmarks on made-up tables, which also show that each feature steers."""

import numpy as np
import pytest

from benchmarks.features import failures, goals, noise
from benchmarks.features.tuners import OURS, run_trials, tuner_of
from benchmarks.suite.tables import Table
from tests.search.space.builders import alike, choice, real, total

GRID = np.indices((12, 12)).astype(float)


def table_of(metrics):
    options = {name: list(range(12)) for name in "ab"}
    metrics = {name: values[..., None] for name, values in metrics.items()}
    return Table(options, frozenset(), "maximize", "y0", metrics, np.ones((12, 12), bool))


def test_fewer_trials_fail_than_with_tpe(monkeypatch):
    monkeypatch.setattr(failures, "TRIALS", 25)
    task = failures.Task(
        "edge", alike(2, real()), lambda p, _: np.nan if p["x0"] > 0.5 else 1 - p["x0"], 1.0
    )
    assert failures.run(task, OURS, 0)[0] < failures.run(task, "optuna-tpe", 0)[0]


def test_more_of_the_front_is_found_than_by_tpe(monkeypatch):
    monkeypatch.setattr(goals, "TRIALS", 20)
    table = table_of({"y0": GRID[0] - abs(GRID[1] - 4), "cost": GRID[0]})
    task = goals.Task("ridge", table, {"y0": "maximize", "cost": "minimize"})
    runs = np.array([goals.run(task, method, 0) for method in (OURS, "optuna-tpe")])
    ours, theirs = goals.shares(task, runs)
    assert theirs < ours <= 100


def test_under_noise_points_are_repeated_and_best_is_near_the_truth(monkeypatch):
    monkeypatch.setattr(noise, "TRIALS", 30)
    task = noise.Task("vee", {"x": real(step=0.1)}, lambda params: abs(params["x"] - 0.6), 0.1)
    _, regret, repeats = noise.run(task, OURS, 0)
    assert regret < 0.15 and repeats > 15


def test_the_best_blend_of_the_best_branch_is_found():
    parameters = alike(4, real(when={"kind": ["blend"]})) | {"kind": choice("pure", "blend")}
    definition = {"parameters": parameters, "constraints": [f"{total(4)} == 1"]}
    target = {"x0": 0.6, "x1": 0.3, "x2": 0.1, "x3": 0.0}

    def loss(params):
        return sum((params.get(name, 0) - share) ** 2 for name, share in target.items())

    tuner = tuner_of(OURS, definition | {"direction": "minimize"}, 0)
    tried = run_trials(tuner, lambda params: {"value": loss(params)}, 30)
    assert min(map(loss, tried)) == pytest.approx(0, abs=1e-3)
