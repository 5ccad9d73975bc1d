"""What one API process holds, and how it runs blocking functions off the event loop."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from contextvars import copy_context
from functools import partial
from typing import Concatenate, Generic, ParamSpec, TypeVar

from fastapi import Request, Response
from starlette.requests import ClientDisconnect

from app.api.bodies import BodyReader
from app.api.bulk import LARGE_STUDY_ROWS, BulkPool, has_large_body
from app.api.guards import Callers
from app.api.metrics import Metrics
from app.api.waiters import Waiters
from app.api.write_queues import WriteQueues
from app.domain.access import Grant
from app.domain.errors import QuantilerError
from app.settings import Settings
from app.storage import studies
from app.storage.database import Database, DatabaseDown
from app.studies import lifecycle
from app.studies.context import StudyRef
from app.studies.group_commit import Write
from app.studies.model.waiting import Wait, WaitBudget
from app.tokens import Keyring

log = logging.getLogger("quantiler.api")

P = ParamSpec("P")
T = TypeVar("T")

_SILENCE_SECONDS = 4
_SWEEP_SECONDS = 1
_SQLITE_RETRY_SECONDS = 1.0


class WorkerFailed(QuantilerError):
    """The server's own worker could not start. Without this error, points would be random."""

    status, code = 500, "internal"


class _SharedQuery(Generic[T]):
    """A query whose concurrent callers share one run of it, and so take no further thread."""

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
    """The threads, processes, queues and limits that one API process shares among requests."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        worker_started: Future[bool] | None = None,
        checks_tokens: bool = True,
    ) -> None:
        """Give `worker_started` if requests may arrive before this server's worker runs."""
        self.settings, self.database = settings, database
        self._worker_started = worker_started
        self.bulk_pool = BulkPool(settings)
        self.bodies = BodyReader(settings)
        self.callers = Callers(settings.caller_max_open, settings.caller_max_rate)
        self.waiters = Waiters(database, settings.max_waiting)
        self.metrics = Metrics(database, self.waiters)
        self._threads = ThreadPoolExecutor(settings.pool_size, thread_name_prefix="request")
        self._write_threads = self._threads
        if database.is_sqlite:  # writes that wait for its one lock must leave threads for reads
            self._write_threads = ThreadPoolExecutor(settings.pool_size, thread_name_prefix="write")
        self.writes = WriteQueues(self.run_write)
        self._keyring: Keyring | None = None
        self._read_keyring = _SharedQuery(partial(Keyring, database, checks_tokens))
        self.check_writable = _SharedQuery(partial(database.check_writable, _SILENCE_SECONDS))

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Run the background work for the application's lifetime."""
        tasks = [asyncio.create_task(each) for each in (self.waiters.watch(), self._sweep())]
        try:
            yield
        finally:
            for task in tasks:
                task.cancel()
            self.bulk_pool.close()
            for threads in (self._threads, self._write_threads):
                threads.shutdown(cancel_futures=True)

    async def _sweep(self) -> None:
        while True:
            await asyncio.sleep(_SWEEP_SECONDS)
            try:
                await asyncio.to_thread(lifecycle.sweep, self.database)
            except DatabaseDown:
                pass  # it is busy, or requests report the outage
            except Exception:
                log.exception("the sweep failed")

    async def run(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function that only reads, in a thread."""
        return await _in_thread(self._threads, partial(function, *args, **kwargs))

    async def run_write(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
        """Call a function that may wait for a write lock, in a thread."""
        return await _in_thread(self._write_threads, partial(function, *args, **kwargs))

    async def bulk(self, function: Callable[..., Response], *args: object) -> Response:
        """Call a module-level function, in the process pool if its arguments hold a large body."""
        run = self.bulk_pool.run if has_large_body(args) else self.run_write
        return await run(function, *args)

    @property
    def expects_worker(self) -> bool:
        """Whether this server has a worker of its own, which has not started."""
        started = self._worker_started
        return started is not None and not (started.done() and started.result())

    async def worker_start(self) -> None:
        """Wait while this server's own worker is starting, and raise `WorkerFailed` if it fails."""
        if (started := self._worker_started) is None:
            return
        while not started.done() and not self.waiters.is_closing:
            await asyncio.sleep(0.02)
        if started.done() and not started.result():
            raise WorkerFailed(
                "The worker could not start. Run `quantiler-server serve` to see why."
            )

    async def keyring(self) -> Keyring:
        """Return the tokens. All requests pass here, so a database that hangs becomes a 503."""
        while not (self._keyring and self._keyring.is_fresh):
            arrived = time.monotonic()
            self._keyring = await self._read_keyring()
            if self._keyring.read_at >= arrived:
                break
        return self._keyring


def _in_thread(threads: ThreadPoolExecutor, call: Callable[[], T]) -> Awaitable[T]:
    return asyncio.get_running_loop().run_in_executor(threads, copy_context().run, call)


def runtime_of(request: Request) -> Runtime:
    """Return the runtime of the process that serves the request."""
    return request.app.state.runtime


def grant_of(request: Request) -> Grant:
    """Return what the request's token allows."""
    return request.state.grant


class StudyCall:
    """Calls functions on the study that a request's path names. Each gets its `StudyRef` first."""

    def __init__(self, request: Request, study: str) -> None:
        self._request, self._runtime = request, runtime_of(request)
        self.ref = StudyRef(self._runtime.database, study, grant_of(request))

    async def read(
        self, function: Callable[Concatenate[StudyRef, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call the function at once, in a thread."""
        return await self._runtime.run(function, self.ref, *args, **kwargs)

    async def write(
        self, function: Callable[Concatenate[StudyRef, P], T], *args: P.args, **kwargs: P.kwargs
    ) -> T:
        """Call the function after this process's earlier writes to the study."""
        write = Write(self.ref, lambda ref: function(ref, *args, **kwargs))
        return await self._runtime.writes.run(write)

    async def grouped_write(self, function: Callable[[StudyRef], T], trial: int | None = None) -> T:
        """As `write`, for asking or for a write to one `trial`, which may share a commit."""
        return await self._runtime.writes.run(Write(self.ref, function, True, trial))

    async def bulk(
        self, function: Callable[..., Response], *args: object, whole_study: bool = False
    ) -> Response:
        """Call a module-level function, in the process pool if it has much to do.

        That is so if its arguments hold a large body, or it goes through a large `whole_study`.
        """
        if has_large_body(args) or (whole_study and await self.read(_is_large)):
            return await self._runtime.bulk_pool.run(function, self.ref, *args)
        return await (self.read if self._request.method == "GET" else self.write)(function, *args)

    async def read_fresh(
        self, function: Callable[..., T | Wait], *args: object, wait: float | None
    ) -> T:
        """As `read`, for a function that may wait for a refit. It gets a `WaitBudget` last."""
        return await self.until_ready(lambda budget: self.read(function, *args, budget), wait)

    async def until_ready(
        self, attempt: Callable[[WaitBudget], Awaitable[T | Wait]], seconds: float | None
    ) -> T:
        """Repeat the attempt after each update of the model, until it no longer asks to wait."""
        runtime = self._runtime
        budget = WaitBudget(seconds, runtime.writes.is_busy(self.ref.text), runtime.expects_worker)
        # On SQLite a long write holds up the worker too, and must not use up the default wait. An
        # attempt blocks behind that write, so they are made often, and their time does not count.
        skips_locks = seconds is None and runtime.database.is_sqlite
        longest = _SQLITE_RETRY_SECONDS if skips_locks else math.inf
        began, waited = time.monotonic(), 0.0
        while isinstance(outcome := await attempt(budget), Wait):
            await runtime.worker_start()
            if not (skips_locks or budget.expects_worker):
                waited += time.monotonic() - began
            began = time.monotonic()
            await runtime.waiters.wait(
                outcome, min(budget.seconds - waited, outcome.at_most, longest)
            )
            waited, began = waited + time.monotonic() - began, time.monotonic()
            budget.is_spent = runtime.waiters.is_closing or waited >= budget.seconds
            budget.expects_worker = False
            if await self._request.is_disconnected():
                raise ClientDisconnect  # nobody would run the trial
        return outcome


def _is_large(ref: StudyRef) -> bool:
    with ref.database.read() as connection:
        found = studies.find(connection, ref.text, lock=False)
    counters = found and found[0].counters
    return bool(counters and max(counters.next_number, counters.catalogue_size) > LARGE_STUDY_ROWS)
