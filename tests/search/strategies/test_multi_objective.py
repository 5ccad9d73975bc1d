import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import qmc

from app.search.acquisition.ehvi import LogEHVI
from app.search.acquisition.factor import Static
from app.search.arrays import generator
from app.search.hypervolume import hypervolume
from app.search.problem import Problem
from app.search.searcher import Searcher
from tests.search.space.builders import alike, define, history, real, suggested, whole

pytestmark = pytest.mark.filterwarnings("error")


def goals(count, direction="minimize"):
    return {f"goal{i}": {"goal": direction} for i in range(count)}


def distances(points, count):
    """Each goal wants its own place in the first two columns, and all want 0.5 in the others."""
    centres = np.full((count, points.shape[1]), 0.5)
    centres[:, :2] = [[0.2, 0.2], [0.8, 0.8], [0.2, 0.8], [0.8, 0.2]][:count]
    return ((points[:, None] - centres) ** 2).sum(axis=2)


def batch(definition, past, count):
    return suggested(Searcher(definition), past, count)


@pytest.mark.parametrize("count", [2, 3])
def test_the_closed_form_agrees_with_simulation(count, monkeypatch):
    monkeypatch.setattr("app.search.acquisition.ehvi._OWN", 0.0)  # volumes on the warped scales
    rng, searcher = generator(count), Searcher(define(alike(4, real()), metrics=goals(count)))
    past = history(points := rng.random((9, 4)), distances(points, count))
    problem = Problem(searcher.fit(past, 0), past, searcher.space, None)
    factor = LogEHVI(problem, points[:0], Static(problem.log_feasibility))
    factor.extend(np.array([[0.5, 0.5, 0.5, 0.5]]))
    mean, deviation = np.hstack([[goal.mean, goal.deviation] for goal in factor.goals])
    known, reference = problem.front, problem.front.max(axis=0) + 0.5
    draws = mean + deviation * qmc.MultivariateNormalQMC(np.zeros(count), rng=rng).random(512)
    gain = np.mean([hypervolume(np.vstack([known, draw]), reference) for draw in draws])
    gain -= hypervolume(known, reference)
    assert np.exp(factor.log_values()) == pytest.approx(gain, rel=0.03)


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_batch_spreads_along_the_front_and_beats_random_points(count):
    points = generator(0).random((40, 4))
    past = history(points, distances(points, count))
    chosen = batch(define(alike(4, real()), metrics=goals(count)), past, 12)
    assert pdist(chosen).min() > 0.03

    def volume(added):
        return hypervolume(distances(np.vstack([points, added]), count), np.ones(count))

    assert volume(chosen) > volume(generator(1).random((200, 4)))


def test_directions_mirror_and_the_head_ignores_the_length():
    points = generator(0).random((20, 3))
    losses = distances(points, 2)
    down = batch(define(alike(3, real()), metrics=goals(2)), history(points, losses), 30)
    up = batch(define(alike(3, real()), metrics=goals(2, "maximize")), history(points, -losses), 3)
    assert (down[:3] == up).all()


def test_a_pending_point_is_not_crowded():
    points, definition = generator(0).random((30, 2)), define(alike(2, real()), metrics=goals(2))
    first = batch(definition, history(points, distances(points, 2)), 1)
    second = batch(definition, history(points, distances(points, 2), pending=first), 1)
    assert np.linalg.norm(first - second) > 0.03


def test_a_limit_cuts_the_front():
    points = generator(0).random((30, 2))
    past = history(points, np.column_stack([distances(points, 2), points[:, 0]]))
    chosen = batch(define(alike(2, real()), metrics=goals(2) | {"cost": {"max": 0.5}}), past, 6)
    assert chosen[:, 0].max() < 0.52


@pytest.mark.parametrize(
    "outcomes",
    [
        [[1, 1]],
        [[1, 1]] * 4,
        [[1, 2], [1e308, -1e308], [-1e308, 1e308], [2, 1]],
        [[0, 1], [1, 0]] * 2,
    ],
)
def test_awkward_results_still_lead_through_a_whole_small_space(outcomes):
    past = history(range(len(outcomes)), outcomes)
    chosen = batch(define({"n": whole(0, 9)}, metrics=goals(2)), past, 20)
    assert sorted(chosen.ravel()) == list(range(len(outcomes), 10))


def test_a_long_history_is_modelled_by_a_part_that_still_finds_the_front():
    points = generator(0).random((20_000, 6))
    chosen = batch(
        define(alike(6, real()), metrics=goals(2)), history(points, distances(points, 2)), 4
    )
    assert np.abs(chosen[:, 2:] - 0.5).mean() < 0.1
