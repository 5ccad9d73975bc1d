"""A real worker, beside studies whose fits hang or kill their process."""

import multiprocessing
import sys
import time

import pytest
from prometheus_client import generate_latest
from sqlalchemy import select

from app.api.metrics import Metrics
from app.settings import Settings
from app.storage import work
from app.storage.database import Database
from app.storage.migrate import migrate
from app.storage.tables.model import workers
from app.studies.model import claims
from tests.operations import watched_worker
from tests.support.inline import InlineStudy, InlineWorker
from tests.support.processes import Worker, is_running
from tests.support.waiting import until
from workers import presence, shares
from workers.fit_process import Job
from workers.fitters import Fitter


def watched(database_url, **settings):
    worker = Worker(database_url, worker_cores=1, **settings)
    worker.command[:1] = [sys.executable, "-P", watched_worker.__file__]
    return worker


def with_results(database, name):
    study = InlineStudy(database, name=name)
    study.add_history(12)
    return study


def faults(worker, name):
    return sum(entry.get("fault_of") == name for entry in worker.entries)


def is_refitted(study):
    study.tell(study.ask(), 1.0)
    return until(lambda: study.model()["lag"] == 0)


def test_a_fit_that_hangs_or_dies_says_why_and_is_tried_smaller(database, database_url):
    """So is one that took the whole worker with it, twice."""
    deadly = with_results(database, "deadly")
    for name in ("first", "second"):
        InlineWorker(database, name).claim()
        with database.write() as connection:
            work.retire(connection, name)
    studies = {"took over 3 s": with_results(database, "it-hangs"), "Workers keep ending": deadly}
    studies["ended with status -9"] = with_results(database, "it-dies")

    def all_have_recovered():
        models = [study.model() for study in studies.values()]
        return all(model["lag"] == 0 and not model["last_error"] for model in models)

    with watched(database_url, fit_timeout_seconds=3) as worker:
        until(all_have_recovered, seconds=180)
        for cause, study in studies.items():
            assert (
                cause
                in next(x for x in worker.entries if x.get("study") == study.ref.text)["cause"]
            )
        assert all(
            x.model()["effort"] < 1 and x.ask()["source"] == "model" for x in studies.values()
        )
        assert (faults(worker, "it-hangs"), faults(worker, "it-dies")) == (1, 1)
        registry = Metrics(database, []).registry
        until(lambda: b'cause="timeout"' in generate_latest(registry))
        (name,) = {entry["worker"] for entry in worker.entries if "worker" in entry}

        def count(cause):
            labels = {"worker": name, "cause": cause}
            return registry.get_sample_value("quantiler_refit_failures_total", labels)

        until(lambda: (count("crash"), count("error")) == (2, 0) and count("timeout") >= 1)


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_long_fits_hold_up_no_quick_one_and_end_with_their_worker(database, database_url):
    """There are more of them than the worker has processes."""
    quick = with_results(database, "quick")
    with watched(database_url) as worker:
        is_refitted(quick)
        names = [f"study-{index}-hangs" for index in range(shares.FURTHER_PROCESSES + 2)]
        long = [with_results(database, name) for name in names]
        until(lambda: sum(faults(worker, name) for name in names) > shares.FURTHER_PROCESSES)
        assert is_refitted(with_results(database, "new"))
        assert [study.model()["last_error"] for study in long] == [None] * len(long)
        children = worker.children
        worker.kill()
        until(lambda: not any(map(is_running, children)))


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
def test_a_spawned_process_fits_as_on_windows_and_macos(study, database_url):
    fitter = Fitter(multiprocessing.get_context("spawn"), Settings(database_url=database_url))
    try:
        fitted, *_ = fitter.run(Job(study.ref.text, only_analysis=False, outages=0))
    finally:
        fitter.close()
    assert fitted.lists[0].candidates


@pytest.mark.parametrize(
    ("running", "longest"),
    [
        ([30], claims.ANY_LENGTH),
        ([0.02, 0.03], None),
        ([0.02, 30], 7.5),
        ([1, 30, 30], 7.5),
        ([1, 2, 30, 30], 0.5),
        ([30] * 5, shares.QUICK_SECONDS),
    ],
)
def test_on_two_cores_only_a_much_quicker_study_starts_beside_others(running, longest):
    assert shares.longest_admitted(running, cores=2) == longest


def test_an_idle_worker_writes_seldom_and_still_counts_as_alive(sqlite_url, monkeypatch):
    database = Database(sqlite_url)
    migrate(database)
    monkeypatch.setattr(presence, "_IDLE_AFTER_SECONDS", 0)
    monkeypatch.setattr(presence, "_BEAT_SECONDS", 0.01)

    def alive_until():
        with database.read() as connection:
            return connection.scalar(select(workers.c.alive_until))

    held = set()
    with presence.Presence(database, "idle", held):
        resting = until(alive_until)
        time.sleep(0.2)
        assert alive_until() == resting
        held.add(1)
        until(lambda: alive_until() < resting)  # a busy worker is missed sooner
    database.close()
