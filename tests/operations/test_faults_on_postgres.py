"""Two API processes and two workers on one Postgres, under load, through one fault after another.

One of each connects through a relay that can lose connections, and one through PgBouncer.
"""

import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from types import SimpleNamespace

import psutil
import psycopg
import pytest

from app.storage import jobs
from app.storage.database import Database
from app.storage.migrate import migrate
from app.studies.context import StudyRef
from app.studies.transactions import reading
from app.tokens import REFRESH_SECONDS
from tests.operations import pgbouncer, watched_worker
from tests.operations.crowd import Crowd
from tests.operations.relay import Relay
from tests.operations.workloads import GRID, Plain, objective
from tests.support.postgres import Postgres, at_port, create_database, find_binaries
from tests.support.processes import Server, Worker
from tests.support.study import Study, at_once, ok, refused
from tests.support.waiting import until

pytestmark = pytest.mark.slow

WAITING = 200


@pytest.fixture(scope="module")
def cluster(require):
    require(find_binaries(), "PostgreSQL's server is not installed")
    require(pgbouncer.BINARY, "PgBouncer is not installed")
    with ExitStack() as stack:
        postgres = stack.enter_context(Postgres())
        relay = stack.enter_context(Relay(postgres.port))
        url = create_database(postgres.url)
        direct = at_port(url, relay.port)
        pooled = at_port(url, stack.enter_context(pgbouncer.pgbouncer(postgres)))
        database = Database(pooled)
        stack.callback(database.close)
        migrate(database)
        apis = [Server(each, "api", max_waiting=WAITING) for each in (direct, pooled)]
        workers = [Worker(each) for each in (direct, pooled)]
        for worker in workers:
            worker.command[:1] = [sys.executable, "-P", watched_worker.__file__]
        at_once(4, lambda index: stack.enter_context([*apis, *workers][index]))
        yield SimpleNamespace(
            postgres=postgres, relay=relay, url=url, database=database, apis=apis, workers=workers
        )
    entries = [entry for process in (*apis, *workers) for entry in process.entries]
    assert [entry for entry in entries if entry.get("level") == "error"] == []


def crowd_on(cluster, **options):
    return Crowd(cluster.apis[0].http, [api.url for api in cluster.apis], **options)


def fits_of(worker, study):
    return [(e["began"], e["ended"]) for e in worker.entries if e.get("fit_of") == study.name]


def test_no_point_is_handed_out_twice_and_no_study_fitted_twice_at_once(cluster):
    with crowd_on(cluster, clients=12, workloads=[Plain] * 2) as crowd:
        crowd.goes_on(100, source="model")
        for study in crowd.studies:
            until(lambda s=study: all(fits_of(worker, s) for worker in cluster.workers), 90)
    for study in crowd.studies:
        fits = sorted(fit for worker in cluster.workers for fit in fits_of(worker, study))
        assert all(ended <= began for (_, ended), (began, _) in pairwise(fits))
    assert (crowd.unanswered, crowd.unavailable) == (0, 0)


def test_a_killed_api_loses_nothing(cluster):
    api = cluster.apis[0]
    with crowd_on(cluster) as crowd:
        crowd.goes_on()
        api.kill()
        crowd.goes_on()
        api.start()
        crowd.goes_on()
    assert crowd.unanswered


def test_the_study_of_a_killed_worker_passes_to_another(cluster):
    """The one that is left is behind PgBouncer, where no notification arrives."""
    victim = cluster.workers[0]
    name = [entry["worker"] for entry in victim.entries if "worker" in entry][-1]

    def is_killed_in_a_fit():
        victim.process.send_signal(signal.SIGSTOP)
        with psycopg.connect(cluster.url) as connection:
            query = "SELECT 1 FROM quantiler_fit_leases WHERE worker_id = %s"
            holds_a_study = connection.execute(query, [name]).fetchone()
        victim.process.send_signal(signal.SIGKILL if holds_a_study else signal.SIGCONT)
        return holds_a_study

    with crowd_on(cluster) as crowd:
        crowd.goes_on()
        until(is_killed_in_a_fit)
        victim.process.wait()
        crowd.is_served_by_a_new_model()
    lone = Study(cluster.apis[1].http, GRID, strategy="quantile")
    last = lone.run(20, objective, wait=60)[-1]
    assert (last["source"], last["model_lag"]) == ("model", 0)
    victim.start()


def test_a_crash_of_postgres_loses_nothing_and_needs_no_restart(cluster):
    with crowd_on(cluster) as crowd:
        crowd.is_served_by_a_new_model()
        cluster.postgres.crash()
        try:
            _check_outage(cluster, crowd.studies[0])
        finally:
            cluster.postgres.start()
        crowd.is_served_by_a_new_model()
        until(lambda: all(api.http.get("/readyz").is_success for api in cluster.apis))
    assert crowd.unavailable
    until(lambda: cluster.apis[0].metric("quantiler_workers_alive") == 2)


def test_a_postgres_that_hangs_is_an_outage_too(cluster):
    with crowd_on(cluster) as crowd:
        crowd.goes_on()
        with cluster.postgres.frozen():
            _check_outage(cluster, crowd.studies[0])
        crowd.is_served_by_a_new_model()


def _check_outage(cluster, study):
    """The time limit is far below the minutes for which a driver or PgBouncer would wait."""
    time.sleep(REFRESH_SECONDS)  # until then a request goes straight to its query
    asked = [(api, path) for api in cluster.apis for path in ("/readyz", study.path)]
    for response in at_once(4, lambda i: asked[i][0].http.get(asked[i][1], timeout=20)):
        refused(response, 503, "unavailable")
        assert "retry-after" in response.headers
    assert all(api.http.get("/healthz").is_success for api in cluster.apis)


def test_lost_connections_to_postgres_create_nothing_twice(cluster):
    api, relay = cluster.apis[0], cluster.relay
    with Crowd(api.http, [api.url]) as crowd:
        for _ in range(3):
            crowd.goes_on(6)
            relay.cut()
        # The worst case: Postgres commits, and the API cannot know.
        while crowd.unavailable < 12:
            relay.lose_answers(to=b"COMMIT", count=3)
            until(lambda: relay.has_lost_them)
            crowd.goes_on(1)
        crowd.is_served_by_a_new_model()


@pytest.mark.parametrize("which", [0, 1], ids=["direct", "pgbouncer"])
def test_a_report_succeeds_after_the_pooled_connections_have_died(cluster, which):
    study = Study(cluster.apis[which].http, strategy="random")
    trial = study.ask()
    with psycopg.connect(cluster.url, autocommit=True) as connection:
        ended = connection.execute(
            "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
            " WHERE datname = current_database() AND pid <> pg_backend_pid()"
        )
        assert ended.rowcount
    assert study.tell(trial, 1.5)["state"] == "completed"


def test_a_backup_made_under_load_restores(cluster, tmp_path):
    def dump_and_restore():
        tools, dump = cluster.postgres.binaries, tmp_path / "quantiler.dump"
        url = create_database(cluster.postgres.url)
        subprocess.check_call([tools / "pg_dump", "--format=custom", "--file", dump, cluster.url])
        options = ["--no-owner", "--single-transaction", "--dbname", url]
        subprocess.check_call([tools / "pg_restore", *options, dump])
        return url

    with crowd_on(cluster) as crowd:
        crowd.goes_on()
        crowd.check_backup(dump_and_restore)


@contextmanager
def _in_an_endless_fit(database, study):
    with reading(StudyRef(database, study.id)) as opened:
        key = opened.key
    with database.write() as connection:
        in_an_hour = datetime.now(UTC) + timedelta(hours=1)
        assert jobs.acquire(connection, key, "slow", in_an_hour) is not None
    try:
        yield
    finally:
        with database.write() as connection:
            jobs.release(connection, key, "slow")


def test_waiting_requests_hold_neither_connections_nor_threads(cluster):
    api = cluster.apis[0]
    study, other = Study(api.http, GRID, strategy="quantile"), Study(api.http)
    with ThreadPoolExecutor(WAITING) as threads, _in_an_endless_fit(cluster.database, study):
        study.add([{"params": {"x": i, "y": 99 - i}, "value": i} for i in range(30)])
        answers = [threads.submit(study.ask, wait=100) for _ in range(WAITING)]
        until(lambda: api.metric("quantiler_waiting_requests") == WAITING)
        assert psutil.Process(api.process.pid).num_threads() < 40
        assert len(cluster.relay.links) < 30
        assert other.tell(other.ask(), 1.0)["state"] == "completed"
        assert ok(study.get("/best"))["trials"][0]["value"] == 0
        one_too_many = study.get("/suggest", wait=100)
        assert "wait=0" in refused(one_too_many, 503, "unavailable")
        assert not any(answer.done() for answer in answers)
    trials = [answer.result() for answer in answers]
    assert {trial["source"] for trial in trials} == {"model"}
    assert len({tuple(trial["params"].values()) for trial in trials}) == WAITING


def test_terminated_processes_end_cleanly_and_leave_the_work_to_the_others(cluster):
    with crowd_on(cluster) as crowd:
        crowd.goes_on(source="model")
        assert cluster.workers[1].stop() == cluster.apis[1].stop() == 0
        assert cluster.apis[0].metric("quantiler_workers_alive") == 1
        crowd.is_served_by_a_new_model()
