"""`serve` on SQLite, under load, through one fault after another."""

import os
import resource
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest

from tests.operations.crowd import Crowd
from tests.operations.relay import Relay
from tests.support.processes import Server, is_running
from tests.support.study import Study, ok, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow
needs_prlimit = pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")


def path_of(server):
    return Path(server.database_url.removeprefix("sqlite:///"))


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
        with closing(sqlite3.connect(path_of(serve))) as connection:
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
    assert (crowd.unanswered, crowd.unavailable) == (0, 0)


def test_a_stopped_worker_is_replaced(serve):
    stopped = serve.child("worker")
    time.sleep(1.5)  # until `serve` has seen its heartbeat, it has a minute to start
    with closing(sqlite3.connect(path_of(serve), timeout=30)) as connection, connection:
        connection.execute("DELETE FROM quantiler_workers")  # as when its heartbeat has expired
        stopped.suspend()
    until(lambda: not is_running(stopped))
    assert "the worker hangs" in serve.log
    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on(source="model")


def test_behind_a_long_write_reads_are_answered_and_writes_wait(serve):
    """More studies are written to than the server has threads for requests."""
    studies = [Study(serve.http) for _ in range(14)]
    read, leased = studies[0], studies[1]
    read.add([{"params": {"x": i / 12}, "value": i} for i in range(12)])
    ok(read.get("/importance", wait=60))
    trials = [study.ask(wait=0) for study in studies]
    leased.ask(lease_seconds=1)
    with ThreadPoolExecutor(len(studies)) as threads:
        with closing(sqlite3.connect(path_of(serve), timeout=30)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            told = [threads.submit(x.tell, y, 1.5) for x, y in zip(studies, trials, strict=True)]
            refused(serve.http.get("/readyz"), 503, "unavailable")  # after 4 seconds
            check_reads(serve, read)
            assert leased.read()["counts"]["running"] == 2
            assert not any(each.done() for each in told)
        assert all(each.result()["value"] == 1.5 for each in told)
    assert leased.read()["counts"]["expired"] == 1
    ok(serve.http.get("/readyz"))


def check_reads(serve, study):
    paths = ["", "/trials", "/trials/0", "/best", "/export", "/export?format=json"]
    paths += ["/importance?wait=0", "/sources?wait=0", "/outlook?wait=0"]
    for path in ["/studies", "/metrics", "/ui" + study.path, *(study.path + x for x in paths)]:
        assert serve.http.get(path, timeout=20).status_code == 200, path
    ok(study.post("/predict", {"points": [{"x": 0.5}]}, wait=0))


@contextmanager
def files_limited_to(serve, size):
    """No process of the server can write past that size, as on a disk that is full."""

    def limit(size):
        for pid in [serve.process.pid, *(child.pid for child in serve.children)]:
            with suppress(ProcessLookupError):
                resource.prlimit(pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    limit(size)
    try:
        yield
    finally:
        limit(resource.RLIM_INFINITY)


@needs_prlimit
def test_an_import_that_fills_the_disk_fails_whole_and_all_else_goes_on(serve):
    study = Study(serve.http, strategy="random")
    trial = study.ask()
    sheet = "x,value,notes\n" + "".join(f"{i / 1000},{i},{'n' * 9000}\n" for i in range(1000))
    with files_limited_to(serve, path_of(serve).stat().st_size + 5 * 2**20):
        response = serve.http.post(study.path + "/import", content=sheet)
        assert "disk is full" in refused(response, 503, "unavailable")
        assert study.trials() == [study.trial(0)]
        ok(serve.http.get("/readyz"))
        assert study.tell(trial, 1.5)["state"] == "completed"
    assert ok(serve.http.post(study.path + "/import", content=sheet), 201)["imported"] == 1000
    serve.http.delete(study.path, params={"purge": True}).raise_for_status()


@needs_prlimit
def test_on_a_full_disk_writes_fail_reads_go_on_and_it_is_not_ready(serve):
    study = Study(serve.http)
    study.add([{"params": {"x": i / 12}, "value": i} for i in range(12)])
    ok(study.get("/importance", wait=60))
    study.add([{"params": {"x": 1}, "value": 12}])
    with Crowd(serve.http, [serve.url]) as crowd:
        crowd.goes_on()
        study.ask(lease_seconds=0.3, wait=0)
        with files_limited_to(serve, 0):
            until(lambda: crowd.unavailable > 20)
            assert "disk is full" in refused(serve.http.get("/readyz"), 503, "unavailable")
            check_reads(serve, study)
        ok(serve.http.get("/readyz"))
        crowd.is_served_by_a_new_model()


@needs_prlimit
def test_a_worker_that_cannot_store_its_heartbeat_on_a_full_disk_is_kept(serve):
    worker = serve.child("worker")
    until(lambda: ok(serve.http.get("/readyz"))["worker_alive"])
    time.sleep(1.5)  # until `serve` has seen its heartbeat, it has a minute to start
    with files_limited_to(serve, 0):
        with closing(sqlite3.connect(path_of(serve), timeout=30)) as connection, connection:
            connection.execute("DELETE FROM quantiler_workers")  # as when its heartbeat has expired
        time.sleep(8)
        assert is_running(worker)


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
