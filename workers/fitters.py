"""Fit processes from the outside: starting them, waiting for them, and ending them."""

import multiprocessing
import os
import time
from collections.abc import Iterator
from typing import TYPE_CHECKING, TypeAlias

from app.domain.errors import Invalid
from app.domain.fit_statistics import Cause
from app.settings import Settings
from app.studies.model.outcomes import Failed, Outcome
from workers import fit_process
from workers.fit_process import Job

if TYPE_CHECKING:  # Windows has no fork server
    from multiprocessing.context import ForkServerContext, SpawnContext

Context: TypeAlias = "ForkServerContext | SpawnContext"

_ENVIRONMENT = {
    # The user's folder may hold a package of its own named `app`.
    "PYTHONSAFEPATH": "1",
    # Else glibc hands each fit's temporary arrays back to the system, and pages them in afresh.
    "MALLOC_MMAP_THRESHOLD_": str(16 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}


def process_context() -> Context:
    """Forking is safe neither in the worker, which has threads, nor where Python spawns."""
    os.environ.update(_ENVIRONMENT | dict(os.environ))
    if multiprocessing.get_all_start_methods()[0] == "spawn":
        return multiprocessing.get_context("spawn")
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["workers.preload"])
    return context


class Fitter:
    def __init__(self, context: Context, settings: Settings) -> None:
        self.last_used = time.monotonic()
        self._cap_seconds = settings.fit_timeout_seconds
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(
            target=fit_process.serve, args=(theirs, settings), name="fit", daemon=True
        )
        with theirs:
            self._process.start()
        self._is_ready = False

    @property
    def is_alive(self) -> bool:
        return self._process.is_alive()

    def wait_until_ready(self) -> None:
        if not self._is_ready and (obstacle := self._pipe.recv()):
            raise Invalid(obstacle)
        self._is_ready = True

    def run(self, job: Job) -> Iterator[Outcome]:
        """Each step has the time cap to itself. A process that overruns it is killed."""
        self.wait_until_ready()
        self._pipe.send(job)
        while True:
            outcome = self._next_outcome()
            self.last_used = time.monotonic()
            yield outcome
            if outcome.is_last:
                return

    def _next_outcome(self) -> Outcome:
        try:
            if self._pipe.poll(self._cap_seconds):
                return self._pipe.recv()
        except (EOFError, OSError):
            self._process.join()
            return Failed(
                Cause.CRASH,
                f"The fit's process ended with status {self._process.exitcode}, as when memory "
                "runs out. It is tried again on fewer results.",
            )
        self.kill()
        self._process.join()
        return Failed(
            Cause.TIMEOUT,
            f"The fit took over {self._cap_seconds:g} s (QUANTILER_FIT_TIMEOUT_SECONDS). "
            "It is tried again on fewer results.",
        )

    def kill(self) -> None:
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.join()
        self._process.close()
        self._pipe.close()
