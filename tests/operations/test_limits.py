"""Each stated limit, tried past its bound on a server with capped memory and CPU time."""

import resource

import psutil
import pytest

from app.domain import limits
from app.storage.database import Database
from app.storage.migrate import migrate
from tests.operations.sockets import answer, connect, head
from tests.support.processes import Server, run_command
from tests.support.study import UNIT, Study, definition_of, ok, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow

BODY_BYTES, UPLOAD_BYTES = 8 * 2**20, 128 * 2**20
SPARE_MEMORY, SPARE_CPU_SECONDS = 512 * 2**20, 10
JSON = {"Content-Type": "application/json"}


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    url = f"sqlite:///{tmp_path_factory.mktemp('limits')}/quantiler.db"
    database = Database(url)
    migrate(database)
    database.close()
    with Server(url, "api", stall_seconds=300) as server:
        yield server


@pytest.fixture
def study(api):
    """With one running trial. The kernel ends a server that needs too much."""
    if api.process.poll() is not None:
        api.start()
    if hasattr(resource, "prlimit"):
        process = psutil.Process(api.process.pid)
        for kind, most in {
            resource.RLIMIT_DATA: process.memory_info().data + SPARE_MEMORY,
            resource.RLIMIT_CPU: int(sum(process.cpu_times()[:2])) + SPARE_CPU_SECONDS,
            resource.RLIMIT_CORE: 0,
        }.items():
            resource.prlimit(process.pid, kind, (most, resource.prlimit(process.pid, kind)[1]))
    study = Study(api.http, strategy="random")
    study.ask()
    yield study
    assert [trial["state"] for trial in study.trials()] == ["running"]


def named(count, value):
    return {f"p{index}": value for index in range(count)}


def choices(count):
    return {"type": "categorical", "choices": list(range(count))}


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


def whole(low, high):
    return {"type": "int", "low": low, "high": high}


DEFINITIONS = {
    "parameters": (413, lambda: {"parameters": named(limits.MAX_PARAMETERS + 1, UNIT)}),
    "bad parameters": (413, lambda: {"parameters": named(300_000, 0)}),
    "choices": (413, lambda: {"parameters": {"x": choices(limits.MAX_CHOICES + 1)}}),
    "bad choices": (422, lambda: {"parameters": named(80, choices(0) | {"choices": [[]] * 9999})}),
    "choices in all": (422, lambda: {"parameters": named(6, choices(limits.MAX_CHOICES))}),
    "metrics": (413, lambda: {"metrics": named(limits.MAX_METRICS + 1, {})}),
    "goals": (422, lambda: {"metrics": named(limits.MAX_GOALS + 1, {"goal": "minimize"})}),
    "constraints": (413, lambda: {"constraints": ["x < 1"] * (limits.MAX_CONSTRAINTS + 1)}),
    "long constraint": (422, lambda: {"constraints": ["x+" * limits.MAX_TEXT_LENGTH + "x < 1"]}),
    "deep constraint": (422, lambda: {"constraints": ["(" * 4000 + "x" + ")" * 4000 + " < 1"]}),
    "tower of powers": (422, lambda: {"constraints": ["9 ** 9 ** 9 ** 9 < x"]}),
    "name": (422, lambda: {"name": "n" * (limits.MAX_NAME_LENGTH + 1)}),
    "integer": (422, lambda: {"parameters": {"x": whole(0, limits.MAX_INTEGER + 1)}}),
    "lease": (422, lambda: {"lease_seconds": limits.MAX_LEASE_SECONDS + 1}),
    "arms": (422, lambda: {"parameters": named(3, whole(0, 10**15)), "strategy": "ucb"}),
    "wide arms": (
        422,
        lambda: {"parameters": named(999, whole(1, 1)) | {"x": whole(1, 9999)}, "strategy": "ucb"},
    ),
    "a hint among long names": (
        422,
        lambda: {
            "parameters": {"ab" * 98 + str(index): UNIT for index in range(999)}
            | {"x": UNIT | {"when": {"ba" * 99: [1]}}}
        },
    ),
}
RESULTS = {
    "metadata": (413, lambda: {"metadata": {"a": "m" * limits.MAX_METADATA_BYTES}}),
    "nesting": (413, lambda: {"metadata": nested(limits.MAX_NESTING + 1)}),
    "metrics": (413, lambda: {"metrics": named(limits.MAX_REPORTED + 1, 1)}),
    "params": (413, lambda: {"params": named(300_000, 1)}),
    "text": (422, lambda: {"params": {"x": "t" * (limits.MAX_TEXT_LENGTH + 1)}}),
    "reason": (422, lambda: {"reason": "r" * (limits.MAX_REASON_LENGTH + 1)}),
}
BODIES = {
    "arrays in arrays": (413, lambda: b"[" * 100_000 + b"]" * 100_000),
    "many arrays": (413, lambda: b"[" + b"[]," * 10_000_000 + b"0]"),
    "many numbers": (413, lambda: b"[" + b"0," * limits.MAX_JSON_VALUES + b"0,0]"),
    "a million digits": (422, lambda: b"9" * 1_000_000),
    "trials": (413, lambda: b'{"trials":[%b{}]}' % (b"{}," * limits.MAX_TRIALS_PER_REQUEST)),
}


def check_refusal(response, status):
    detail = refused(response, status, {413: "too_large", 422: "invalid"}[status])
    assert len(response.content) < 20_000
    return detail


@pytest.mark.parametrize("which", DEFINITIONS)
def test_a_definition_past_a_limit(study, which):
    status, fields = DEFINITIONS[which]
    check_refusal(study.http.post("/studies", json=definition_of(**fields())), status)


@pytest.mark.parametrize("which", RESULTS)
def test_a_result_past_a_limit(study, which):
    status, fields = RESULTS[which]
    detail = check_refusal(study.put_result(0, {"failed": True} | fields()), status)
    assert detail.startswith(next(iter(fields())))


@pytest.mark.parametrize("which", BODIES)
def test_a_body_past_a_limit(study, which):
    status, body = BODIES[which]
    check_refusal(study.http.post(study.path + "/trials", content=body(), headers=JSON), status)


def test_options_past_their_limits(study):
    check_refusal(study.post("/suggestions", {"count": limits.MAX_BATCH + 1}), 413)
    check_refusal(study.post("/suggestions", count=10**30), 413)
    check_refusal(study.get("/suggest", wait=limits.MAX_WAIT_SECONDS + 1), 422)
    check_refusal(study.get("/trials", limit=limits.MAX_PAGE + 1), 422)
    points = [{"x": 0}] * limits.MAX_PREDICT_POINTS
    check_refusal(study.post("/predict", {"points": [*points, {"x": 1}]}), 413)
    many = Study(study.http, metrics=named(99, {}) | {"goal": {"goal": "minimize"}})
    check_refusal(many.post("/predict", {"points": points, "quantiles": [0.5] * 99}), 413)


def test_what_is_at_a_limit_is_accepted(study):
    wide = Study(study.http, named(limits.MAX_PARAMETERS, UNIT), name="n" * limits.MAX_NAME_LENGTH)
    metadata = nested(limits.MAX_NESTING) | {"log": "m" * (limits.MAX_METADATA_BYTES - 1000)}
    assert wide.tell(wide.ask(), 1, metadata=metadata)["metadata"] == metadata
    listed = Study(study.http, named(5, choices(limits.MAX_CHOICES)))
    assert len(listed.ask_batch(limits.MAX_BATCH)) == limits.MAX_BATCH


@pytest.mark.parametrize(
    ("path", "size", "setting"),
    [("/studies", BODY_BYTES, "MAX_BODY_BYTES"), ("/infer", UPLOAD_BYTES, "MAX_UPLOAD_BYTES")],
)
def test_a_body_declared_too_large_is_refused_unread(api, study, path, size, setting):
    with connect(api) as connection:
        connection.sendall(head(path, f"Content-Length: {size + 1}"))
        status, problem = answer(connection)
    assert status == 413 and setting in problem["detail"]


def test_a_body_without_an_end_is_refused_at_the_limit(api, study):
    with connect(api) as connection:
        connection.sendall(head("/studies", "Transfer-Encoding: chunked"))
        connection.sendall(b"%x\r\n" % 2**40 + b" " * (BODY_BYTES + 1))
        assert answer(connection)[0] == 413


def test_headers_without_an_end_are_cut_off(api, study):
    with connect(api) as connection, pytest.raises(ConnectionError):
        connection.sendall(b"GET /healthz HTTP/1.1\r\nCookie: ")
        for _ in range(100):
            connection.sendall(b"c" * 2**20)


def test_long_headers_get_a_problem_document(api, study):
    with connect(api) as connection:
        connection.sendall(head("/studies", "A: " + "a" * limits.MAX_HEAD_BYTES))
        status, problem = answer(connection)
    assert (status, problem["code"]) == (431, "too_large")


def test_what_is_not_http_is_refused(api, study):
    with connect(api) as connection:
        connection.sendall(head("/studies", "A: \0"))
        assert connection.recv(100).startswith(b"HTTP/1.1 400 ")


def test_uploads_share_one_allowance_and_keep_no_small_request_out(api, study):
    def upload():
        body = b" " * 2**25 + b"{}"
        return study.http.post(study.path + "/trials", content=body, headers=JSON)

    with connect(api) as unfinished:
        unfinished.sendall(head("/infer", f"Content-Length: {UPLOAD_BYTES}"))
        unfinished.sendall(b" " * (UPLOAD_BYTES - 2**20))
        until(lambda: upload().status_code == 503)
        ok(study.patch({"metadata": {"note": "n" * 100_000}}, "/trials/0"))
    until(lambda: upload().status_code == 422)


def test_a_request_that_outlasts_a_shutdown_is_told_to_retry(api):
    with connect(api) as stalled:
        stalled.sendall(head("/studies", "Content-Length: 2", "Expect: 100-continue"))
        assert b"100 Continue" in stalled.recv(100)
        assert api.stop() == 0
        status, problem = answer(stalled)
    assert (status, problem["code"]) == (503, "unavailable")


def test_a_stalled_request_is_timed_out_and_an_idle_connection_is_not(sqlite_url):
    run_command(sqlite_url, "migrate")
    whole = head("/studies", "Content-Length: 2")
    with Server(sqlite_url, "api", stall_seconds=0.3) as api, connect(api) as idle:
        idle.sendall(whole + b"{}")
        assert answer(idle)[0] == 422
        for sent in (whole[:-3], whole + b"{"):
            with connect(api) as stalled:
                stalled.sendall(sent)
                status, problem = answer(stalled)
                assert (status, problem["code"], stalled.recv(1)) == (408, "request_timeout", b"")
        with connect(api) as silent:
            assert silent.recv(1) == b""
        idle.sendall(whole + b"{}")
        assert answer(idle)[0] == 422
