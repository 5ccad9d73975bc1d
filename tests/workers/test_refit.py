import time
from datetime import timedelta

import numpy as np
import pytest

from app.domain.trials import TrialPatch
from app.search.searcher import Searcher
from app.studies import lifecycle, update
from app.studies.model import refits
from app.studies.transactions import reading
from app.studies.trials import progress, report
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.waiting import until
from workers.histories import Histories


@pytest.fixture
def study(database):
    study = InlineStudy(database, strategy="quantile")
    study.add_history(12)
    return study


@pytest.fixture
def worker(database):
    return InlineWorker(database)


@pytest.fixture
def during_fit(monkeypatch):
    """Run an action inside the next fit."""

    def arrange(action):
        propose = Searcher.propose

        def interrupted(*arguments):
            monkeypatch.setattr(Searcher, "propose", propose)
            action()
            return propose(*arguments)

        monkeypatch.setattr(Searcher, "propose", interrupted)

    return arrange


def test_without_a_worker_the_last_list_is_served_and_then_the_fallback(study, worker):
    worker.work()
    trials = [study.tell(study.ask(), 1.0) for _ in range(20)]
    listed = [trial for trial in trials if trial["source"] == "model"]
    assert [trial["model_lag"] for trial in listed] == list(range(len(listed)))
    assert listed[0]["prediction"]["metrics"]["value"]["quantiles"]
    assert {trial["source"] for trial in trials[len(listed) :]} == {"fallback"}
    assert trials[-1]["model_lag"] == 31


def test_a_fit_that_raises_is_reported_backs_off_and_recovers(database, study, worker, during_fit):
    other = InlineStudy(database)
    other.add_history(12)
    during_fit(lambda: 1 / 0)
    worker.finish(worker.claim())
    assert "ZeroDivisionError" in study.model()["last_error"]
    study.tell(fallback := study.ask(), 1.0)
    assert fallback["source"] == "fallback"
    next_up = worker.claim()
    assert next_up.ref == other.ref
    worker.finish(next_up)
    until(lambda: worker.work() or study.model()["last_error"] is None)
    assert study.ask()["model_lag"] == 0


def test_a_fit_is_cut_off_at_its_time_cap(database, study, during_fit):
    worker = InlineWorker(database, cap_seconds=0.2)
    during_fit(lambda: time.sleep(60))
    assert "took over 0.2 s" in worker.finish(worker.claim()).error


def test_results_during_a_fit_fold_into_one_more(study, worker, during_fit):
    during_fit(lambda: [study.tell(study.ask(), 1.0) for _ in range(3)])
    worker.finish(worker.claim())
    assert (study.model()["results_seen"], study.model()["lag"]) == (12, 3)
    worker.finish(worker.claim())
    assert (study.model()["results_seen"], study.model()["lag"]) == (15, 0)


def test_a_top_up_leaves_out_the_places_that_were_taken_while_it_was_made(
    study, worker, during_fit
):
    worker.work()
    for _ in range(9):  # more than half of the list
        study.ask()
    during_fit(lambda: [study.ask() for _ in range(3)])
    fitted = worker.finish(worker.claim())
    assert study.ask()["params"] == fitted.candidates[3].params


def test_a_list_for_an_outdated_definition_is_thrown_away(study, worker, during_fit):
    during_fit(lambda: update.amend(study.ref, {"parameters": {"x": {"low": 0.9}}}))
    worker.finish(worker.claim())
    assert study.ask()["source"] == "fallback"
    worker.work()
    trial = study.ask()
    assert trial["source"] == "model"
    assert trial["params"]["x"] >= 0.9


def test_a_held_study_goes_to_no_other_worker(database, study, worker):
    assert worker.claim().ref == study.ref
    assert InlineWorker(database, "second").claim() is None


def test_a_worker_that_lost_its_lease_publishes_nothing(database, study, worker, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(refits, "LEASE", timedelta(0))
        lapsed = worker.claim()
    second = InlineWorker(database, "second")
    taken_over = until(second.claim)
    worker.finish(lapsed)
    assert study.model()["fitted_at"] is None
    second.finish(taken_over)
    assert study.model()["results_seen"] == 12


@pytest.mark.parametrize("purge", [False, True])
def test_a_study_deleted_during_a_fit_troubles_nobody(study, worker, during_fit, purge):
    during_fit(lambda: lifecycle.delete(study.ref, purge=purge))
    worker.finish(worker.claim())
    assert worker.claim() is None


def test_a_cached_history_equals_a_fresh_one_and_holds_only_what_teaches(study):
    def history(histories):
        with reading(study.ref) as opened:
            return histories.current(opened).history()

    cached = Histories()
    failed, cancelled, pending, moved = (study.ask() for _ in range(4))
    history(cached)
    study.tell(failed, failed=True)
    progress.cancel(study.ref, cancelled["number"])
    study.tell(moved, 2.0, params={"x": 0.5})
    report.edit(study.ref, 0, TrialPatch(excluded=True))

    (found, numbers), (fresh, _) = history(cached), history(Histories())
    for name, array in vars(found).items():
        np.testing.assert_array_equal(array, getattr(fresh, name))
    assert numbers.tolist() == [*range(1, 12), failed["number"], moved["number"]]
    assert numbers[found.failed].tolist() == [failed["number"]]
    assert found.pending.tolist() == [[pending["params"]["x"]]]
    assert found.spent.tolist() == [[0.0], [moved["params"]["x"]]]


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
    assert [claim.ref for claim in served] == [each.ref for each in (study, *others, study)]
