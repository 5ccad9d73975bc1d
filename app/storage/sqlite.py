"""Connections to SQLite, which has one write lock for all studies and all processes."""

import sqlite3
import time
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event

from app.domain.errors import Invalid

LOCK_WAIT_SECONDS = 30
OLDEST_VERSION = (3, 35)  # for RETURNING
RETRY_SECONDS = 0.001


def open_engine(url: URL, options: dict[str, Any]) -> Engine:
    if not url.database or url.database == ":memory:":
        raise Invalid("SQLite needs a file, which the API and the worker share: sqlite:///PATH.")
    if sqlite3.sqlite_version_info < OLDEST_VERSION:
        found, needed = (
            ".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, OLDEST_VERSION)
        )
        raise Invalid(
            f"This Python has SQLite {found}, and {needed} or later is needed. Use a Python that "
            "brings its own (`uv run --managed-python quantiler-server serve`, or conda's), or set "
            "QUANTILER_DATABASE_URL to a PostgreSQL database."
        )
    url = url.set(database=str(Path(url.database).expanduser()))
    engine = create_engine(url, connect_args={"timeout": LOCK_WAIT_SECONDS}, **options)
    event.listen(engine, "connect", _set_up)
    return engine


def _set_up(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None
    # The switch ignores the busy timeout when two processes open a new file at once.
    deadline = time.monotonic() + LOCK_WAIT_SECONDS
    execute_when_free(connection, "PRAGMA journal_mode = WAL", deadline)
    connection.execute("PRAGMA foreign_keys = ON")


def execute_when_free(connection: sqlite3.Connection, statement: str, deadline: float) -> None:
    while True:
        try:
            connection.execute(statement)
            return
        except sqlite3.OperationalError as error:
            is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not is_busy or time.monotonic() > deadline:
                raise
            time.sleep(RETRY_SECONDS)
