"""Long work goes in slices, for as long as somebody waits, and apart from other requests."""

import pytest
from sqlalchemy import func, select

from app.domain.trials import Ask
from app.search import optimizer
from app.storage.schema import candidate_lists, candidates
from app.studies.model import lists
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import writing
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite, queue
from tests.support.meter import Meter
from tests.support.study import UNIT
from workers import fit_job

pytestmark = pytest.mark.slow

PLATE = {"x": UNIT, "heat": {"type": "ordinal", "values": [20, 40, 60]}}


def seeded(database, **fields):
    study = InlineStudy(database, PLATE, seed=0, **fields)
    for _ in range(12):
        trial = study.ask()
        study.tell(trial, (trial["params"]["x"] - 0.3) ** 2 + trial["params"]["heat"] / 100)
    return study


@pytest.fixture
def short_slices(monkeypatch):
    """Each step of the clock is a tenth of a slice."""
    ticks = iter(range(10**6))
    monkeypatch.setattr(fit_job, "perf_counter", lambda: next(ticks) * fit_job.SLICE_SECONDS / 10)


def waited_for(study, workers, between=lambda: None, **options):
    """The trials, and how many jobs they took."""
    budget, jobs = WaitBudget(60), 0
    while isinstance(answer := suggest(study.ref, Ask(**options), budget), Wait):
        between()
        worker = workers[jobs % len(workers)]
        worker.finish(worker.claim())
        jobs += 1
    assert {trial["source"] for trial in answer} == {"model"}
    return answer, jobs


def points(trials):
    return [tuple(trial["params"].values()) for trial in trials]


@on_sqlite
def test_slices_give_the_batch_that_one_piece_would(database, worker, request, calls):
    whole, _ = waited_for(seeded(database), [worker], count=40)
    request.getfixturevalue("short_slices")
    fits = calls(optimizer, "fit_model")
    sliced, jobs = waited_for(seeded(database, name="sliced"), [worker], count=40)
    assert points(sliced) == points(whole)
    assert [definition.name for (definition, *_), _ in fits].count("sliced") == 1
    assert jobs >= 4


@on_sqlite
def test_another_worker_goes_on_with_a_batch_and_keeps_what_it_shares(
    database, worker, short_slices
):
    workers = [worker, InlineWorker(database, "second")]
    batch, jobs = waited_for(seeded(database), workers, count=24, same=("heat",))
    assert jobs >= 3
    assert (len(set(points(batch))), len({heat for _, heat in points(batch)})) == (24, 1)


@on_sqlite
def test_a_large_batch_is_finished_while_others_ask_and_report(database, worker, short_slices):
    study = seeded(database)
    batch, jobs = waited_for(study, [worker], lambda: study.tell(study.ask(), 1.0), count=40)
    assert len(set(points(batch))) == 40
    assert jobs <= 12


@on_sqlite
def test_work_ends_when_nobody_waits_and_the_next_ask_comes_from_the_model(
    database, worker, short_slices
):
    study = seeded(database)
    assert isinstance(suggest(study.ref, Ask(count=1536), WaitBudget(60)), Wait)
    worker.work()
    with database.read() as connection:
        assert connection.scalar(select(func.count()).select_from(candidates)) < 30
    assert (study.ask()["source"], study.model()["last_error"]) == ("model", None)


@on_sqlite
def test_requests_that_cannot_wait_are_served_by_the_model_next_time(database, worker, during_fit):
    study, heats, first = seeded(database), [{"heat": 20}, {"heat": 60}], []
    during_fit(lambda: first.extend(study.ask(fixed=fixed)["source"] for fixed in heats))
    worker.work()
    assert first == ["fallback"] * 2
    while not all(due.is_analysis for due in queue(database)):  # its fit is deferred
        worker.work()
    trials = [study.ask(fixed=fixed) for fixed in heats]
    assert [(t["source"], t["params"]["heat"]) for t in trials] == [("model", 20), ("model", 60)]


@on_sqlite
def test_only_a_request_that_repeats_is_prepared_for(database, worker):
    study, jobs_waited = seeded(database), []
    for heat in (20, 40, 20, 20, 20):
        (trial,), jobs = waited_for(study, [worker], fixed={"heat": heat})
        jobs_waited.append(jobs)
        study.tell(trial, 0.5)
        worker.work()
    assert jobs_waited == [1, 1, 1, 1, 0]


def test_lists_of_past_requests_do_not_pile_up(database, worker, monkeypatch):
    monkeypatch.setattr(lists, "_LISTS_KEPT", 2)
    study = seeded(database)
    for index in range(8):
        waited_for(study, [worker], fixed={"x": index / 8 + 0.01})
    with database.read() as connection:
        kept = set(connection.scalars(select(candidate_lists.c.digest)))
        assert set(connection.scalars(select(candidates.c.digest))) <= kept | {""}
    assert len(kept) <= 4


def test_a_quick_lone_client_costs_one_candidate_and_six_statements_an_ask(database, worker):
    study = seeded(database, strategy="random")
    for _ in range(3):
        with Meter(database).running() as waiting:
            assert isinstance(suggest(study.ref, Ask(), WaitBudget(60)), Wait)
        worker.finish(worker.claim())
        made = study.listed()
        with writing(study.ref) as opened:
            opened.row.model.trial_seconds, opened.row.model.fit_seconds = 0.01, 1.0
        with Meter(database).running() as taking:
            trial = study.ask()
        assert study.tell(trial, 1.0)["model_lag"] == 0
    assert len(made) == 1
    statements = [x for x in waiting.statements + taking.statements if not x.startswith("BEGIN")]
    assert len(statements) <= 6
    assert len(waited_for(study, [worker], count=3)[0]) == 3


@on_sqlite
def test_a_waiter_gets_its_head_start_once_the_worker_has_fallen_behind(database, worker):
    study, budget, outcomes = seeded(database, strategy="random"), WaitBudget(60), []
    worker.work()
    study.tell(study.ask(), 1.0)
    for age in (-60, 60):
        with writing(study.ref) as opened:
            opened.row.model.fitted_at = opened.after(-age)
        wait = suggest(study.ref, Ask(), budget)
        outcomes.append((wait.at_most < 1, queue(database)[0].is_awaited))
    assert outcomes == [(True, False), (False, True)]
