"""A real server that is killed, restarted or locked, and a network that loses its answers."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from unittest.mock import Mock

import pytest
import quantiler
from quantiler._connection import Connection

from app.storage.database import Database
from app.storage.migrate import migrate
from tests.support.processes import Server
from tests.support.waiting import until

SPACE = {"x": {"type": "float", "low": 0, "high": 1}}


@pytest.fixture
def own_server(sqlite_url, spool, monkeypatch):
    database = Database(sqlite_url)
    migrate(database)
    database.close()
    with Server(sqlite_url, "api") as server:
        monkeypatch.setenv("QUANTILER_URL", server.url)
        yield server


def create(name, **options):
    return quantiler.create_study(name, SPACE, direction="minimize", **options)


@pytest.mark.slow
def test_a_run_goes_on_through_a_crash_of_the_server(own_server, spool):
    study, crashed = create("crash"), threading.Event()

    def objective(trial):
        if trial.number == 2:
            own_server.kill()
            trial.progress(1, 0.5)
            crashed.set()
        return trial.params["x"]

    with ThreadPoolExecutor() as threads:
        running = threads.submit(study.optimize, objective, 8, n_jobs=2)
        until(lambda: crashed.is_set() and list(spool.glob("*.json")))
        own_server.start()
        running.result()
    assert [trial.value - trial.params["x"] for trial in study.trials()] == [0] * 8
    assert list(spool.iterdir()) == []


@pytest.mark.slow
def test_undelivered_results_wait_for_their_own_study(own_server, spool, monkeypatch, cli):
    monkeypatch.setenv("QUANTILER_RETRY_SECONDS", "0")
    token = own_server.create_token("tester", "admin")
    until(lambda: own_server.http.get("/studies").status_code == 401)
    with pytest.raises(quantiler.AccessDenied):
        create("kept")
    monkeypatch.setenv("QUANTILER_TOKEN", token)
    kept, replaced = create("kept"), create("replaced")
    (first, contested, _), orphan = kept.suggest_batch(3), replaced.suggest()
    kept.trial(1).report(7)
    replaced.delete()
    successor = create("replaced")
    successor.suggest()

    own_server.kill()
    assert [first.report(0.25), contested.report(8), orphan.report(9)] == [False] * 3
    assert "not recorded" in cli("report", "kept", 2, 0.5, status=5).stderr
    assert "waits in" in cli("report", kept.id, 2, 0.5).stderr
    assert [token in file.read_text() for file in spool.iterdir()] == [False] * 4
    (spool / f"{kept.id}_0_damaged.json").write_text("{")
    own_server.start()

    assert [trial.value for trial in quantiler.load_study("kept").trials()] == [0.25, 7, 0.5]
    assert len(list(spool.glob("*.refused"))) == 2
    assert "1 still wait" in cli("deliver", status=1).stderr
    assert quantiler.load_study("replaced").trial(0).state == "running"
    successor.delete()
    headers = {"Authorization": f"Bearer {token}"}
    own_server.http.post(f"/studies/{replaced.id}/undelete", headers=headers).raise_for_status()
    assert cli("deliver", "--json") == {"delivered": 1, "waiting": 0}
    assert replaced.trial(0).value == 9


def test_a_file_of_the_first_format_is_delivered_but_not_to_another_point(new_study, spool, server):
    study = new_study()
    point = study.suggest_batch(2)[0].params
    record = {"format_version": 1, "url": server.url, "study": study.id, "params": point}
    spool.mkdir()
    for number in (0, 1):
        file = spool / f"{study.id}_{number}_1700000000000000000-0a1b2c3d.json"
        file.write_text(json.dumps(record | {"trial": number, "result": {"value": 3}}))
    assert [trial.value for trial in quantiler.load_study(study.name).trials()] == [3, None]
    assert [file.suffix for file in spool.iterdir()] == [".refused"]


# The forms of result that the first release's client writes, each with the state that it gives.
RELEASED_RESULTS = [
    ({"metrics": {"a": 1.0, "b": 2.0, "sem": 0.2}, "metadata": {"gpu": [1]}}, "completed"),
    ({"metrics": {"a": 1.0, "b": 2.0}, "params": {"x": 0.9}}, "completed"),
    ({"metrics": {"a": 1.0, "b": 2.0}, "stopped": True, "step": 4}, "stopped"),
    ({"partial": True, "metrics": {"b": 2.0}}, "completed"),
    ({"failed": True}, "failed"),
    ({"failed": True, "reason": "a is inf", "metrics": {"b": 2.0}}, "failed"),
]


def test_every_form_of_result_that_the_first_release_spooled_is_delivered(new_study, spool, server):
    study = new_study(metrics={"a": {"goal": "maximize"}, "b": {"max": 3}})
    trials = study.suggest_batch(len(RELEASED_RESULTS))
    spool.mkdir()
    for trial, (result, _) in zip(trials, RELEASED_RESULTS, strict=True):
        record = {"format_version": 1, "url": server.url, "study": study.id, "result": result}
        file = spool / f"{study.id}_{trial.number}_1700000000000000000-0a1b2c3d.json"
        file.write_text(json.dumps(record | {"trial": trial.number, "params": trial.params}))
    delivered = quantiler.load_study(study.name).trials()
    expected = [(result.get("metrics", {}), state) for result, state in RELEASED_RESULTS]
    assert [(trial.metrics, trial.state) for trial in delivered] == expected
    assert (delivered[0].details["metadata"], delivered[1].params) == ({"gpu": [1]}, {"x": 0.9})
    assert list(spool.iterdir()) == []


def test_error_bars_bounds_and_blocks_wait_on_disk_too(new_study, spool, cli, monkeypatch):
    monkeypatch.setenv("QUANTILER_RETRY_SECONDS", "0")
    metrics = {"yield": {"goal": "maximize"}, "ok": {"type": "binary"}}
    several, single = new_study(metrics=metrics), new_study(name=None)
    first, _ = several.suggest_batch(2)
    single.suggest_batch(3)
    with monkeypatch.context() as away:
        away.setattr(Connection, "_attempt", Mock(side_effect=quantiler.Unavailable("Away.")))
        assert not first.report({"yield": (71, 1.5), "ok": True}, block="day 3")
        cli("report", several.id, 1, "yield=>=90", "yield_sem=2", "ok=fail", "--block", "day 4")
        cli("report", single.id, 0, "<0.05", "--sem", 0.01)
        cli("report", single.id, 1, "nan")
        cli("report", single.id, 2, "--failed", "--block", "day 4")
    assert cli("deliver", "--json") == {"delivered": 5, "waiting": 0}
    assert [
        (t.metrics, t.sem, t.censored, t.block) for t in several.trials() + single.trials()
    ] == [
        ({"yield": 71, "ok": True}, {"yield": 1.5}, {}, "day 3"),
        ({"yield": 90, "ok": False}, {"yield": 2}, {"yield": "above"}, "day 4"),
        ({"value": 0.05}, {"value": 0.01}, {"value": "below"}, None),
        ({}, {}, {}, None),
        ({}, {}, {}, "day 4"),
    ]
    assert [trial.number for trial in single.trials("failed")] == [1, 2]


def test_a_spool_that_cannot_be_written_stops_no_result(new_study, spool):
    spool.write_text("a file in the folder's place")
    assert new_study().suggest().report(1)


def test_a_server_that_is_not_there_is_named_without_its_password(monkeypatch):
    monkeypatch.setenv("QUANTILER_RETRY_SECONDS", "0.2")
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(quantiler.Unavailable, match=f"at http://{address}") as caught:
            quantiler.load_study("any", url=f"http://me:secret@{address}")
    assert "`quantiler-server serve`" in str(caught.value)
    assert "sqlite:///studies.db" in str(caught.value)


@contextmanager
def losing_every_other_answer(port):
    """A relay to the real server, which has acted on each request before its answer is lost."""
    lost = []

    def pump(source, target, is_answer):
        with suppress(OSError):
            while data := source.recv(65536):
                if is_answer and data.startswith(b"HTTP/"):
                    lost.append(len(lost) % 2 == 0)
                    if lost[-1]:
                        break
                target.sendall(data)
            target.shutdown(socket.SHUT_RDWR)
        source.close()

    def relay(listener):
        with suppress(OSError):
            while True:
                near, far = listener.accept()[0], socket.create_connection(("127.0.0.1", port))
                for ends in ((near, far, False), (far, near, True)):
                    threading.Thread(target=pump, args=ends, daemon=True).start()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=relay, args=(listener,), daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", lost
        with suppress(OSError):
            listener.shutdown(socket.SHUT_RDWR)


@pytest.mark.slow
def test_lost_answers_create_nothing_twice(new_study, server):
    with losing_every_other_answer(server.port) as (url, lost):
        study = new_study(url=url)
        study.add_trials([{"params": {"x": 0.5}, "value": 1}])
        study.optimize(lambda trial: 2, 2)
    assert sum(lost) == 6
    assert [trial.value for trial in new_study().trials()] == [1, 2, 2]


@pytest.mark.slow
def test_a_run_of_fallback_points_is_warned_of_once_with_its_cause(own_server, caplog, cli):
    study = create("no-worker")
    study.optimize(lambda trial: trial.params["x"], 12)
    assert study.trial(11).details["source"] == "fallback"
    (warning,) = caplog.messages
    assert "The last 3 trials are `fallback`" in warning
    assert "no worker" in warning
    assert "This trial is `fallback`" in cli("suggest", "no-worker").stderr
    assert "no model is fitted" in cli("status").stdout
