"""Ways to waste trials: on a bound, on twins, on repeats, and on a mistyped result."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist

from app.search.arrays import generator
from app.search.searcher import Searcher
from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import alike, choice, define, history, real, run, suggested, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("seed", [0, 1])
def test_with_nothing_left_to_gain_on_a_bound_it_looks_elsewhere(seed):
    def hidden(params):
        return params["x"] - 1.5 * np.exp(-(((params["x"] - 0.76) / 0.03) ** 2))

    study = run(LocalStudy(define({"x": real()}, seed=seed)), hidden, 50)
    assert (study.history().points < 0.005).sum() <= 8
    assert study.history().outcomes.min() < -0.735
    assert study.analysis().suspects == []


@pytest.mark.parametrize("strategy", ["auto", "quantile"])
def test_a_batch_in_a_corner_holds_no_twins(strategy):
    parameters = {"celsius": real(20, 100), "minutes": real(1, 60)}
    study = LocalStudy(define(parameters, direction="maximize", strategy=strategy))
    run(study, lambda params: sum(params.values()), 12)
    plate = np.array([trial.point for trial in study.ask_batch(8)]) / [80, 59]
    assert pdist(plate, "chebyshev").min() > 0.02


@pytest.mark.parametrize("strategy", ["auto", "quantile", "random"])
@pytest.mark.parametrize("most", [1, 2, 3])
def test_a_noisy_batch_repeats_no_point_more_often_than_asked(strategy, most):
    searcher = Searcher(define(alike(2, whole(0, 5)), noisy=True, strategy=strategy))
    points = generator(0).integers(6, size=(60, 2))
    past = history(points, np.abs(points - 2).sum(axis=1) + generator(1).normal(size=60))
    counts = Counter(map(tuple, suggested(searcher, past, 24, max_repeats=most)))
    assert counts.total() == 24 and max(counts.values()) <= most


def test_a_noisy_list_starts_again_only_when_every_point_has_had_its_turns():
    searcher = Searcher(define({"n": whole(0, 2)}, noisy=True))
    listed = suggested(searcher, history([0, 1, 2], [0, 5, 9]), 12)[:, 0]
    assert sorted(listed[:6]) == sorted(listed[6:]) == [0, 0, 1, 1, 2, 2]


@pytest.mark.parametrize("slip", [-1000, -15])
def test_a_mistyped_result_is_found_out_and_steers_no_longer(slip):
    study = LocalStudy(define(alike(3, real())))
    for number in range(35):
        trial = study.ask()
        study.tell(trial, slip if number == 3 else float(((trial.point - 0.3) ** 2).sum()))
    assert np.sort(study.history().outcomes[:, 0])[1] < 1e-3
    (suspect,) = study.analysis().suspects
    assert (suspect.number, suspect.metric) == (3, "value") and 0 <= suspect.expected < 1.5
    (advised,) = study.searcher.recommend(study.model())
    assert list(advised.values()) == pytest.approx([0.3] * 3, abs=0.05)


def test_a_real_narrow_optimum_is_refined_and_not_suspected():
    def needle(params):
        x = np.array(list(params.values()))
        return float(x.sum() - 50 * np.exp(-(((x - 0.7) / 0.03) ** 2).sum()))

    study = LocalStudy(define(alike(2, real())))
    study.tell(study.add(flank := {"x0": 0.72, "x1": 0.72}), needle(flank))
    run(study, needle, 30)
    assert study.history().outcomes.min() < -47
    assert study.analysis().suspects == []


def test_the_ensemble_closes_in_as_the_other_rules_do():
    study = LocalStudy(define(alike(2, real()), strategy="ensemble"), bands=False)
    run(study, lambda p: abs(p["x0"] - 0.23) + abs(p["x1"] - 0.81), 50)
    assert study.history().outcomes[25:].mean() < 0.2


def test_among_twenty_ranges_no_turn_goes_to_a_point_as_poor_as_a_random_one():
    def bowl(params):
        return sum((x - 0.3) ** 2 for x in params.values())

    study = run(LocalStudy(define(alike(20, real())), bands=False), bowl, 44)
    turns = study.history().outcomes[30:].reshape(-1, 2)
    assert np.median(turns, axis=0).max() < 0.7  # a random point has 2.5


FILTERS = {
    "filter": choice("none", "x86", "arm", "delta"),
    "width": whole(1, 12),
    **alike(4, whole(0, 3)),
}


def size_after(params):
    """Delta is the worst filter, except at one width. The other settings matter a little."""
    rest = sum((params[f"x{i}"] - 1) ** 2 for i in range(4)) / 100
    return rest + (1 if params["filter"] != "delta" else 0 if params["width"] == 5 else 2)


@pytest.mark.parametrize(("seed", "batch"), [(1, 1), (2, 1), (3, 1), (9, 6), (11, 6)])
def test_a_choice_that_is_good_beside_one_value_only_is_found(seed, batch):
    study = LocalStudy(define(FILTERS, seed=seed), bands=False)
    while len(study.trials) < 72 and not (study.history().outcomes < 1).any():
        for trial in study.ask_batch(batch):
            study.tell(trial, size_after(trial.params))
    assert study.history().outcomes.min() < 1


def test_a_choice_that_always_fails_is_not_tried_beside_every_value():
    study = LocalStudy(define(FILTERS), bands=False)
    run(study, lambda params: None if params["filter"] == "delta" else size_after(params), 50)
    assert study.history().failed.sum() <= 6
