"""The worker's main loop: it claims the next job in the queue whenever a fit process is free."""

import gc
import logging
import multiprocessing
import time
from multiprocessing.connection import wait

from app.domain.fits import Failure
from app.portable import usable_cores
from app.settings import Settings
from app.storage import jobs
from app.storage.database import Database, DatabaseDown
from app.storage.signals import Channel, Listener
from workers import claims
from workers.heartbeat import Heartbeat
from workers.processes import Pool

log = logging.getLogger("quantiler.worker")

_RETRY_SECONDS = 0.5
_BUSY_POLL_SECONDS = 0.03
_MOST_CORES = 8


class Worker:
    """Fits the studies of one database, several side by side."""

    def __init__(self, database: Database, settings: Settings, worker_id: str) -> None:
        self.id, self._database = worker_id, database
        self._pool = Pool(settings, settings.worker_cores or min(usable_cores(), _MOST_CORES))
        self._heartbeat = Heartbeat(database, self.id, self._pool.running)
        self._signals, self._sender = multiprocessing.Pipe(duplex=False)
        self._listener = Listener(database, Channel.WORK, lambda _: self._sender.send_bytes(b"!"))
        self._is_down = False

    def run(self) -> None:
        """Work until a signal ends the process, through outages of the database."""
        gc.freeze()  # else every full collection walks all imported modules
        with self._pool, self._heartbeat:
            log.info("worker started", extra={"worker": self.id})
            while True:
                # A job that runs may hide one that is due: its study's next, or any if it is full.
                until_job_ends = bool(self._pool.running) or not self._listener.is_listening
                self._sleep(self._look_for_work(), until_job_ends)

    def _sleep(self, seconds: float, until_job_ends: bool) -> None:
        """Watch the running jobs for that long, or until a signal says that there is work."""
        deadline = time.monotonic() + seconds
        while True:
            pipes = [self._signals, *(each.pipe for each in self._pool.running.values())]
            ready = wait(pipes, max(deadline - time.monotonic(), 0))
            has_ended = self._finish_jobs()
            if not ready or self._signals in ready or (has_ended and until_job_ends):
                break
        while self._signals.poll():
            self._signals.recv_bytes()

    def _finish_jobs(self) -> bool:
        """Deal with the jobs that have ended, and return whether there were any."""
        running = self._pool.running.values()
        ended = [(each.claimed, outcome) for each in running if (outcome := each.poll())]
        for claimed, outcome in ended:
            self._pool.finish(claimed.due.key)
            self._heartbeat.note_work()
            if not isinstance(outcome, Failure):
                self._heartbeat.statistics.count(*outcome)
            elif not claimed.failure:
                self._record(claimed._replace(failure=outcome))
        return bool(ended)

    def _record(self, failed: claims.Claim) -> None:
        """Have another process store a failure, since that may wait long for the study's lock."""
        try:
            self._pool.start(failed)
        except Exception:
            # Memory that has run out may end a fit and prevent a new process. The lease expires.
            log.exception("the worker could not start a job")

    def _look_for_work(self) -> float:
        """Start a job if one is due, and return the seconds until the next look."""
        try:
            seconds = self._start_next()
            self._pool.tidy()
        except DatabaseDown as error:
            if not self._is_down:
                log.warning("the database is not available", extra={"cause": error.cause})
            self._is_down = True
            for each in self._pool.processes:
                each.was_outage = True
            return _RETRY_SECONDS
        except Exception:
            log.exception("the worker could not start a job")
            return _RETRY_SECONDS
        if self._is_down:
            log.info("the database is back")
        self._is_down = False
        return seconds

    def _start_next(self) -> float:
        seconds = self._listener.poll_interval(self._heartbeat.quiet_seconds)
        if (longest := self._pool.longest_admitted()) is None:
            return _RETRY_SECONDS
        with self._database.read() as connection:
            heads = jobs.next_up(connection, longest)
        # A job may have given up its lease a moment ago, or lost it in a wait for the database.
        queue = [due for due in heads if due.key not in self._pool.running]
        for due in queue:
            if due.due_at <= due.now:
                if claimed := claims.claim(self._database, due, self.id):
                    self._pool.start(claimed)
                    self._heartbeat.note_work()
                # With nothing else queued, polling would only take the CPU from this job.
                is_alone = all(each.key == due.key for each in queue)
                return max(seconds, _BUSY_POLL_SECONDS) if is_alone else 0
            seconds = min(seconds, (due.due_at - due.now).total_seconds())
        return seconds
