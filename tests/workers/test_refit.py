import multiprocessing
import time
from datetime import timedelta

import numpy as np
import pytest

from app.domain.fits import Cause, Failure
from app.domain.trials import Ask, NewTrial, TrialPatch
from app.search import optimizer
from app.storage import candidates, jobs
from app.studies import lifecycle, update
from app.studies.model import publishing
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.queries import predictions
from app.studies.transactions import reading
from app.studies.trials import additions, report
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite, queue
from tests.support.waiting import until
from workers import claims
from workers.cache import Cache
from workers.fit_job import run_job

pytestmark = pytest.mark.slow


def interval_at(study, params):
    (found,) = predictions.predict(study.ref, [params], [0.1, 0.5, 0.9], WaitBudget(0))[
        "predictions"
    ]
    return found["metrics"]["value"]["quantiles"]


@on_sqlite
def test_one_fit_chooses_predicts_and_explains(study, worker, calls):
    fits = calls(optimizer, "fit_model")
    worker.work()
    trial = study.ask()
    assert trial["prediction"]["metrics"]["value"]["quantiles"] == pytest.approx(
        interval_at(study, trial["params"])
    )
    assert predictions.importance(study.ref, WaitBudget(0))["importance"] == {"x": 1}
    assert len(fits) == 1


@on_sqlite
def test_an_analysis_that_raises_keeps_the_last_good_one(study, worker, monkeypatch):
    worker.work()
    before = interval_at(study, {"x": 0.5})
    study.add_history(24)
    with monkeypatch.context() as patch:
        patch.setattr(optimizer, "analyze", lambda *_: 1 / 0)
        worker.finish(worker.claim())
    assert interval_at(study, {"x": 0.5}) == before
    assert "ZeroDivisionError" in study.model()["last_error"]
    assert (study.ask()["model_lag"], study.model()["effort"]) == (0, 1)
    until(lambda: worker.work() and study.model()["last_error"] is None)
    assert interval_at(study, {"x": 0.5}) != before


@on_sqlite
def test_without_a_worker_the_last_list_is_served_and_then_the_fallback(study, worker):
    worker.work()
    trials = [study.tell(study.ask(), 1.0) for _ in range(20)]
    listed = [trial for trial in trials if trial["source"] == "model"]
    assert [trial["model_lag"] for trial in listed] == list(range(len(listed)))
    assert listed[0]["prediction"]["metrics"]["value"]["quantiles"]
    assert {trial["source"] for trial in trials[len(listed) :]} == {"fallback"}
    assert trials[-1]["model_lag"] == 31


@on_sqlite
def test_a_fit_that_raises_is_reported_backs_off_and_recovers(database, study, worker, during_fit):
    other = InlineStudy(database)
    other.add_history(12)
    during_fit(lambda: 1 / 0)
    worker.finish(worker.claim())
    assert "ZeroDivisionError" in study.model()["last_error"]
    study.tell(fallback := study.ask(), 1.0)
    assert fallback["source"] == "fallback"
    next_up = worker.claim()
    assert next_up.due.id == other.ref.text
    worker.finish(next_up)
    until(lambda: worker.work() and study.model()["last_error"] is None)
    assert study.ask()["model_lag"] == 0


@on_sqlite
def test_after_a_timeout_the_study_says_why_and_regains_its_effort(
    study, worker, monkeypatch, calls
):
    worker.finish(worker.claim()._replace(failure=Failure(Cause.TIMEOUT, "Too slow.")))
    assert (study.model()["last_error"], study.model()["effort"]) == ("Too slow.", 0.25)
    monkeypatch.setattr(publishing, "_EFFORT_DOUBLES_AFTER", timedelta(0))
    fits = calls(optimizer, "fit_model")
    for _ in range(4):
        study.tell(study.ask(), 1.0)
        until(lambda: worker.work() and study.model()["lag"] == 0)
    efforts = [options.get("effort", arguments[-1]) for arguments, options in fits]
    assert list(dict.fromkeys(efforts)) == [0.25, 0.5, 1]


def test_results_during_a_fit_fold_into_one_more(study, worker, during_fit):
    during_fit(lambda: [study.tell(study.ask(), 1.0) for _ in range(3)])
    worker.finish(worker.claim())
    assert (study.model()["results_seen"], study.model()["lag"]) == (12, 3)
    worker.finish(worker.claim())
    assert (study.model()["results_seen"], study.model()["lag"]) == (15, 0)


@on_sqlite
def test_a_remade_list_leaves_out_the_places_that_were_taken_meanwhile(
    study, worker, during_fit, calls
):
    worker.work()
    additions.add_trials(study.ref, [NewTrial(params={"x": 0.77})], None)
    assert study.ask()["source"] == "user"
    during_fit(lambda: [study.ask() for _ in range(3)])
    stored = calls(candidates, "extend")
    worker.finish(worker.claim())
    (((*_, made), _),) = stored
    assert study.ask()["params"] == made[3].params


@on_sqlite
def test_a_list_for_an_outdated_definition_is_thrown_away(study, worker, during_fit):
    during_fit(lambda: update.amend(study.ref, {"parameters": {"x": {"low": 0.9}}}))
    worker.finish(worker.claim())
    assert study.ask()["source"] == "fallback"
    worker.work()
    trial = study.ask()
    assert trial["source"] == "model"
    assert trial["params"]["x"] >= 0.9


def test_a_held_study_goes_to_no_other_worker(database, study, worker):
    assert worker.claim().due.id == study.ref.text
    assert InlineWorker(database, "second").claim() is None


def test_a_worker_that_lost_its_lease_publishes_nothing(database, study, worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(claims, "LEASE", timedelta(0))
        lapsed = worker.claim()
    second = InlineWorker(database, "second")
    taken_over = until(second.claim)
    worker.finish(lapsed)
    assert study.model()["fitted_at"] is None
    second.finish(taken_over)
    assert study.model()["results_seen"] == 12


def test_a_fit_whose_worker_has_ended_does_not_count_as_failed(database, study, worker, caplog):
    ours, theirs = multiprocessing.Pipe()
    theirs.close()
    with ours, pytest.raises(BrokenPipeError):
        run_job(database, worker.claim(), worker.cache, ours.send)
    assert "fit failed" not in caplog.text


@pytest.mark.parametrize("purge", [False, True])
def test_a_study_deleted_during_a_fit_troubles_nobody(study, worker, during_fit, purge):
    during_fit(lambda: lifecycle.delete(study.ref, purge=purge))
    worker.finish(worker.claim())
    assert worker.claim() is None


def test_a_study_purged_just_before_its_claim_troubles_nobody(database, study, worker):
    due = queue(database)[0]
    lifecycle.delete(study.ref, purge=True)
    worker.finish(claims.claim(database, due, worker.name))
    assert queue(database) == []


@on_sqlite
def test_the_model_hears_of_costs_missing_metrics_and_missed_intervals(database, worker):
    metrics = {"value": {"goal": "minimize"}, "hours": {}}
    study = InlineStudy(database, metrics=metrics, cost="hours", seed=0)
    for _ in range(12):
        trial = study.ask()
        study.tell(trial, metrics={"value": trial["params"]["x"], "hours": 2})
    worker.work()
    inside, outside = study.ask(), study.ask()
    median = inside["prediction"]["metrics"]["value"]["quantiles"][1]
    study.tell(inside, metrics={"value": median}, partial=True)
    study.tell(outside, metrics={"value": 99, "hours": 5})
    with reading(study.ref) as opened:
        found = Cache().study(opened).optimizer.observations()
    np.testing.assert_array_equal(found.misses[-3:, 0], [np.nan, 0, 1])
    np.testing.assert_array_equal(found.outcomes[-3:, 1], [2, np.nan, 5])
    np.testing.assert_array_equal(found.costs[-3:], [2, np.nan, 5])


def test_a_cached_history_equals_a_fresh_one_and_holds_only_observations(study):
    def history(cache):
        with reading(study.ref) as opened:
            return cache.study(opened).optimizer.observations()

    cached = Cache()
    failed, cancelled, pending, moved = (study.ask() for _ in range(4))
    history(cached)
    study.tell(failed, failed=True)
    report.cancel(study.ref, [cancelled["number"]])
    study.tell(moved, 2.0, params={"x": 0.5})
    report.edit(study.ref, 0, TrialPatch(excluded=True))

    found, fresh = history(cached), history(Cache())
    numbers = found.numbers
    for name, array in vars(found).items():
        np.testing.assert_array_equal(array, getattr(fresh, name))
    assert numbers.tolist() == [*range(1, 12), failed["number"], moved["number"]]
    assert numbers[found.failed].tolist() == [failed["number"]]
    assert found.pending.tolist() == [[pending["params"]["x"]]]
    assert found.replaced.tolist() == [[moved["params"]["x"]]]


@on_sqlite
def test_a_study_that_is_always_stale_starves_no_other(database, study, worker, during_fit):
    others = [InlineStudy(database, strategy="random") for _ in range(5)]
    for other in others:
        time.sleep(0.002)  # SQLite's clock counts milliseconds
        other.add_history(1)
    during_fit(lambda: study.tell(study.ask(), 1.0))
    served = []
    for _ in range(7):
        served.append(claim := until(worker.claim))
        worker.finish(claim)
    assert [claim.due.id for claim in served] == [each.ref.text for each in (study, *others, study)]


@pytest.mark.parametrize("fixed", [{}, {"x": 0.5}])
def test_a_study_that_is_waited_for_goes_before_a_backlog(database, worker, monkeypatch, fixed):
    first, *_, last = studies = [InlineStudy(database) for _ in range(6)]
    for study in studies:
        time.sleep(0.002)
        study.add_history(12)
    assert isinstance(suggest(last.ref, Ask(fixed=fixed), WaitBudget(60)), Wait)
    assert queue(database)[0].id == last.ref.text
    monkeypatch.setattr(jobs, "_HEAD_START", timedelta())  # as once the backlog is older than that
    assert queue(database)[0].id == first.ref.text


@on_sqlite
def test_the_optimizer_is_told_errors_bounds_and_blocks_and_their_corrections(
    database, monkeypatch
):
    told = {}

    def record(_, trials):
        told.update({each.number: each for each in trials})

    monkeypatch.setattr(optimizer.Optimizer, "record", record)
    study, cache = InlineStudy(database), Cache()
    study.tell(study.ask(block="a"), 1.0, sem=0.1, censored="above")
    for block in ("a", "b"):
        report.edit(study.ref, 0, TrialPatch(block=block))
        with reading(study.ref) as opened:
            cache.study(opened)
        trial = told[0]
        assert (trial.sem, trial.censored, trial.block) == (
            {"value": 0.1},
            {"value": "above"},
            block,
        )
    assert study.model()["lag"] == 2
