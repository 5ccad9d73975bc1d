"""Requests that wait for a worker. One task watches for all, so each costs only a future."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress

from cachetools import LRUCache

from app.domain.errors import Unavailable
from app.storage import jobs
from app.storage.database import Database
from app.storage.signals import Channel, Listener
from app.studies.model.waiting import Wait

_IDLE_SECONDS = 0.25


class Waiters:
    """The requests of one API process that wait for a model."""

    def __init__(self, database: Database, limit: int) -> None:
        self.is_closing = False
        self._database, self._limit = database, limit
        self._listener: Listener | None = None
        self._waiting: dict[asyncio.Future[None], Wait] = {}
        self._poll_now = asyncio.Event()
        self._last_arrival = 0.0
        self._heard: LRUCache[int, int] = LRUCache(maxsize=1_000)
        """The latest count of publications that a signal gave, by study."""

    def __len__(self) -> int:
        return len(self._waiting)

    async def wait(self, wait: Wait, seconds: float) -> None:
        """Wait up to so long for the study's next publication, while a worker lives."""
        if len(self._waiting) >= self._limit:
            raise Unavailable(
                f"{self._limit} requests are already waiting for a model. Send this one again, "
                "or ask with wait=0.",
                retry_after=1,
            )
        released = asyncio.get_running_loop().create_future()
        self._waiting[released], self._last_arrival = wait, time.monotonic()
        has_heard = self._heard.get(wait.study_key, 0) > wait.publications
        if has_heard or not (self._listener and self._listener.is_listening):
            self._poll_now.set()  # the publication may have come before this line
        try:
            await asyncio.wait([released], timeout=0 if self.is_closing else seconds)
        finally:
            del self._waiting[released]

    def close(self) -> None:
        """Let everyone go on with the model that there is, so that a shutdown is not held up."""
        self.is_closing = True
        self._poll_now.set()

    async def watch(self) -> None:
        """Release the waiting requests as their studies change, until this task is cancelled."""
        loop = asyncio.get_running_loop()

        def wake(payload: str) -> None:
            with suppress(RuntimeError):  # the listener outlives the loop
                loop.call_soon_threadsafe(self._hear, payload)

        self._listener = Listener(self._database, Channel.PUBLISHED, wake)
        while True:
            interval = self._listener.poll_interval(time.monotonic() - self._last_arrival)
            with suppress(TimeoutError):
                async with asyncio.timeout(interval if self._waiting else _IDLE_SECONDS):
                    await self._poll_now.wait()
            self._poll_now.clear()
            if waiting := dict(self._waiting):
                keys = {wait.study_key for wait in waiting.values()}
                counts = await asyncio.to_thread(self._publications, keys)
                for released, wait in waiting.items():
                    if counts.get(wait.study_key) != wait.publications and not released.done():
                        released.set_result(None)

    def _hear(self, payload: str) -> None:
        if not payload:
            self._poll_now.set()
            return
        study, count = map(int, payload.split())
        self._heard[study] = count
        for released, wait in self._waiting.items():
            if wait.study_key == study and count > wait.publications and not released.done():
                released.set_result(None)

    def _publications(self, keys: Collection[int]) -> dict[int, int]:
        """Return the counts; none on a fault, which each request then meets and reports itself."""
        if not self.is_closing:
            with suppress(Exception), self._database.read() as connection:
                return jobs.publications(connection, keys)
        return {}
