"""One caller's slow, many or large requests, beside those of others."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from app.api.bulk import LARGE_BODY_BYTES, LARGE_STUDY_ROWS
from app.api.callers import BURST_SECONDS, Callers, TooManyRequests
from app.storage.database import Database
from app.storage.migrate import migrate
from tests.operations.sockets import answer, connect, head
from tests.support.processes import Server, is_running
from tests.support.study import Study, definition_of, ok, refused
from tests.support.waiting import until

MOST_OPEN = 4
UPLOAD_BYTES = 4 * 2**20
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('sharing')}/quantiler.db"
    with closing(Database(url)) as database:
        migrate(database)
    limits = {"caller_max_open": MOST_OPEN, "max_upload_bytes": UPLOAD_BYTES, "stall_seconds": 2}
    with Server(url, "api", root_path="/q", **limits) as server:
        yield server
    assert "Traceback" not in server.log


def history(count):
    note = {"note": "n" * (LARGE_BODY_BYTES // count)}
    return [{"params": {"x": i / count}, "value": i, "metadata": note} for i in range(count)]


def test_stalled_senders_are_timed_out_and_free_the_allowance_for_uploads(api):
    with connect(api) as silent, connect(api) as in_head, connect(api) as in_body:
        in_head.sendall(b"GET /healthz HTTP/1.1\r\nHo")
        in_body.sendall(head("/infer", f"Content-Length: {UPLOAD_BYTES}"))
        in_body.sendall(b" " * (UPLOAD_BYTES - 1))
        assert silent.recv(1) == b""
        for stalled in (in_head, in_body):
            status, problem = answer(stalled)
            assert (status, problem["code"]) == (408, "request_timeout")
    upload = b" " * (UPLOAD_BYTES - 2) + b"{}"
    refused(api.http.post("/studies/a/trials", content=upload, headers=JSON), 422, "invalid")


def test_a_trickle_counts_as_a_stall_but_a_slow_line_does_not(api):
    with connect(api) as trickle, connect(api) as slow:
        trickle.sendall(head("/studies", "Content-Length: 1000"))
        slow.sendall(head("/studies", f"Content-Length: {3 * 2**16 + 2}"))
        for _ in range(3):
            trickle.sendall(b" ")
            time.sleep(0.8)
            slow.sendall(b" " * 2**16)
        slow.sendall(b"{}")
        assert (answer(trickle)[0], answer(slow)[0]) == (408, 422)


def test_a_caller_with_too_many_open_requests_is_put_off_and_others_are_not(api):
    with ExitStack() as stack:
        for _ in range(MOST_OPEN):
            unfinished = stack.enter_context(connect(api))
            unfinished.sendall(head("/studies", "Content-Length: 2", "Expect: 100-continue"))
            assert b"100 Continue" in unfinished.recv(100)
        response = api.http.get("/studies")
        ok(api.http.get("/studies", headers={"X-Forwarded-For": "127.0.0.2"}))
        ok(api.http.get("/readyz"))
    assert "QUANTILER_CALLER_MAX_OPEN" in refused(response, 429, "too_many_requests")
    assert response.headers["retry-after"] == "1"
    until(lambda: api.http.get("/studies").is_success)


def test_a_callers_rate_allows_a_burst_and_then_its_pace(monkeypatch):
    callers, now = Callers(most_open=1, most_per_second=4), 100.0
    monkeypatch.setattr(time, "monotonic", lambda: now)

    def admitted(caller):
        for count in range(1000):
            try:
                with callers.admitted(caller):
                    pass
            except TooManyRequests:
                return count
        return None

    assert admitted("a") == admitted("b") == 4 * BURST_SECONDS
    now += 2
    assert admitted("a") == 8


def test_large_requests_are_served_apart_and_answered_alike(api):
    study, trials = Study(api.http, strategy="random"), history(100)
    assert [trial["value"] for trial in study.add(trials)] == list(range(len(trials)))
    refusal = study.post("/trials", {"trials": [*trials, {"params": 7}]})
    assert f"{len(trials)}" in refused(refusal, 422, "invalid")
    assert "x-request-id" in refusal.headers

    bulk = api.child("bulk")
    bulk.suspend()
    with ThreadPoolExecutor() as threads:
        try:
            adding = threads.submit(study.add, history(10))
            assert study.tell(study.ask(), 1)["state"] == "completed"
            assert not adding.done()
        finally:
            bulk.resume()
    assert adding.result()[0]["number"] == len(trials) + 1


def test_a_walk_through_a_study_is_served_apart_once_the_study_is_large(api):
    study = Study(api.http, strategy="random")
    study.add(history(LARGE_STUDY_ROWS))
    bulk = api.child("bulk")
    bulk.kill()
    until(lambda: not is_running(bulk))
    assert study.get("/export").is_success and not api.child("bulk")
    study.ask()
    assert len(study.get("/export").text.splitlines()) == LARGE_STUDY_ROWS + 2
    assert api.child("bulk")


def test_a_large_request_whose_process_dies_can_be_sent_again(api):
    body = json.dumps(definition_of()).encode() + b" " * LARGE_BODY_BYTES

    def create():
        return api.http.post("/studies", content=body, headers=JSON)

    assert create().headers["location"].startswith("/q/studies/")
    bulk = api.child("bulk")
    bulk.suspend()
    with connect(api) as lost:
        lost.sendall(head("/studies", f"Content-Length: {len(body)}") + body)
        for _ in range(10):
            ok(api.http.get("/studies"))  # by when the server has handed the first one over
        bulk.kill()
        status, problem = answer(lost)
    assert status == 503 and "memory" in problem["detail"]
    ok(create())


def test_the_process_for_large_requests_follows_a_killed_api(api):
    Study(api.http, strategy="random").add(history(10))
    bulk = api.child("bulk")
    api.kill()
    until(lambda: not is_running(bulk))
