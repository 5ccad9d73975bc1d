"""A worker's background thread: it shows that the worker lives, and expires trials' leases."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from datetime import timedelta
from itertools import count

from app.domain.errors import StudyNotFound
from app.domain.fit_statistics import FitStatistics
from app.storage import receipts, studies, work
from app.storage.database import Database, DatabaseDown, clock
from app.studies.context import StudyRef
from app.studies.model.refits import LEASE
from app.studies.transactions import writing

log = logging.getLogger("quantiler.worker")

_BEAT_SECONDS = 0.5
_ALIVE_FOR = timedelta(seconds=3)
_BEATS_BETWEEN_CLEAN_UPS = 120


class Presence:
    def __init__(self, database: Database, worker: str) -> None:
        self.held_study: int | None = None
        """The study whose lease is renewed."""
        self.statistics = FitStatistics()
        self._database, self._worker = database, worker
        self._stopping = threading.Event()
        # Two threads: a sweep can wait long for a study's lock, and a beat must not.
        self._threads = [
            threading.Thread(target=self._repeat, args=[task], daemon=True)
            for task in (self._beat, self._sweep)
        ]

    def __enter__(self) -> "Presence":
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._threads[0].join(timeout=2)
        with suppress(DatabaseDown), self._database.write() as connection:
            work.retire(connection, self._worker)

    def _repeat(self, task: Callable[[int], None]) -> None:
        for beat in count():
            try:
                task(beat)
            except DatabaseDown:
                pass  # the main loop reports it
            except Exception:
                log.exception("housekeeping failed")
            if self._stopping.wait(_BEAT_SECONDS):
                return

    def _beat(self, _: int) -> None:
        with self._database.write(durable=False) as connection:
            now = clock(connection)
            work.mark_alive(connection, self._worker, now + _ALIVE_FOR, asdict(self.statistics))
            if (study := self.held_study) is not None:
                work.renew(connection, study, self._worker, now + LEASE)

    def _sweep(self, beat: int) -> None:
        with self._database.read() as connection:
            overdue = studies.with_overdue_leases(connection)
        for study_id in overdue:
            with suppress(StudyNotFound), writing(StudyRef(self._database, study_id)):
                pass  # opening a study expires its overdue trials
        if beat % _BEATS_BETWEEN_CLEAN_UPS == 0:
            with self._database.write() as connection:
                receipts.drop_expired(connection)
                work.drop_dead_workers(connection, clock(connection))
