"""SQLite's one write lock, shared fairly between threads and between processes."""

import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast

from sqlalchemy import Connection

from app.storage.sqlite import LOCK_WAIT_SECONDS, RETRY_SECONDS, execute_when_free

_GAP_SECONDS = 3 * RETRY_SECONDS
_REST_PER_SECOND_HELD = 2


class WriteLock:
    """Threads queue for their turn, and the one whose turn it is polls for the file's lock.

    SQLite's own wait sleeps for up to 100 ms at a time, and would miss the gaps in a long write.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._holder: int | None = None
        self._deadline = self._began = 0.0

    @contextmanager
    def turn(self, seconds: float) -> Iterator[None]:
        """`seconds` covers both this wait and that of `begin`."""
        self._take_turn(seconds)
        try:
            yield
        finally:
            self._end_turn()

    def begin(self, connection: Connection, *, durable: bool) -> None:
        """Locks at once: a read that turns into a write fails if another writer came between."""
        driver = _driver(connection)
        synchronous = "FULL" if durable else "NORMAL"
        driver.executescript(f"PRAGMA synchronous = {synchronous}; PRAGMA busy_timeout = 0")
        try:
            execute_when_free(driver, "BEGIN IMMEDIATE", self._deadline)
        finally:
            driver.execute(f"PRAGMA busy_timeout = {1000 * LOCK_WAIT_SECONDS}")
        self._began = time.monotonic()

    @contextmanager
    def released(self, connection: Connection) -> Iterator[None]:
        """Commits, and begins again on leaving. Others who write get two thirds of the time."""
        version = _data_version(connection)
        began = self._began
        with self._between_transactions(connection):
            now = time.monotonic()
            rested_at = now + _REST_PER_SECOND_HELD * (now - began)
            yield
            time.sleep(max(0, now + _GAP_SECONDS - time.monotonic()))
        if _data_version(connection) != version and (left := rested_at - time.monotonic()) > 0:
            with self._between_transactions(connection):
                time.sleep(left)

    @contextmanager
    def _between_transactions(self, connection: Connection) -> Iterator[None]:
        _driver(connection).commit()
        self._end_turn()
        try:
            yield
        finally:
            self._take_turn(LOCK_WAIT_SECONDS)
            self.begin(connection, durable=True)

    def _take_turn(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        if not self._turn.acquire(timeout=seconds):
            raise sqlite3.OperationalError("database is locked")
        self._holder, self._deadline = threading.get_ident(), deadline

    def _end_turn(self) -> None:
        if self._holder == threading.get_ident():  # not so if it could not be taken again
            self._holder = None
            self._turn.release()


def _driver(connection: Connection) -> sqlite3.Connection:
    return cast(sqlite3.Connection, connection.connection.driver_connection)


def _data_version(connection: Connection) -> int:
    """It changes whenever another connection has committed."""
    return _driver(connection).execute("PRAGMA data_version").fetchone()[0]
