"""The worker process that `serve` starts, replaces if it ends or hangs, and takes with it."""

import logging
import secrets
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import Future
from contextlib import suppress
from typing import Self

from app.portable import ask_to_stop, child_options, kill_tree
from app.storage import jobs
from app.storage.database import Database, DatabaseDown

log = logging.getLogger("quantiler.serve")

_START_SECONDS = 60
_SILENT_SECONDS = 5  # after its last heartbeat has expired
_STOP_SECONDS = 5


def new_worker_id() -> str:
    """Return a name for a worker that no other has had."""
    return f"{socket.gethostname()}-{secrets.token_hex(4)}"


class Supervisor:
    """Runs a worker for the length of a `with` block, and watches its process and its heartbeat."""

    def __init__(self, database: Database) -> None:
        self.started: Future[bool] = Future()
        """True once the first worker lives; False if it has ended before, and logged why."""
        self._database = database
        self._stopping = threading.Event()
        self._replacing = threading.Lock()

    def __enter__(self) -> Self:
        self._start()
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._replacing:
            self._stopping.set()
        ask_to_stop(self._process)
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        kill_tree(self._process)

    def _start(self) -> None:
        self._id = new_worker_id()
        # -P: the user's folder may hold a package of its own named `app`.
        command = [sys.executable, "-P", "-m", "app.cli", "worker", "--supervised-as", self._id]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, **child_options())
        # Counted down rather than read off a clock, which would run on while a laptop sleeps.
        self._seconds_left = _START_SECONDS

    def _watch(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        while not self._is_alive() and time.monotonic() < deadline:
            if self._process.poll() is not None:
                self.started.set_result(False)
                return
            time.sleep(0.02)
        self._seconds_left = _SILENT_SECONDS
        self.started.set_result(True)
        while not self._stopping.wait(1):
            if (is_alive := self._is_alive()) is not None:  # an outage is not the worker's fault
                self._seconds_left = _SILENT_SECONDS if is_alive else self._seconds_left - 1
            if (status := self._process.poll()) is not None:
                log.warning("the worker ended; starting another", extra={"status": status})
                self._replace()
            elif self._seconds_left <= 0 and self._is_disk_full():
                self._seconds_left = _START_SECONDS  # no worker could store a heartbeat
            elif self._seconds_left <= 0:
                log.warning("the worker hangs; starting another")
                self._replace()

    def _replace(self) -> None:
        old_id = self._id
        kill_tree(self._process)
        with self._replacing:
            if self._stopping.is_set():
                return
            try:
                self._start()
            except OSError as error:
                log.warning("no worker could be started", extra={"cause": str(error)})
        # So that no request waits for the old one, and its studies are free.
        with suppress(DatabaseDown), self._database.write(durable=False) as connection:
            jobs.retire(connection, old_id)

    def _is_disk_full(self) -> bool:
        """Whether writes fail for lack of space. A lock may be the hung worker's own."""
        try:
            self._database.check_writable(1)
        except DatabaseDown as error:
            return error.is_full
        return False

    def _is_alive(self) -> bool | None:
        """Whether the worker's heartbeat holds; None if the database cannot say."""
        with suppress(DatabaseDown), self._database.read() as connection:
            return any(worker.id == self._id for worker in jobs.live_workers(connection))
        return None
