"""A request's wait for a model, while another write holds SQLite's lock."""

import asyncio
import threading
import time
from types import SimpleNamespace

import pytest

from app.api import runtime
from app.domain.access import FULL_ACCESS
from app.domain.trials import Ask
from app.settings import Settings
from app.studies.trials.ask import suggest
from tests.support.inline import InlineStudy, InlineWorker, on_sqlite

pytestmark = [pytest.mark.slow, on_sqlite]

DEFAULT_WAIT = 1.0


@pytest.mark.parametrize(("has_worker", "source"), [(True, "model"), (False, "fallback")])
@pytest.mark.parametrize("locks_first", [True, False])
def test_a_long_write_does_not_use_up_the_default_wait(
    database, database_url, monkeypatch, locks_first, has_worker, source
):
    monkeypatch.setattr(runtime, "_SQLITE_RETRY_SECONDS", DEFAULT_WAIT / 10)
    study, worker = InlineStudy(database, strategy="random"), InlineWorker(database).living()
    study.add_history(12)
    is_locked, attempts = threading.Event(), []

    def long_write():
        with database.write():
            is_locked.set()
            time.sleep(1.2 * DEFAULT_WAIT)

    writer = threading.Thread(target=long_write)

    def lock():
        writer.start()
        is_locked.wait()

    def attempt(ref, budget):
        budget.default_seconds = DEFAULT_WAIT
        if locks_first and not attempts:
            lock()
        attempts.append(answer := suggest(ref, Ask(), budget))
        if not is_locked.is_set():
            lock()
        elif has_worker and len(attempts) > 1:  # the request takes the freed lock before the worker
            worker.work()
        return answer

    async def ask():
        shared = runtime.Runtime(Settings(database_url=database_url), database)
        request = SimpleNamespace(
            app=SimpleNamespace(state=SimpleNamespace(runtime=shared)),
            state=SimpleNamespace(grant=FULL_ACCESS),
            is_disconnected=lambda: asyncio.sleep(0, False),
        )
        call = runtime.StudyCall(request, study.ref.text)
        return await call.until_ready(lambda budget: call.write(attempt, budget), None)

    assert asyncio.run(ask())[0]["source"] == source
    writer.join()
