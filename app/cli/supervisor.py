"""The worker process that `serve` starts, replaces and takes with it."""

import logging
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from app.children import start_child
from app.cli.pulse import PULSE_SECONDS
from app.portable import ask_to_stop, kill_tree
from app.storage import work
from app.storage.database import Database, DatabaseDown

log = logging.getLogger("quantiler.serve")

_START_SECONDS = 60
# Well under the 30 s for which others wait for a lock that a stopped worker may hold.
_SILENT_SECONDS = 10
_STOP_SECONDS = 5


class _WorkerProcess:
    def __init__(self) -> None:
        self.process = start_child("worker", "--supervised")
        self.id = ""
        # Counted down rather than read off a clock, which would run on while a laptop sleeps.
        self.seconds_left = _START_SECONDS
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        for beat in self.process.stdout:
            self.id, self.seconds_left = beat.decode().strip(), _SILENT_SECONDS


class Supervisor:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._known = self._live_workers()
        self._stopping = threading.Event()
        self._replacing = threading.Lock()
        self._worker = _WorkerProcess()

    def wait_until_alive(self) -> None:
        """So that the first requests are not served without a model. Restarts begin after this."""
        deadline = time.monotonic() + _START_SECONDS
        while not self._live_workers() - self._known and time.monotonic() < deadline:
            if self._worker.process.poll() is not None:
                raise SystemExit(1)  # the worker has said why
            time.sleep(0.02)
        threading.Thread(target=self._watch, daemon=True).start()

    def stop(self) -> None:
        with self._replacing:
            self._stopping.set()
        process = self._worker.process
        ask_to_stop(process)
        with suppress(subprocess.TimeoutExpired):
            process.wait(_STOP_SECONDS)
        kill_tree(process)

    def _watch(self) -> None:
        while not self._stopping.wait(PULSE_SECONDS):
            worker = self._worker
            worker.seconds_left -= PULSE_SECONDS
            if (status := worker.process.poll()) is not None:
                log.warning("the worker ended; starting another", extra={"status": status})
                self._replace(worker)
            elif worker.seconds_left <= 0:
                log.warning("the worker hangs; starting another")
                self._replace(worker)

    def _replace(self, worker: _WorkerProcess) -> None:
        kill_tree(worker.process)
        with self._replacing:
            if self._stopping.is_set():
                return
            try:
                self._worker = _WorkerProcess()
            except OSError as error:
                log.warning("no worker could be started", extra={"cause": str(error)})
        # So that health does not count it, and its studies are free at once.
        with suppress(DatabaseDown), self._database.write() as connection:
            work.retire(connection, worker.id)

    def _live_workers(self) -> set[str]:
        with self._database.read() as connection:
            return {worker.id for worker in work.live_workers(connection)}


@contextmanager
def supervised_worker(database: Database) -> Iterator[Supervisor]:
    supervisor = Supervisor(database)
    try:
        yield supervisor
    finally:
        supervisor.stop()
