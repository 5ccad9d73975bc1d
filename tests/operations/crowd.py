"""Clients that keep studies busy through faults, and then check what the service kept."""

import json
import random
import secrets
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
from pydantic_core import to_json

from app.domain.trials import Ask
from app.storage.database import Database
from app.storage.migrate import check_schema
from app.studies.context import StudyRef
from app.studies.model.waiting import WaitBudget
from app.studies.queries import listing
from app.studies.trials.ask import suggest
from tests.operations.workloads import Plain
from tests.support.inline import InlineStudy
from tests.support.study import refused
from tests.support.waiting import SLOWNESS, until

_PATIENCE_SECONDS = 240 * SLOWNESS


class Crowd:
    """As a context manager, it runs; on leaving, it holds each study to what was acknowledged."""

    def __init__(self, http, urls, *, clients=6, workloads=(Plain,)):
        self.acknowledged = []
        self.unanswered = self.unavailable = 0
        self._urls, self._clients = urls, clients
        self._stopping, self._giving_up = threading.Event(), threading.Event()
        self._workloads = [kind(http, self._send, self.acknowledged) for kind in workloads]
        self.studies = [workload.study for workload in self._workloads]

    def __enter__(self):
        self._http = httpx.Client(timeout=_PATIENCE_SECONDS, trust_env=False)
        self._threads = ThreadPoolExecutor(self._clients)
        self._last_progress = time.monotonic()
        self._running = [self._threads.submit(self._work, each) for each in range(self._clients)]
        return self

    def __exit__(self, failure, *_):
        self._stopping.set()
        if failure:
            self._giving_up.set()
        self._threads.shutdown()
        self._http.close()
        if not failure:
            self._raise_any_failure()
            self.check()

    def check(self):
        for workload in self._workloads:
            workload.check()

    def goes_on(self, count=12, *, source=None):
        """Until that many more results are acknowledged, of trials from that source."""
        start = len(self.acknowledged)

        def counted():
            self._raise_any_failure()
            return sum(source in (None, t["source"]) for _, t in self.acknowledged[start:])

        for done in range(count):
            until(lambda done=done: counted() > done)
            self._last_progress = time.monotonic()

    def is_served_by_a_new_model(self):
        def has_caught_up(study, results):
            return self._send("GET", study.path)["model"]["results_seen"] > results

        for study in self.studies:
            results = self._send("GET", study.path)["counts"]["completed"]
            until(lambda study=study, results=results: has_caught_up(study, results))
        self.goes_on(self._clients, source="model")

    def check_backup(self, make_copy):
        """A copy made under load holds all that was acknowledged before, and can be worked on."""
        before = list(self.acknowledged)
        assert before
        copy = Database(make_copy())
        check_schema(copy)
        for study, told in before:
            kept = listing.read_trial(StudyRef(copy, study.id), told["number"])
            assert json.loads(to_json(kept)) == told
        assert suggest(StudyRef(copy, self.studies[0].id), Ask(), WaitBudget(0))
        assert InlineStudy(copy).ask()["number"] == 0
        copy.close()

    def _work(self, client):
        workload = self._workloads[client % len(self._workloads)]
        while not self._stopping.wait(self._pause()):
            workload.step()

    def _pause(self):
        """Longer while a test waits for a lease or a start, which the load would only slow down."""
        return 0.05 if time.monotonic() - self._last_progress < 1 else 0.5

    def _send(self, method, path, body=None):
        """Again and again under one key, to any of the servers. Only a 503 may refuse it."""
        key = {"Idempotency-Key": secrets.token_hex(8)}
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while time.monotonic() < deadline and not self._giving_up.is_set():
            url = random.choice(self._urls) + path
            try:
                response = self._http.request(method, url, json=body, headers=key)
            except (httpx.NetworkError, httpx.RemoteProtocolError):
                self.unanswered += 1
            else:
                if response.status_code != 503:
                    assert response.is_success, (method, path, response.text)
                    return response.json()
                refused(response, 503, "unavailable")
                assert int(response.headers["retry-after"]) >= 1
                self.unavailable += 1
            time.sleep(0.1)
        raise TimeoutError(f"{method} {path} was never answered")

    def _raise_any_failure(self):
        for client in self._running:
            if client.done():
                client.result()
