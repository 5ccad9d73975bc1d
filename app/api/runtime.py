"""What one API process holds, and how it runs the rules, which block, off the event loop."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from functools import partial
from typing import Concatenate, Generic, ParamSpec, TypeVar

from fastapi import Request
from starlette.requests import ClientDisconnect

from app.api.bulk import BulkProcesses
from app.api.callers import Callers
from app.api.metrics import Metrics
from app.api.waiters import Waiters
from app.api.write_queues import WriteQueues
from app.domain.access import Grant
from app.domain.errors import StudyBusy
from app.settings import Settings
from app.storage.database import Database, DatabaseDown
from app.studies.context import StudyRef
from app.studies.group_commit import Write
from app.studies.model.waiting import Wait, WaitBudget
from app.tokens import Keyring

P = ParamSpec("P")
T = TypeVar("T")

_SILENCE_SECONDS = 4
_BUSY_SECONDS = 120


class _SharedQuery(Generic[T]):
    """Callers who come while it runs share its answer, or its failure, and so take no thread."""

    def __init__(self, query: Callable[[], T]) -> None:
        self._query = query
        self._running: asyncio.Task[T] | None = None

    async def __call__(self) -> T:
        if self._running is None or self._running.done():
            self._running = asyncio.create_task(asyncio.to_thread(self._query))
            # Else asyncio logs a failure that comes after its callers have given up.
            self._running.add_done_callback(lambda task: task.cancelled() or task.exception())
        try:
            async with asyncio.timeout(_SILENCE_SECONDS):
                return await asyncio.shield(self._running)
        except TimeoutError:
            raise DatabaseDown(TimeoutError(f"no answer in {_SILENCE_SECONDS} s")) from None


class Runtime:
    def __init__(self, settings: Settings, database: Database, bulk: BulkProcesses | None) -> None:
        self.settings, self.database, self.bulk = settings, database, bulk
        self.callers = Callers(settings.caller_max_open, settings.caller_max_rate)
        self.allowed_hosts = frozenset(
            host.strip().lower() for host in settings.allowed_hosts.split(",") if host.strip()
        )
        self.waiters = Waiters(database, settings.max_waiting)
        self.metrics = Metrics(database, self.waiters)
        self._threads = ThreadPoolExecutor(settings.pool_size, thread_name_prefix="request")
        self.writes = WriteQueues(self.run)
        self._keyring: Keyring | None = None
        self._read_keyring = _SharedQuery(partial(Keyring, database))
        self.check_writable = _SharedQuery(partial(database.check_writable, _SILENCE_SECONDS))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        watcher = asyncio.create_task(self.waiters.watch())
        try:
            yield
        finally:
            watcher.cancel()
            if self.bulk:
                self.bulk.close()
            self._threads.shutdown(cancel_futures=True)

    async def run(self, rule: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        call = partial(copy_context().run, rule, *args, **kwargs)
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    async def keyring(self) -> Keyring:
        """Every request passes here, so this is also where a database that hangs becomes a 503."""
        while not (self._keyring and self._keyring.is_fresh):
            arrived = time.monotonic()
            self._keyring = await self._read_keyring()
            if self._keyring.read_at >= arrived:
                break
        return self._keyring


def runtime_of(request: Request) -> Runtime:
    return request.app.state.runtime


def grant_of(request: Request) -> Grant:
    return request.state.grant


async def _when_free(attempt: Callable[[], Awaitable[T]]) -> T:
    """Waits, with no thread, while a long write holds the study."""
    started = time.monotonic()
    while (waited := time.monotonic() - started) < _BUSY_SECONDS:
        with suppress(StudyBusy):
            return await attempt()
        await asyncio.sleep(min(0.05 + waited / 10, 0.5))
    return await attempt()


class StudyCall:
    """Runs rules on the study that a request's path names."""

    def __init__(self, request: Request, study: str) -> None:
        self._request, self._runtime = request, runtime_of(request)
        self.ref = StudyRef(self._runtime.database, study, grant_of(request))

    async def read(
        self, rule: Callable[Concatenate[StudyRef, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        return await _when_free(lambda: self._runtime.run(rule, self.ref, *args, **kwargs))

    async def write(
        self, rule: Callable[Concatenate[StudyRef, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        write = Write(self.ref, lambda ref: rule(ref, *args, **kwargs))
        return await _when_free(lambda: self._runtime.writes.run(write, shares=False))

    async def quick_write(
        self, rule: Callable[Concatenate[StudyRef, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """For a rule that is one short `writing` block, and so may share a transaction."""
        write = Write(self.ref, lambda ref: rule(ref, *args, **kwargs))
        return await _when_free(lambda: self._runtime.writes.run(write, shares=True))

    async def patiently(
        self, attempt: Callable[[WaitBudget], Awaitable[T | Wait]], seconds: float | None
    ) -> T:
        """Repeat the attempt whenever the model has moved on, until it is content or time is up."""
        waiters = self._runtime.waiters
        wait_budget = WaitBudget(seconds, has_company=self._runtime.writes.is_busy(self.ref.text))
        deadline = time.monotonic() + wait_budget.seconds
        while isinstance(outcome := await attempt(wait_budget), Wait):
            in_time = await waiters.wait(outcome, deadline - time.monotonic())
            wait_budget.is_spent = not in_time or waiters.is_closing or time.monotonic() >= deadline
            if await self._request.is_disconnected():
                raise ClientDisconnect  # nobody would run the trial
        return outcome
