"""Connections to PostgreSQL."""

import os
import re
import time
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import URL, Engine, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, InvalidatePoolError
from sqlalchemy.pool import ConnectionPoolEntry

from app.domain.errors import Invalid
from app.storage.urls import parse_url, unreadable_url

_TRUSTED_SECONDS = 1
_AROUND_HOSTS = re.compile(r"(.*?://(?:[^:/@]*(?::[^@]*)?@)?)([^/?]*)(.*)", re.DOTALL)
# Without these, a database that vanishes from the network hangs requests for many minutes.
_DEFAULTS = {
    "fallback_application_name": "quantiler",
    "client_encoding": "utf8",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "keepalives_count": "3",
    "tcp_user_timeout": "15000",
}


class _Cursor(psycopg.Cursor[Any]):
    @property
    def description(self) -> Any:
        """The names and types, which are all that SQLAlchemy reads.

        psycopg's own would be a third of the cost of reading a study's row.
        """
        result = self.pgresult
        if result is None or not result.nfields:
            return None
        return [((result.fname(i) or b"").decode(), result.ftype(i)) for i in range(result.nfields)]


def open_engine(text: str, options: dict[str, Any]) -> Engine:
    url = _parse(text)
    defaults = _DEFAULTS | {"connect_timeout": os.environ.get("PGCONNECT_TIMEOUT") or "5"}
    url = url.update_query_dict({**defaults, **url.query})
    connect_args = {"autocommit": True, "cursor_factory": _Cursor}
    try:
        engine = create_engine(url, connect_args=connect_args, **options)
    except ArgumentError:
        raise unreadable_url() from None
    event.listen(engine, "connect", _set_up, insert=True)
    event.listen(engine, "checkout", _replace_if_dead)
    event.listen(engine, "handle_error", _drop_if_cut_off)
    return engine


def is_behind_pooler(connection: psycopg.Connection[Any]) -> bool:
    """A pooler such as PgBouncer greets its client with a made-up process id."""
    row = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    return row != (connection.info.backend_pid,)


def _parse(text: str) -> URL:
    """libpq reads the hosts, which may be several, or a socket's folder.

    SQLAlchemy reads the rest: it also takes a password with an unescaped `/` or `%`.
    """
    before, hosts, after = _AROUND_HOSTS.findall(text)[0]
    url = parse_url(before + after)
    if "@" in "".join([hosts, url.database or "", *url.query]):
        raise Invalid("The database URL has more than one @; write %40 for @ in a password.")
    try:
        where = {name: str(x) for name, x in conninfo_to_dict("postgresql://" + hosts).items()}
    except (psycopg.ProgrammingError, UnicodeError):
        raise unreadable_url() from None
    if not re.fullmatch(r"[\d,]*", where.get("port", "")):
        raise unreadable_url()
    return url.set(drivername="postgresql+psycopg", query={**where, **url.query})


def _set_up(connection: psycopg.Connection[Any], _: object) -> None:
    if is_behind_pooler(connection):
        # Each transaction may meet another session, so nothing may be left in one.
        connection.prepare_threshold = None
    else:
        connection.execute("SET lock_timeout = '30s'")
        # A frozen process must not hold a study's lock for ever.
        connection.execute("SET idle_in_transaction_session_timeout = '5min'")


def _replace_if_dead(
    connection: psycopg.Connection[Any], entry: ConnectionPoolEntry, _: object
) -> None:
    """As `pool_pre_ping`, but a connection in steady use is checked without a round trip."""
    now = time.monotonic()
    try:
        if now - entry.info.get("used_at", now) > _TRUSTED_SECONDS:
            connection.execute("")
        else:
            # The first read takes the server's farewell, if any; the second finds the socket shut.
            connection.pgconn.consume_input()
            connection.pgconn.consume_input()
    except psycopg.OperationalError as error:
        raise InvalidatePoolError from error
    entry.info["used_at"] = now


def _drop_if_cut_off(context: ExceptionContext) -> None:
    """psycopg may find the socket shut before libpq does, and then calls the connection sound."""
    error = context.original_exception
    if isinstance(error, psycopg.OperationalError) and error.sqlstate is None:
        context.is_disconnect = True
