"""Transactions, and the one place where a database fault becomes `Unavailable`."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime

from sqlalchemy import Connection, Engine, Table, exc, select
from sqlalchemy.dialects import postgresql
from sqlalchemy.dialects import sqlite as sqlite_dialect

from app.domain.errors import Invalid, Unavailable
from app.storage import sqlite
from app.storage.columns import Now
from app.storage.signals import Signals
from app.storage.urls import FORMS, parse_url
from app.storage.write_lock import WriteLock

__all__ = ["Connection", "Database", "DatabaseDown", "clock", "upsert"]

_POSTGRES = re.compile(r"postgres(ql(\+psycopg2?)?)?://")


class DatabaseDown(Unavailable):
    """The database is unreachable, locked or full. `cause` is for operators, not callers."""

    def __init__(self, error: Exception) -> None:
        super().__init__("The database is not available. Send the request again.", retry_after=1)
        self.cause = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]


class Database:
    def __init__(self, url: str, pool_size: int = 5) -> None:
        self.engine = _open_engine(url, pool_size)
        self.url = self.engine.url
        self.is_sqlite = self.url.drivername == "sqlite"
        self.signals = Signals(None if self.is_sqlite else self.engine)
        self._write_lock = WriteLock()

    @property
    def location(self) -> str:
        """Where the database is, without credentials."""
        url = self.url
        if self.is_sqlite:
            return str(url.database)
        return f"{url.query.get('host', '')}:{url.query.get('port', 5432)}/{url.database or ''}"

    def read(self) -> AbstractContextManager[Connection]:
        """Each statement sees what is committed when it starts."""
        return self._transaction(None)

    def snapshot(self) -> AbstractContextManager[Connection]:
        """A read in which all statements see the same moment."""
        return self._transaction(
            "BEGIN" if self.is_sqlite else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )

    def write(self, *, durable: bool = True) -> AbstractContextManager[Connection]:
        """Commits on leaving. What can be made again need not be `durable` through a crash."""
        if self.is_sqlite:
            return self._sqlite_write(sqlite.LOCK_WAIT_SECONDS, durable=durable)
        # Row locks order the writes; a stricter default would turn waits into errors.
        begin = "BEGIN ISOLATION LEVEL READ COMMITTED"
        return self._transaction(
            begin + ("" if durable else "; SET LOCAL synchronous_commit = off")
        )

    def unlocked(self, connection: Connection) -> AbstractContextManager[None]:
        """Inside a long `write` on SQLite: commit what is done, and let others write meanwhile."""
        return self._write_lock.released(connection)

    def check_writable(self, seconds: float) -> None:
        """Raises `DatabaseDown` if no write could begin in that time. Nothing is written."""
        if self.is_sqlite:
            with self._sqlite_write(seconds):
                return
        with self.read() as connection:
            read_only = connection.exec_driver_sql("SHOW transaction_read_only").scalar()
        # Only now, since `dispose` does not close a connection that is in use.
        if read_only == "on":
            self.engine.dispose()  # after a failover, new connections find the primary
            raise DatabaseDown(PermissionError("it takes no writes"))

    @contextmanager
    def _sqlite_write(self, seconds: float, *, durable: bool = True) -> Iterator[Connection]:
        try:
            with self._write_lock.turn(seconds), self._transaction(None) as connection:
                self._write_lock.begin(connection, durable=durable)
                yield connection
        except sqlite3.OperationalError as error:
            raise DatabaseDown(error) from error

    @contextmanager
    def _transaction(self, begin: str | None) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection, connection.begin():
                if begin:
                    connection.exec_driver_sql(begin)
                yield connection
        except (exc.OperationalError, exc.InterfaceError, exc.TimeoutError) as error:
            raise DatabaseDown(error) from error
        except exc.DBAPIError as error:
            is_standby = getattr(error.orig, "sqlstate", None) == "25006"
            if is_standby:
                self.engine.dispose()  # after a failover, new connections find the primary
            if error.connection_invalidated or is_standby:
                raise DatabaseDown(error) from error
            raise

    def close(self) -> None:
        self.signals.close()
        self.engine.dispose()


def _open_engine(text: str, pool_size: int) -> Engine:
    """The driver begins no transaction by itself; `Database` says how each one begins."""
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
    return connection.execute(select(Now())).scalar_one()


def upsert(connection: Connection, table: Table) -> postgresql.Insert | sqlite_dialect.Insert:
    """An INSERT that takes an ON CONFLICT clause."""
    is_sqlite = connection.dialect.name == "sqlite"
    return sqlite_dialect.insert(table) if is_sqlite else postgresql.insert(table)
