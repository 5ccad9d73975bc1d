"""A real worker, beside studies whose fits hang or kill their process."""

import sys
import time
from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from sqlalchemy import select

from app.api.metrics import Metrics
from app.domain.fits import Cause, Failure
from app.settings import Settings
from app.storage import jobs
from app.storage.schema import workers
from tests.operations import watched_worker
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite
from tests.support.processes import Server, Worker, is_running
from tests.support.study import Study
from tests.support.waiting import until
from workers import heartbeat, processes
from workers.processes import QUICK_SECONDS, SPARE_PROCESSES, Pool
from workers.worker import Worker as WorkerLoop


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


@pytest.mark.slow
@on_sqlite
def test_a_fit_that_hangs_is_cut_off_and_says_why(database, database_url):
    study = with_results(database, "it-hangs")
    with watched(database_url, fit_timeout_seconds=0.5) as worker:
        assert "took over 0.5 s" in until(lambda: logged_cause(worker, study))
        until(lambda: failures(database, worker, "timeout"))
        assert study.model()["effort"] < 1


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["postgres"], indirect=True)
def test_fits_that_die_or_take_long_hold_up_no_other(database, database_url):
    deadly = with_results(database, "deadly")
    for name in ("first", "second"):  # each vanishes while it holds the study
        until(InlineWorker(database, name).claim)
        with database.write() as connection:
            jobs.retire(connection, name)
    dying = with_results(database, "it-dies")
    with watched(database_url) as worker:
        for study, cause in ((deadly, "Workers keep ending"), (dying, "ended with status")):
            until(lambda model=study.model: model()["lag"] == 0)
            assert cause in logged_cause(worker, study)
            assert (study.model()["effort"], study.ask()["source"]) == (0.25, "model")
        until(lambda: failures(database, worker, "crash") == 2)
        assert faults(worker, "it-dies") == 1

        names = [f"study-{index}-hangs" for index in range(SPARE_PROCESSES)]
        long = [with_results(database, name) for name in names]
        until(lambda: sum(faults(worker, x) for x in names) == len(names))
        new = with_results(database, "new")
        until(lambda: new.model()["lag"] == 0)
        assert [study.model()["last_error"] for study in long] == [None] * len(long)

        children = worker.children
        worker.kill()
        until(lambda: not any(map(is_running, children)))


@pytest.mark.slow
def test_it_serves_with_a_temporary_folder_too_long_for_a_socket(sqlite_url, tmp_path):
    """Without a fork server it spawns its processes, as it does on Windows and macOS."""
    (folder := tmp_path / ("scratch-" * 20)).mkdir()
    server = Server(sqlite_url)
    server.env["TMPDIR"] = str(folder)
    with server:
        study = Study(server.http)
        study.add([{"params": {"x": i / 10}, "value": i} for i in range(10)])
        assert study.ask(wait=60)["source"] == "model"
    assert "Traceback" not in server.log


@pytest.mark.parametrize(
    ("running", "longest"),
    [([30], 1e9), ([0, 0], QUICK_SECONDS), ([0, 40], 10), ([1, 2, 40], 10), ([40] * 4, None)],
)
def test_on_two_cores_only_a_much_quicker_job_starts_beside_two(running, longest):
    pool = Pool(Settings(), cores=2)
    for study, seconds in enumerate(running):
        pool.running[study] = SimpleNamespace(started=time.monotonic() - seconds)
    assert pool.longest_admitted() == (longest and pytest.approx(longest, rel=0.2))


@on_sqlite
def test_a_study_whose_fit_timed_out_is_not_taken_for_a_quick_one(database, study, worker):
    worker.finish(worker.claim()._replace(failure=Failure(Cause.TIMEOUT, "Too slow.", seconds=120)))
    with database.read() as connection:
        assert jobs.next_up(connection) and not jobs.next_up(connection, longest=30)


@on_sqlite
def test_a_worker_outlives_a_crash_after_which_no_process_can_start(
    database, study, worker, monkeypatch, caplog
):
    loop, crashed = WorkerLoop(database, Settings(), worker.name), Mock(claimed=worker.claim())
    crashed.poll.return_value = Failure(Cause.CRASH, "Out of memory.")
    crashed.process.is_alive.return_value, crashed.started = False, 0
    loop._pool.running[crashed.claimed.due.key] = crashed
    monkeypatch.setattr(processes, "FitProcess", Mock(side_effect=OSError("no memory")))
    assert loop._finish_jobs() and not loop._pool.running
    assert "could not start a job" in caplog.text and "no memory" in caplog.text


@on_sqlite
def test_a_worker_counts_as_alive_from_the_moment_it_has_started(database, monkeypatch):
    monkeypatch.setattr(heartbeat.Heartbeat, "_run", lambda _: None)  # as if its thread were late
    with heartbeat.Heartbeat(database, "new", ()), database.read() as connection:
        assert jobs.any_worker_alive(connection)


@pytest.mark.slow
@on_sqlite
def test_an_idle_worker_writes_seldom_and_still_counts_as_alive(database, monkeypatch):
    monkeypatch.setattr(heartbeat, "_IDLE_AFTER_SECONDS", 0)
    monkeypatch.setattr(heartbeat, "_BEAT_SECONDS", 0.01)

    def alive_until():
        with database.read() as connection:
            return connection.scalar(select(workers.c.alive_until))

    held = set()
    with heartbeat.Heartbeat(database, "idle", held):
        resting = until(alive_until)
        time.sleep(0.2)
        assert alive_until() == resting
        held.add(1)
        until(lambda: alive_until() < resting)  # a busy worker is missed sooner
