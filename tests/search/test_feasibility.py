"""Failures and outcome constraints, as the search sees them."""

import numpy as np
import pytest

from tests.search.histories import rules, sampled, suggested, told, uniform
from tests.search.space.builders import alike, define, real

pytestmark = pytest.mark.filterwarnings("error")

LINE = define({"x": real()})
LIMITED = define({"x": real()}, metrics={"score": {"goal": "maximize"}, "memory": {"max": 8}})
XS = np.linspace(0, 1, 21)


def chances(optimizer, *xs):
    return np.exp(optimizer.model().log_feasibility(np.array(xs)[:, None]))


def test_without_failures_or_broken_constraints_everything_is_feasible():
    optimizer = told(LIMITED, XS, np.column_stack([XS, XS]))
    assert optimizer.results().feasible.all()
    assert (chances(optimizer, 0.1, 0.9) == 1).all()


def test_a_failing_region_is_ruled_out():
    good, bad = chances(told(LINE, XS, np.where(XS > 0.5, np.nan, XS)), 0.23, 0.77)
    assert good > 0.9 and bad < 1e-3


def test_one_success_behind_a_failing_band_keeps_its_neighbourhood_open():
    xs = np.append(XS[:18], 0.95)
    optimizer = told(LINE, xs, np.where((xs > 0.55) & (xs < 0.9), np.nan, xs))
    inside, behind = chances(optimizer, 0.72, 0.96)
    assert inside < 1e-3 and behind > 0.5


def test_a_lone_failure_rules_out_only_its_own_place():
    near, further = chances(told(LINE, XS, np.where(XS == 0.5, np.nan, XS)), 0.501, 0.57)
    assert near < 0.05 and further > 0.5


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_bounds_on_either_side_are_learned_at_any_scale(scale):
    metrics = {"score": {"goal": "maximize"}, "ph": {"min": 2.9 * scale, "max": 7.1 * scale}}
    definition = define({"x": real()}, metrics=metrics)
    optimizer = told(definition, XS, np.column_stack([XS, XS * 10 * scale]))
    assert XS[optimizer.results().feasible][[0, -1]] == pytest.approx([0.3, 0.7])
    assert chances(optimizer, 0.22, 0.52, 0.78) == pytest.approx([0, 1, 0], abs=0.05)


def test_while_nothing_is_feasible_the_smallest_violation_is_sought():
    xs = XS[5:]
    optimizer = told(LIMITED, xs, np.column_stack([xs, 7.9 + xs]))
    assert rules(optimizer) == ["feasibility_search"] and suggested(optimizer, 1) < xs[0]


def test_when_all_failed_the_next_points_lie_far_from_them_and_from_each_other():
    optimizer = told(define(alike(2, real())), uniform(10, 2) * [0.5, 1], [np.nan] * 10)
    first, second = suggested(optimizer, 2)
    assert rules(optimizer, 2) == ["space_filling"] * 2
    assert min(first[0], second[0]) > 0.7 and abs(first[1] - second[1]) > 0.3


def test_a_constraint_on_a_formula_of_the_parameters_is_known_exactly():
    metrics = {"gain": {"goal": "maximize"}, "price": {"formula": "8 * x0 + x1", "max": 3}}
    optimizer = sampled(define(alike(2, real()), metrics=metrics), lambda p: sum(p.values()), 10)
    for trial in optimizer.ask_batch(6):
        price = 8 * trial.params["x0"] + trial.params["x1"]
        assert price <= 3 and trial.intervals["price"] == pytest.approx([price] * 3)


def test_a_constraint_cuts_the_front():
    points = uniform(30, 2)
    goals = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}, "cost": {"max": 0.5}}
    outcomes = [((points - centre) ** 2).sum(axis=1) for centre in (0.2, 0.8)] + [points[:, 0]]
    optimizer = told(define(alike(2, real()), metrics=goals), points, np.transpose(outcomes))
    assert suggested(optimizer, 6)[:, 0].max() < 0.52
