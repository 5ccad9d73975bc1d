"""A real worker, beside studies whose fits hang or kill their process."""

import multiprocessing
import sys
import time

import pytest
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


def failures(database, worker, cause):
    (name,) = {entry["worker"] for entry in worker.entries if "worker" in entry}
    labels = {"worker": name, "cause": cause}
    return Metrics(database, []).registry.get_sample_value("quantiler_refit_failures_total", labels)


def logged_cause(worker, study):
    return next((x["cause"] for x in worker.entries if x.get("study") == study.ref.text), "")


def test_a_fit_that_hangs_is_cut_off_and_says_why(database, database_url):
    study = with_results(database, "it-hangs")
    with watched(database_url, fit_timeout_seconds=0.5) as worker:
        assert "took over 0.5 s" in until(lambda: logged_cause(worker, study))
        until(lambda: failures(database, worker, "timeout"))
        assert study.model()["effort"] < 1


def test_fits_that_die_or_take_long_hold_up_no_other(database, database_url):
    deadly = with_results(database, "deadly")
    for name in ("first", "second"):  # each vanishes while it holds the study
        until(InlineWorker(database, name).claim)
        with database.write() as connection:
            work.retire(connection, name)
    dying = with_results(database, "it-dies")
    with watched(database_url) as worker:
        for study, cause in ((deadly, "Workers keep ending"), (dying, "ended with status")):
            until(lambda model=study.model: model()["lag"] == 0, seconds=90)
            assert cause in logged_cause(worker, study)
            assert (study.model()["effort"], study.ask()["source"]) == (0.25, "model")
        until(lambda: failures(database, worker, "crash") == 2)
        assert faults(worker, "it-dies") == 1

        # More of them than the worker has processes.
        names = [f"study-{index}-hangs" for index in range(shares.FURTHER_PROCESSES + 2)]
        long = [with_results(database, name) for name in names]
        until(lambda: sum(faults(worker, x) for x in names) >= shares.FURTHER_PROCESSES, seconds=90)
        new = with_results(database, "new")
        until(lambda: new.model()["lag"] == 0, seconds=90)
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
