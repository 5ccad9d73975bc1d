"""What `auto` promises beyond the conformance suite."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from app.search.pareto import hypervolume
from tests.search.histories import pool_of, rules, suggested, told, uniform
from tests.search.space.builders import alike, choice, define, real, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def bowl(points):
    return ((points - 0.3) ** 2).sum(axis=-1)


def on_bowl(points, **fields):
    return told(define(alike(points.shape[1], real()), **fields), points, bowl(points))


def goals(count, direction="minimize"):
    return {f"goal{i}": {"goal": direction} for i in range(count)}


def bowls(points, count):
    """Each goal wants its own place in the first two columns, and all want 0.5 in the others."""
    centres = np.full((count, points.shape[1]), 0.5)
    centres[:, :2] = [[0.2, 0.2], [0.8, 0.8], [0.2, 0.8], [0.8, 0.2]][:count]
    return ((points[:, None] - centres) ** 2).sum(axis=2)


def on_bowls(points, count, sign=1):
    metrics = goals(count, "minimize" if sign > 0 else "maximize")
    definition = define(alike(points.shape[1], real()), metrics=metrics)
    return told(definition, points, sign * bowls(points, count))


def test_each_pick_names_its_rule():
    points = np.floor(10 * uniform(8, 3))
    on_grid = told(define(alike(3, whole(0, 9))), points, bowl(points / 10))
    assert rules(on_grid, 2) == ["expected_improvement", "tree_shortlist"]
    assert rules(on_bowls(uniform(8, 3), 2), 2) == ["hypervolume_improvement"] * 2


def test_it_combines_good_choices_that_were_never_tried_together():
    points = np.floor(6 * uniform(80, 4))
    points = points[(points == 2).sum(axis=1) < 3]
    optimizer = told(define(alike(4, choice(*range(6)))), points, (points != 2).sum(axis=1))
    assert [2, 2, 2, 2] in suggested(optimizer, 4).tolist()


@pytest.mark.slow
def test_a_hundred_parameters_still_beat_the_best_so_far():
    points = uniform(150, 100)
    assert bowl(suggested(on_bowl(points), 2)).min() < bowl(points).min()


def test_thousands_of_choices_leave_the_other_parameters_learnable():
    points = np.floor(uniform(60, 2) * [1000, 5000]) / [1000, 1]
    definition = define({"x": real(), "label": choice(*range(5000))})
    found = suggested(told(definition, points, bowl(points[:, :1])), 4)
    assert abs(np.median(found[:, 0]) - 0.3) < 0.1


def test_a_space_of_constants_and_one_range():
    points = uniform(12, 3) * [0, 0, 1]
    optimizer = told(define({"c": real(0, 0), "k": choice(1), "x": real()}), points, bowl(points))
    assert suggested(optimizer, 1)[0] == pytest.approx([0, 0, 0.3], abs=0.05)


@pytest.mark.slow
def test_a_hundred_thousand_trials_are_improved_on_in_little_memory():
    optimizer = on_bowl(points := uniform(100_000, 6))
    tracemalloc.start()
    try:
        found = suggested(optimizer, 4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert bowl(found).min() < bowl(points).min() and peak < 100e6


@pytest.mark.slow
def test_a_plate_is_better_than_random_to_its_end_and_never_bunches():
    plate = suggested(on_bowl(points := uniform(40, 5)), 384)
    assert np.median(bowl(plate[-100:])) < np.median(bowl(points)) / 2
    assert np.quantile(np.sort(cdist(plate, plate))[:, 1], 0.1) > 0.01


def test_a_batch_in_a_corner_holds_no_twins():
    points = uniform(12, 2)
    assert pdist(suggested(told(define(alike(2, real())), points, points.sum(1)), 8)).min() >= 0.03


def test_hundreds_of_pending_points_are_kept_away_from():
    points, pending = np.split(uniform(520, 3), [20])
    optimizer = on_bowl(points)
    for point in pending:
        optimizer.add(optimizer.space.decode(point))
    found = suggested(optimizer, 8)
    assert min(cdist(found, pending).min(), pdist(found).min()) > 0.002


def test_a_noisy_study_repeats_its_leaders_and_not_the_clear_losers():
    arms = np.repeat(np.arange(6), 5)
    losses = np.where(arms < 2, 0, 5) + np.random.default_rng(0).normal(size=30)
    optimizer = told(define({"arm": choice(*range(6))}, noisy=True), arms, losses)
    assert set(suggested(optimizer, 12, max_repeats=12)[:, 0]) == {0, 1}


def test_a_target_is_aimed_at_from_either_side():
    xs = np.linspace(0, 1, 9)
    definition = define({"x": real()}, metrics={"ph": {"goal": "target", "target": 7.4}})
    assert 3 + 8 * suggested(told(definition, xs, 3 + 8 * xs), 1) == pytest.approx(7.4, abs=0.1)


def test_directions_of_several_goals_only_mirror():
    down, up = (on_bowls(uniform(20, 3), 2, sign) for sign in (1, -1))
    assert (suggested(down, 10)[:3] == suggested(up, 3)).all()


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_batch_adds_more_hypervolume_than_hundreds_of_random_points(count):
    points = uniform(240, 4)
    found = suggested(on_bowls(points[:40], count), 12)
    ours, random = (bowls(each, count) for each in (np.vstack([points[:40], found]), points))
    assert pdist(found).min() >= 0.03
    assert hypervolume(ours, np.ones(count)) > hypervolume(random, np.ones(count))


def test_the_reference_point_lies_beyond_a_front_of_one_point():
    points = np.vstack([uniform(8, 2), [0, 0]])
    outcomes = np.column_stack([points[:, 0], 1000 * (points[:, 1] + 0.1)])
    pool = pool_of(told(define(alike(2, real()), metrics=goals(2)), points, outcomes), [[1, 1]])
    surrogates = pool.problem.model.surrogates.values()
    reference = [
        x.warp.invert(end) for x, end in zip(surrogates, pool.reference_point, strict=True)
    ]
    assert (reference > np.median(outcomes, axis=0)).all()


@pytest.mark.parametrize(
    "outcomes",
    [
        [[1, 1]],
        [[1, 1]] * 4,
        [[1, 2], [1e308, -1e308], [-1e308, 1e308], [2, 1]],
        [[0, 1], [1, 0]] * 2,
    ],
)
def test_awkward_results_of_two_goals_still_lead_through_a_whole_small_space(outcomes):
    optimizer = told(define({"n": whole(0, 9)}, metrics=goals(2)), range(len(outcomes)), outcomes)
    assert sorted(suggested(optimizer, 20).ravel()) == list(range(len(outcomes), 10))


@pytest.mark.slow
def test_a_long_history_is_modelled_by_a_part_that_still_finds_the_front():
    assert np.abs(suggested(on_bowls(uniform(20_000, 6), 2), 4)[:, 2:] - 0.5).mean() < 0.1
