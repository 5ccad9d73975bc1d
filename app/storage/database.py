"""Transactions, and the one place where a database fault becomes `Unavailable`."""

import re
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import cache

from sqlalchemy import Connection, Engine, Executable, Table, exc, select
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects import sqlite as sqlite_dialect

from app.domain.errors import Invalid, Unavailable
from app.storage import sqlite
from app.storage.columns import Now
from app.storage.urls import FORMS, parse_url

__all__ = ["Connection", "Database", "DatabaseDown", "clock", "replace_row", "upsert"]

_POSTGRES = re.compile(r"postgres(ql(\+psycopg2?)?)?://")
# Far longer than the largest write takes, so only a lock that is never released runs into it.
_SQLITE_WAIT_SECONDS = 600
# Long enough for others' ordinary writes to commit.
_BRIEF_WAIT_SECONDS = 0.05
# PostgreSQL's error codes.
_DISK_FULL, _READ_ONLY, _UNTRANSLATABLE_CHARACTER = "53100", "25006", "22P05"


class DatabaseDown(Unavailable):
    """The database is unreachable, locked or full. `cause` is for operators, not callers."""

    def __init__(self, error: Exception) -> None:
        cause = getattr(error, "orig", None) or error
        self.cause = str(cause).strip().partition("\n")[0]
        self.is_full = (
            sqlite.is_out_of_space(cause) or getattr(cause, "sqlstate", None) == _DISK_FULL
        )
        detail = (
            "The database's disk is full or takes no more writes, so nothing was stored. Free some "
            "space on the server, and send the request again."
            if self.is_full
            else "The database is not available. Send the request again."
        )
        super().__init__(detail, retry_after=1)


class Database:
    """A pool of connections to PostgreSQL or SQLite, and the three kinds of transaction."""

    def __init__(self, url: str, pool_size: int = 5) -> None:
        self.engine = _open_engine(url, pool_size)
        self.url = self.engine.url
        self.is_sqlite = self.url.drivername == "sqlite"
        # Writers queue here first, so that those who wait leave the connections to readers.
        self._sqlite_writer = threading.Lock()

    @property
    def location(self) -> str:
        """Where the database is, without credentials."""
        url = self.url
        if self.is_sqlite:
            return str(url.database)
        return f"{url.query.get('host', '')}:{url.query.get('port', 5432)}/{url.database or ''}"

    def read(self) -> AbstractContextManager[Connection]:
        """Open a read in which each statement sees what is committed when it starts."""
        return self._transaction(None)

    def snapshot(self) -> AbstractContextManager[Connection]:
        """Open a read in which all statements see the same moment."""
        return self._transaction(
            "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )

    def write(
        self, *, durable: bool = True, wait: bool = True
    ) -> AbstractContextManager[Connection]:
        """Open a transaction that commits on leaving, and rolls back on an exception.

        What can be made again need not be `durable` through a crash. Without `wait`, a lock that
        is not free within 50 ms raises `DatabaseDown`.
        """
        if self.is_sqlite:
            seconds = _SQLITE_WAIT_SECONDS if wait else _BRIEF_WAIT_SECONDS
            return self._sqlite_write(seconds, durable=durable)
        return self._postgres_write(durable=durable, wait=wait)

    def check_writable(self, seconds: float) -> None:
        """Raise `DatabaseDown` unless the database would take a write within that time."""
        if self.is_sqlite:
            with self._sqlite_write(seconds) as connection:
                sqlite.probe_space(connection)
            return
        with self.read() as connection:
            read_only = connection.exec_driver_sql("SHOW transaction_read_only").scalar()
        # Only now, since `dispose` does not close a connection that is in use.
        if read_only == "on":
            self.engine.dispose()  # after a failover, new connections find the primary
            raise DatabaseDown(PermissionError("it takes no writes"))

    @contextmanager
    def _postgres_write(self, *, durable: bool, wait: bool) -> Iterator[Connection]:
        with self._transaction(None) as connection:
            # Row locks order the writes; a stricter default would turn waits into errors.
            begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
            if not durable:
                begin += "; SET LOCAL synchronous_commit = off"
            elif connection.info["synchronous_commit"] == "off":
                begin += "; SET LOCAL synchronous_commit = on"
            if not wait:
                begin += f"; SET LOCAL lock_timeout = '{_BRIEF_WAIT_SECONDS}s'"
            connection.exec_driver_sql(begin)
            yield connection

    @contextmanager
    def _sqlite_write(self, seconds: float, *, durable: bool = True) -> Iterator[Connection]:
        deadline = time.monotonic() + seconds
        if not self._sqlite_writer.acquire(timeout=seconds):
            raise DatabaseDown(TimeoutError("database is locked"))
        try:
            with self._transaction(None) as connection:
                sqlite.begin_write(connection, deadline, durable=durable)
                yield connection
        except DatabaseDown as error:
            if error.is_full:
                with suppress(DatabaseDown), self.read() as connection:
                    sqlite.truncate_wal(connection)
            raise
        finally:
            self._sqlite_writer.release()

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection, connection.begin():
                if begin:
                    connection.exec_driver_sql(begin)
                yield connection
        except sqlite3.OperationalError as error:  # from statements sent straight to the driver
            raise DatabaseDown(error) from error
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise DatabaseDown(error) from error
        except exc.DBAPIError as error:
            code = getattr(error.orig, "sqlstate", None)
            if code == _READ_ONLY:
                self.engine.dispose()  # after a failover, new connections find the primary
            if error.connection_invalidated or code == _READ_ONLY:
                raise DatabaseDown(error) from error
            if code == _UNTRANSLATABLE_CHARACTER:
                raise Invalid(
                    "A text has a character that the database's encoding lacks. Leave it out, or "
                    "ask for the service to be moved to a database in UTF8."
                ) from error
            raise

    def close(self) -> None:
        """Close the connections."""
        self.engine.dispose()


def _open_engine(text: str, pool_size: int) -> Engine:
    """Return an engine whose driver begins no transaction: `Database` begins each itself."""
    options = {
        "pool_size": pool_size,
        "max_overflow": 4,
        "pool_timeout": 10,
        "pool_use_lifo": True,
        "hide_parameters": True,
    }
    if _POSTGRES.match(text):
        from app.storage import postgres  # psycopg would be a sixth of a start-up on SQLite

        return postgres.open_engine(text, options)
    url = parse_url(text)
    if url.drivername != "sqlite":
        raise Invalid(f"The database kind {url.drivername!r} is not supported. {FORMS}.")
    return sqlite.open_engine(url, options)


def clock(connection: Connection) -> datetime:
    """Return the database's time, which all processes share."""
    return connection.execute(select(Now())).scalar_one()


def replace_row(connection: Connection, table: Table, **values: object) -> None:
    """Insert a row, or update the one that has its primary key."""
    connection.execute(_replacing(connection.dialect.name, table), values)


@cache
def _replacing(dialect: str, table: Table) -> Executable:
    insert = (sqlite_dialect if dialect == "sqlite" else postgresql).insert(table)
    others = {each.name: insert.excluded[each.name] for each in table.c if not each.primary_key}
    return insert.on_conflict_do_update(index_elements=table.primary_key, set_=others)


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite_dialect.Insert:
    """Return an INSERT that takes an ON CONFLICT clause."""
    is_sqlite = connection.dialect.name == "sqlite"
    return sqlite_dialect.insert(table) if is_sqlite else postgresql.insert(table)
