import numpy as np
import pytest

from app.search.arrays import generator
from app.search.problem import Problem
from app.search.searcher import Searcher
from tests.search.space.builders import alike, define, history, real, suggested, whole

pytestmark = pytest.mark.filterwarnings("error")

LIMITED = {"score": {"goal": "maximize"}, "memory": {"max": 8}}
XS = np.linspace(0, 1, 21)
NAN = np.nan


def problem(past, **more):
    searcher = Searcher(define({"x": real()}, **more))
    return Problem(searcher.fit(past, 0), past, searcher.space, None)


def chances(subject, *xs):
    return np.exp(subject.log_feasibility(np.array(xs)[:, None]))


def test_without_failures_or_broken_limits_everything_is_feasible():
    subject = problem(history(XS, np.column_stack([XS, XS])), metrics=LIMITED)
    assert subject.results.feasible.all()
    assert (chances(subject, 0.1, 0.9) == 1).all()


def test_a_failing_region_is_ruled_out():
    good, bad = chances(problem(history(XS, XS, failed=XS > 0.5)), 0.23, 0.77)
    assert good > 0.9 and bad < 1e-3


def test_a_lone_failure_rules_out_only_its_own_place():
    near, further = chances(problem(history(XS, XS, failed=XS == 0.5)), 0.501, 0.57)
    assert near < 0.05 and further > 0.5


@pytest.mark.parametrize("scale", [1e-300, 1, 1e300])
def test_limits_on_either_side_are_learned_at_any_scale(scale):
    metrics = {"score": {"goal": "maximize"}, "ph": {"min": 2.9 * scale, "max": 7.1 * scale}}
    subject = problem(history(XS, np.column_stack([XS, XS * 10 * scale])), metrics=metrics)
    assert XS[subject.results.feasible][[0, -1]] == pytest.approx([0.3, 0.7])
    assert chances(subject, 0.22, 0.52, 0.78) == pytest.approx([0, 1, 0], abs=0.05)


def test_while_nothing_is_feasible_the_smallest_violation_is_likeliest():
    subject = problem(history(XS, np.column_stack([XS, 9 + XS])), metrics=LIMITED)
    assert not subject.results.feasible.any()
    assert np.subtract(*subject.log_feasibility(np.array([[0.02], [0.98]]))) > 0


@pytest.mark.parametrize("last", [[1000, 1001, 500], [-1000, -999, -500]])
def test_stopped_trials_keep_their_order_behind_the_completed_whatever_their_scale(last):
    past = history(XS[:6], [1, 2, 3, *last], steps=[NAN, NAN, NAN, 1, 1, 9])
    losses = problem(past).results.losses[:, 0]
    assert list(losses[:3]) == [1, 2, 3]
    assert 1 < losses[5] <= losses[3] < losses[4] < 10


def test_a_stopped_trial_may_lack_metrics_and_proves_no_limit():
    outcomes = [[1, 2], [2, 3], [1.5, NAN], [9, 99]]
    subject = problem(history(XS[:4], outcomes, steps=[NAN, NAN, 1, 1]), metrics=LIMITED)
    assert np.isfinite(subject.results.losses).all()
    assert list(subject.results.feasible) == [True, True, False, False]
    assert chances(subject, XS[3]) == 1


def test_when_all_failed_the_next_points_lie_far_from_them_and_from_each_other():
    points = generator(0).random((10, 2)) * [0.5, 1]
    past = history(points, [NAN] * 10, failed=[True] * 10)
    first, second = suggested(Searcher(define(alike(2, real()))), past, 2)
    assert min(first[0], second[0]) > 0.7
    assert abs(first[1] - second[1]) > 0.3


def test_the_last_points_of_a_nearly_exhausted_space_are_found():
    searcher = Searcher(define(alike(2, whole(0, 149)), "x0 != x1", strategy="random"))
    points = generator(0).permutation(searcher.space.encode(list(searcher.remaining_points())))
    left = suggested(searcher, history(points[3:], points[3:, 0]), 9)
    assert sorted(left.tolist()) == sorted(points[:3].tolist())


def test_an_infinite_space_has_no_walk():
    assert Searcher(define({"x": real()})).remaining_points() is None


def test_a_fit_at_little_effort_has_no_correcting_trees_and_still_finds_the_good_side():
    xs = generator(0).random(200)
    past = history(xs, np.floor(5 * xs))
    searcher = Searcher(define({"x": real()}))
    full, little = (searcher.fit(past, 0, effort=effort) for effort in (1, 1 / 16))
    assert full.outcomes["value"].calibration.spread_trees is not None
    assert little.outcomes["value"].calibration.spread_trees is None
    assert searcher.recommend(little)[0]["x"] < 0.2
