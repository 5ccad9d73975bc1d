"""A worker's heartbeat."""

import logging
import threading
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta

from app.domain.fits import FitStatistics
from app.storage import jobs
from app.storage.database import Database, DatabaseDown, clock
from workers.claims import LEASE

log = logging.getLogger("quantiler.worker")

_BEAT_SECONDS, _ALIVE_SECONDS = 0.5, 3
# On SQLite a beat waits for other writes, and a worker must not pass for dead after a long one.
_ALIVE_SECONDS_ON_SQLITE = 15
# An idle worker writes seldom, so that the disk can rest.
_IDLE_AFTER_SECONDS, _IDLE_BEAT_SECONDS = 3, 10


class Heartbeat:
    """Shows that the worker lives and renews its leases, for the length of a `with` block."""

    def __init__(self, database: Database, worker: str, held: Collection[int]) -> None:
        """`held` has, at any time, the studies whose leases are to be renewed."""
        self.statistics = FitStatistics()
        self._database, self._worker, self._held = database, worker, held
        self._last_work, self._next_idle_beat = time.monotonic(), 0.0
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def __enter__(self) -> None:
        self.note_work()
        self._try_to_beat()  # so that requests wait for a worker that has said it has started
        self._thread.start()

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join(timeout=2)
        with suppress(DatabaseDown), self._database.write() as connection:
            for study in list(self._held):
                jobs.release(connection, study, self._worker)
            jobs.retire(connection, self._worker)

    def note_work(self) -> None:
        """Mark the worker as busy, so that it beats often."""
        self._last_work = time.monotonic()

    @property
    def quiet_seconds(self) -> float:
        """The time since the worker last had work."""
        return time.monotonic() - self._last_work

    def _run(self) -> None:
        while not self._stopping.wait(_BEAT_SECONDS):
            self._try_to_beat()

    def _try_to_beat(self) -> None:
        try:
            self._beat()
        except DatabaseDown:
            self.note_work()  # the main loop reports it; the next beat is due at once
        except Exception:
            log.exception("a heartbeat failed")

    def _beat(self) -> None:
        held = list(self._held)
        is_idle = not held and self.quiet_seconds > _IDLE_AFTER_SECONDS
        # By the wall clock, which goes on while the machine sleeps.
        if is_idle and 0 < self._next_idle_beat - time.time() <= _IDLE_BEAT_SECONDS:
            return
        rest = _IDLE_BEAT_SECONDS if is_idle else 0
        with self._database.write(durable=False) as connection:
            now = clock(connection)
            alive = _ALIVE_SECONDS_ON_SQLITE if self._database.is_sqlite else _ALIVE_SECONDS
            until = now + timedelta(seconds=rest + alive)
            jobs.mark_alive(connection, self._worker, until, asdict(self.statistics))
            if held:
                jobs.renew(connection, held, self._worker, now + LEASE)
        self._next_idle_beat = time.time() + rest
