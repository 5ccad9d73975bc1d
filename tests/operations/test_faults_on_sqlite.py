"""`serve` on SQLite, under load, through one fault after another."""

import os
import resource
import signal
import sqlite3
from contextlib import closing

import pytest

from tests.operations.crowd import Crowd
from tests.operations.relay import Relay
from tests.support.processes import Server, is_running
from tests.support.study import ok, refused
from tests.support.waiting import until


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    path = tmp_path_factory.mktemp("faults") / "quantiler.db"
    server = Server(f"sqlite:///{path}")
    server.popen_options["process_group"] = 0  # as a shell would, for Ctrl-C
    with server:
        yield server
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert "Traceback" not in server.log


def test_answers_that_never_arrive_create_nothing_twice(serve):
    with Relay(serve.port) as relay, Crowd(serve.http, [f"http://127.0.0.1:{relay.port}"]) as crowd:
        for request in (b"/suggest ", b"/result ", b"/trials "):
            relay.lose_answers(to=request, count=4)
            until(lambda: relay.has_lost_them)
            crowd.goes_on(6)
            relay.cut()
    assert crowd.unanswered >= 12


def test_a_backup_made_under_load_restores(serve, tmp_path):
    def copy():
        with closing(sqlite3.connect(serve.database_url.removeprefix("sqlite:///"))) as connection:
            connection.execute("VACUUM INTO ?", [str(tmp_path / "backup.db")])
        return f"sqlite:///{tmp_path}/backup.db"

    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on()
        crowd.check_backup(copy)


def test_a_killed_worker_is_replaced(serve):
    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on(source="model")
        family = serve.children
        serve.child("worker").kill()
        crowd.is_served_by_a_new_model()
    until(lambda: not any(map(is_running, family)))
    assert serve.metric("quantiler_workers_alive") == 1
    assert (crowd.unanswered, crowd.put_off) == (0, 0)


def test_a_stopped_worker_is_replaced(serve):
    stopped = serve.child("worker")
    stopped.suspend()
    until(lambda: not is_running(stopped), seconds=60)
    assert "the worker hangs" in serve.log
    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on(source="model")


def test_it_is_not_ready_while_another_process_keeps_the_write_lock(serve):
    with closing(sqlite3.connect(serve.database_url.removeprefix("sqlite:///"))) as connection:
        connection.execute("BEGIN IMMEDIATE")
        refused(serve.http.get("/readyz"), 503, "unavailable")
        ok(serve.http.get("/studies"))
    until(lambda: serve.http.get("/readyz").is_success)


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
def test_a_disk_that_takes_no_more_is_an_outage(serve):
    def limit_files_to(size):
        resource.prlimit(serve.process.pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on()
        limit_files_to(0)
        try:
            until(lambda: crowd.put_off > 10)
        finally:
            limit_files_to(resource.RLIM_INFINITY)
        crowd.is_served_by_a_new_model()


@pytest.mark.parametrize(
    ("send", "number", "status"),
    [(os.kill, signal.SIGKILL, -9), (os.kill, signal.SIGTERM, 0), (os.killpg, signal.SIGINT, 0)],
    ids=["kill -9", "SIGTERM", "Ctrl-C"],
)
def test_however_it_is_stopped_no_result_is_lost_and_no_process_left(serve, send, number, status):
    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on(source="model")
        family = serve.children
        send(serve.process.pid, number)
        assert serve.process.wait(30) == status
        until(lambda: not any(map(is_running, family)))
        serve.start()
        crowd.goes_on()
