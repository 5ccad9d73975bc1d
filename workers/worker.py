"""The worker's main loop."""

import gc
import logging
import secrets
import socket
import threading
import time

from app.storage.database import Database, DatabaseDown
from app.storage.signals import Channel, poll_interval
from app.studies.model import refits
from workers.allocator import keep_freed_memory
from workers.histories import Histories
from workers.presence import Presence
from workers.refit import refit

log = logging.getLogger("quantiler.worker")

_RETRY_SECONDS = 0.5


class Worker:
    def __init__(self, database: Database, fit_timeout_seconds: float) -> None:
        self.id = f"{socket.gethostname()}-{secrets.token_hex(4)}"
        self._database, self._fit_timeout_seconds = database, fit_timeout_seconds
        self._histories = Histories()
        self._wake, self._stopping = threading.Event(), threading.Event()
        self._last_busy = time.monotonic()

    def run(self) -> None:
        """Until `stop`, through outages of the database."""
        keep_freed_memory()
        gc.freeze()  # else every full collection walks all imported modules
        self._database.signals.listen(Channel.WORK, lambda _: self._wake.set())
        is_down = False
        with Presence(self._database, self.id) as presence:
            log.info("worker started", extra={"worker": self.id})
            while not self._stopping.is_set():
                try:
                    self._take_a_turn(presence)
                    if is_down:
                        log.info("the database is back")
                    is_down = False
                except DatabaseDown as error:
                    if not is_down:
                        log.warning("the database is not available", extra={"cause": error.cause})
                    is_down = True
                    self._histories.clear()
                    self._stopping.wait(_RETRY_SECONDS)
                except Exception:
                    log.exception("the worker's turn failed")
                    self._stopping.wait(_RETRY_SECONDS)

    def stop(self) -> None:
        self._stopping.set()
        self._wake.set()

    def _take_a_turn(self, presence: Presence) -> None:
        self._wake.clear()
        claim = refits.claim(self._database, self.id)
        if not isinstance(claim, refits.Claim):
            idle_for = time.monotonic() - self._last_busy
            self._wake.wait(min(claim, poll_interval(self._database.signals, idle_for)))
            return
        presence.held_study = claim.study_key
        try:
            fitted = refit(claim, self.id, self._histories, self._fit_timeout_seconds)
        finally:
            presence.held_study = None
            self._last_busy = time.monotonic()
        if fitted:
            presence.statistics.observe(fitted.seconds, failed=fitted.error is not None)
            facts = {"study": claim.ref.text, "results": fitted.results, "seconds": fitted.seconds}
            log.debug("fitted", extra=facts | {"candidates": len(fitted.candidates)})
