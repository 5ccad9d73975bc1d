"""History outside today's plan teaches the model, and sets no bar."""

import numpy as np
import pytest

from benchmarks.suite.local import LocalStudy
from tests.search.space.builders import choice, define, ordinal, real, run, whole

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def steps(params):
    bowl = 10 * (params["x"] - 0.3) ** 2 + 10 * (params["y"] - 0.6) ** 2
    return {"A": 0, "B": 30, "C": 40}[params["kind"]] + bowl


@pytest.mark.parametrize("seed", [0, 1])
def test_after_the_best_choice_is_removed_history_beats_a_fresh_study(seed):
    before, after = (
        define({"kind": choice(*kinds), "x": real(), "y": real()}, seed=seed)
        for kinds in ("ABC", "BC")
    )
    study = run(LocalStudy(before), steps, 20)
    study.update(after)
    kept, fresh = (run(each, steps, 10).trials[-10:] for each in (study, LocalStudy(after)))
    assert {trial.params["kind"] for trial in kept} <= {"B", "C"}
    regret, fresh_regret = (min(steps(t.params) for t in each) - 30 for each in (kept, fresh))
    assert regret < min(fresh_regret, 0.05)


def test_a_range_that_loses_the_optimum_is_searched_at_its_edge():
    def bowl(params):
        return (params["x"] - 0.2) ** 2 + (params["y"] - 0.6) ** 2

    study = run(LocalStudy(define({"x": real(), "y": real()})), bowl, 20)
    study.update(define({"x": real(0.7, 1), "y": real()}))
    later = run(study, bowl, 5).trials[-5:]
    assert min(trial.params["x"] for trial in later) >= 0.7
    assert min(bowl(trial.params) for trial in later) < 0.25 + 0.005


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (whole(20, 120), whole(120, 120)),
        (real(20, 120), real(119, 120)),
        (ordinal(20, 40, 120), ordinal(120)),
        (choice(20, 40, 120), choice(120)),
    ],
)
def test_old_trials_keep_the_values_that_they_were_run_with(before, after):
    study = LocalStudy(define({"celsius": before, "x": real()}))
    for x in np.linspace(0, 1, 6).tolist():
        for celsius, level in ((20, 50), (40, 10), (120, 80)):
            study.tell(study.add({"celsius": celsius, "x": x}), level + x)
    study.update(define({"celsius": after, "x": real()}))
    points = study.searcher.space.encode([{"celsius": c, "x": 0.5} for c in (20, 40, 120)])
    medians = study.model().predict(points, [0.5]).quantiles["value"][:, 0]
    assert medians == pytest.approx([50.5, 10.5, 80.5], abs=2)
