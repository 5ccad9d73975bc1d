"""A worker's fit processes, which it kills if they take too long."""

import gc
import math
import multiprocessing
import os
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from cachetools import LRUCache

from app.children import set_up_child
from app.domain.errors import Invalid
from app.domain.fits import Cause, Failure
from app.settings import Settings
from app.storage.database import Database
from workers.claims import Claim, Outcome, Step

SPARE_PROCESSES = 2
QUICK_SECONDS = 0.25
_KEPT_IDLE = 2
_IDLE_SECONDS = 60
_ENVIRONMENT = {
    # The user's folder may hold a package of its own named `app`.
    "PYTHONSAFEPATH": "1",
    # Else glibc hands each fit's temporary arrays back to the system, and pages them in afresh.
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}


def load_libraries() -> str | None:
    """Import what a first fit would take seconds to. Returns a message if something is missing."""
    import_module("scipy.optimize")
    try:
        import_module("lightgbm")
    except OSError as error:
        return (
            "LightGBM needs the OpenMP library: `apt install libgomp1`, `dnf install libgomp` or "
            f"`brew install libomp`. ({str(error).splitlines()[0]})"
        )
    return None


def _serve(worker: Connection, settings: Settings) -> None:
    """Run in the child. Send why it cannot work, or None; then each job's steps and outcome."""
    # Only here, so that the worker's own process needs neither NumPy nor SciPy.
    from workers.cache import Cache
    from workers.fit_job import run_job

    set_up_child(settings)
    obstacle = load_libraries()
    database, cache = Database(settings.database_url, pool_size=1), Cache()
    gc.freeze()  # else every full collection walks all imported modules
    with suppress(EOFError, ConnectionError):
        worker.send(obstacle)
        while True:
            claimed, was_outage = worker.recv()
            if was_outage:
                cache.clear()
            worker.send(run_job(database, claimed, cache, worker.send))


def _start(*arguments: object) -> BaseProcess:
    """Start a child from a fork server if possible: that is quick, and shares memory."""

    def started(context: Any) -> BaseProcess:
        process = context.Process(target=_serve, args=arguments, name="fit", daemon=True)
        process.start()
        return process

    os.environ.update(_ENVIRONMENT | dict(os.environ))
    # Where Python's default is to spawn, forking is not safe.
    if multiprocessing.get_all_start_methods()[0] != "spawn":
        multiprocessing.set_forkserver_preload(["workers.preload"])
        # The server's socket lies in the temporary folder, whose path may be too long for one, or
        # which may be read-only or have been emptied.
        with suppress(OSError):
            return started(multiprocessing.get_context("forkserver"))
    return started(multiprocessing.get_context("spawn"))


class FitProcess:
    """One child process, which runs one job at a time."""

    claimed: Claim

    def __init__(self, settings: Settings) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            self.process = _start(theirs, settings)
        self.started = time.monotonic()
        """When its latest job began."""
        self.was_outage = False
        """Whether the database has been down since then, and so may now be an earlier backup."""
        self._timeout = settings.fit_timeout_seconds
        self._deadline, self._in_analysis = math.inf, False

    def run(self, claimed: Claim) -> None:
        """Begin the job."""
        with suppress(OSError):  # `poll` reports that the process has ended
            self.pipe.send((claimed, self.was_outage))
        self.claimed, self.started, self.was_outage = claimed, time.monotonic(), False
        self._deadline, self._in_analysis = math.inf, claimed.due.is_analysis

    def poll(self) -> Outcome | Failure | None:
        """Return how the job has ended, if it has. After a `Failure`, the process is gone."""
        try:
            while self.pipe.poll():
                message = self.pipe.recv()
                if isinstance(message, Outcome):
                    return message
                is_timed = message in (Step.FIT, Step.ANALYZE)
                self._deadline = time.monotonic() + self._timeout if is_timed else math.inf
                self._in_analysis |= message == Step.ANALYZE
        except (EOFError, OSError):
            self.process.join()
            what = f"ended with status {self.process.exitcode}, as when memory runs out"
            return self._failure(Cause.CRASH, f"The fit's process {what}.")
        if time.monotonic() < self._deadline:
            return None
        what = f"took over {self._timeout:g} s (QUANTILER_FIT_TIMEOUT_SECONDS)"
        return self._failure(Cause.TIMEOUT, f"The fit {what}.")

    def _failure(self, cause: Cause, text: str) -> Failure:
        self.kill()
        message = f"{text} It is tried again on fewer results."
        return Failure(cause, message, self._in_analysis, time.monotonic() - self.started)

    def kill(self) -> None:
        """End the process, and wait until it is gone."""
        self.process.kill()
        self.process.join()
        self.pipe.close()


class Pool:
    """A process for each core, and spare ones so that quick jobs need not wait for slow ones."""

    def __init__(self, settings: Settings, cores: int) -> None:
        self.running: dict[int, FitProcess] = {}
        """By study."""
        self._settings, self._cores, self._size = settings, cores, cores + SPARE_PROCESSES
        self._idle: list[FitProcess] = []
        self._last_process: LRUCache[int, FitProcess] = LRUCache(10_000)
        """Which process ran each study's last job, and so has its trials and model cached."""

    def __enter__(self) -> "Pool":
        """Wait for the first process, and raise `Invalid` if it cannot fit."""
        self.tidy()
        if obstacle := self._idle[0].pipe.recv():
            raise Invalid(obstacle)
        return self

    def __exit__(self, *_: object) -> None:
        for each in self.processes:
            each.kill()

    @property
    def processes(self) -> list[FitProcess]:
        """All of them, idle or not."""
        return [*self._idle, *self.running.values()]

    def longest_admitted(self) -> float | None:
        """Return how long a study's last job may have taken for it to start now; None if full."""
        if len(self.running) < self._cores:
            return 1e9
        if len(self.running) >= self._size:
            return None
        now = time.monotonic()
        return max(QUICK_SECONDS, *((now - each.started) / 4 for each in self.running.values()))

    def start(self, claimed: Claim) -> None:
        """Run the job, in the process that its study had last if that is idle."""
        self.tidy()
        study = claimed.due.key
        last = self._last_process.get(study)
        process = last if last and last in self._idle else self._idle[0]
        self._idle.remove(process)
        self.running[study] = self._last_process[study] = process
        process.run(claimed)

    def finish(self, study: int) -> None:
        """Take back the process of a job that has ended."""
        self._idle.insert(0, self.running.pop(study))

    def tidy(self) -> None:
        """Drop the processes that have died or were long unused, and keep one ready."""
        for place, each in reversed(list(enumerate(self._idle))):
            is_unused = place >= _KEPT_IDLE and time.monotonic() - each.started > _IDLE_SECONDS
            if is_unused or not each.process.is_alive():
                self._idle.pop(place).kill()
                each.process.close()
        if not self._idle and len(self.running) < self._size:
            self._idle.append(FitProcess(self._settings))
