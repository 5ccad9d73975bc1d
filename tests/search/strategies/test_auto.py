"""What `auto` promises beyond the conformance suite."""

import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from app.domain.definition import StudyDefinition
from app.search.models.warp import Warp, typical_gap
from app.search.searcher import Searcher
from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import history, suggested

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

UNIT = {"type": "float", "low": 0, "high": 1}


def box(dimensions):
    return {f"x{i}": UNIT for i in range(dimensions)}


def bowl(points):
    return ((points - 0.3) ** 2).sum(axis=-1)


def propose(parameters, points, losses, count, pending=None, **fields):
    searcher = Searcher(StudyDefinition(parameters=parameters, direction="minimize", **fields))
    return suggested(searcher, history(points, losses, pending=pending), count, max_repeats=count)


def uniform(*shape):
    return np.random.default_rng(0).random(shape)


@pytest.mark.parametrize(("dimensions", "trials"), [(1, 14), (3, 35)])
def test_it_closes_in_on_a_smooth_optimum(dimensions, trials):
    study = LocalStudy({"parameters": box(dimensions), "direction": "minimize", "seed": 0})
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, bowl(trial.point))
    assert study.history().outcomes.min() < 1e-3


def test_it_combines_good_choices_that_were_never_tried_together():
    choices = {name: {"type": "categorical", "choices": list(range(6))} for name in "abcd"}
    points = np.floor(6 * uniform(80, 4))
    points = points[(points == 2).sum(axis=1) < 3]
    proposed = propose(choices, points, (points != 2).sum(axis=1) * 1.0, 4)
    assert [2, 2, 2, 2] in proposed.tolist()


def test_a_hundred_parameters_still_beat_the_best_so_far():
    points = uniform(150, 100)
    assert bowl(propose(box(100), points, bowl(points), 2)).min() < bowl(points).min()


def test_thousands_of_choices_leave_the_other_parameters_learnable():
    parameters = {"x": UNIT, "label": {"type": "categorical", "choices": list(range(5000))}}
    points = np.floor(uniform(60, 2) * [1000, 5000]) / [1000, 1]
    proposed = propose(parameters, points, bowl(points[:, :1]), 4)
    assert abs(np.median(proposed[:, 0]) - 0.3) < 0.1


def test_a_space_of_constants_and_one_range():
    parameters = {"c": UNIT | {"high": 0}, "k": {"type": "categorical", "choices": [1]}, "x": UNIT}
    points = uniform(12, 3) * [0, 0, 1]
    first = propose(parameters, points, bowl(points[:, 2:]), 1)[0]
    assert first == pytest.approx([0, 0, 0.3], abs=0.05)


def test_a_hundred_thousand_trials_are_improved_on_in_little_memory():
    points = uniform(100_000, 6)
    tracemalloc.start()
    try:
        proposed = propose(box(6), points, bowl(points), 4)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert bowl(proposed).min() < bowl(points).min()
    assert peak < 100e6


def test_a_plate_is_better_than_random_to_its_end_and_never_bunches():
    points = uniform(40, 5)
    plate = propose(box(5), points, bowl(points), 384)
    assert np.median(bowl(plate[-100:])) < np.median(bowl(points)) / 2
    assert np.quantile(np.sort(cdist(plate, plate))[:, 1], 0.1) > 0.01


def test_hundreds_of_pending_points_are_kept_away_from():
    points, pending = np.split(uniform(520, 3), [20])
    proposed = propose(box(3), points, bowl(points), 8, pending)
    assert min(cdist(proposed, pending).min(), pdist(proposed).min()) > 0.002


def test_a_noisy_study_repeats_its_leaders_and_not_the_clear_losers():
    arms = {"arm": {"type": "categorical", "choices": list(range(6))}}
    points = np.repeat(np.arange(6.0), 5)[:, None]
    losses = np.where(points[:, 0] < 2, 0, 5) + np.random.default_rng(0).normal(size=30)
    assert set(propose(arms, points, losses, 12, noisy=True)[:, 0]) == {0, 1}


def warped(losses):
    return Warp.fit(losses, losses.min(), typical_gap(losses, losses.min(), 0.25))(losses)


def test_the_warp_keeps_order_and_ties_and_shrugs_off_penalties():
    losses = np.array([0.5, 0.1, 0.2, 0.2, 0.3, 0.4, 0.6, 1e9, 1e300])
    targets = warped(losses)
    assert np.array_equal(np.sign(targets[:, None] - targets), np.sign(losses[:, None] - losses))
    assert np.ptp(targets[:7]) > 1
    np.testing.assert_allclose(warped(1e12 + losses[:7]), warped(losses[:7]), atol=0.01)
