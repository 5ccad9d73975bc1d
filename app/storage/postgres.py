"""Connections to PostgreSQL."""

import logging
import os
import re
import time
from functools import cached_property
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq.abc import PGresult
from sqlalchemy import URL, Connection, Engine, create_engine, event, text
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.exc import ArgumentError, InvalidatePoolError
from sqlalchemy.pool import ConnectionPoolEntry

from app.domain.errors import Invalid
from app.storage.schema import metadata
from app.storage.urls import parse_url, unreadable_url

log = logging.getLogger("quantiler.storage")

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


class _Columns:
    """A result's names and types, decoded on demand: SQLAlchemy caches them by statement."""

    def __init__(self, result: PGresult) -> None:
        self._result = result

    def __len__(self) -> int:
        return self._result.nfields

    def __getitem__(self, index: Any) -> Any:
        return self._decoded[index]

    @cached_property
    def _decoded(self) -> list[tuple[str, int]]:
        result = self._result
        return [((result.fname(i) or b"").decode(), result.ftype(i)) for i in range(len(self))]


class _Cursor(psycopg.Cursor[Any]):
    @property
    def description(self) -> Any:
        """The columns. psycopg's own would be a third of the cost of reading a study's row."""
        result = self.pgresult
        return _Columns(result) if result is not None and result.nfields else None


def open_engine(address: str, options: dict[str, Any]) -> Engine:
    """Return an engine for the URL, whose connections notice a server that has gone."""
    url = _parse(address)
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
    """Whether a pooler such as PgBouncer answers, which gives a made-up process id."""
    row = connection.execute("SELECT pg_backend_pid()", prepare=False).fetchone()
    return row != (connection.info.backend_pid,)


def check_role_and_settings(connection: Connection) -> None:
    """Raise `Invalid` if the role cannot use the tables, and log what is unsafe or slow."""
    role = connection.exec_driver_sql("SELECT quote_ident(current_user)").scalar()

    def lacking(condition: str) -> list[str]:
        query = (
            "SELECT relname FROM pg_class WHERE oid = ANY(CAST(:names AS regclass[])) "
            f"AND NOT ({condition}) ORDER BY relname"
        )
        return list(connection.scalars(text(query), {"names": list(metadata.tables)}))

    rights = ("SELECT", "INSERT", "UPDATE", "DELETE")
    grants = []
    if tables := lacking(" AND ".join(f"has_table_privilege(oid, '{x}')" for x in rights)):
        grants.append(f"GRANT {', '.join(rights)} ON {', '.join(tables)} TO {role};")
    sequence, may_use = connection.exec_driver_sql(
        "SELECT name, has_sequence_privilege(name, 'USAGE, UPDATE') "
        "FROM pg_get_serial_sequence('quantiler_studies', 'key') AS name"
    ).one()
    if not may_use:
        grants.append(f"GRANT USAGE ON SEQUENCE {sequence} TO {role};")
    if grants:
        raise Invalid(
            f"The role {role} lacks rights in the database. Run this as the tables' owner: "
            + " ".join(grants)
        )

    may_analyze = (
        "pg_has_role(relowner, 'USAGE') OR pg_has_role("
        "(SELECT datdba FROM pg_database WHERE datname = current_database()), 'USAGE')"
    )
    if (connection.dialect.server_version_info or ()) >= (17,):
        may_analyze += " OR has_table_privilege(oid, 'MAINTAIN')"
    if {"quantiler_trials", "quantiler_catalogue"}.intersection(lacking(may_analyze)):
        log.warning(
            f"The role {role} does not own the tables, so PostgreSQL ignores its ANALYZE, and "
            "large imports can be slow. Connect as their owner or, from PostgreSQL 17, run: "
            f"GRANT MAINTAIN ON quantiler_trials, quantiler_catalogue TO {role};"
        )
    if connection.exec_driver_sql("SHOW fsync").scalar() == "off":
        log.warning(
            "PostgreSQL runs with fsync off, so a power cut can lose results. Set fsync = on."
        )


def _parse(address: str) -> URL:
    """Parse a URL. libpq reads the hosts, which may be several, or a socket's folder.

    SQLAlchemy reads the rest: it also takes a password with an unescaped `/` or `%`.
    """
    before, hosts, after = _AROUND_HOSTS.findall(address)[0]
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


def _set_up(connection: psycopg.Connection[Any], entry: ConnectionPoolEntry) -> None:
    (setting,) = connection.execute("SHOW synchronous_commit", prepare=False).fetchall()[0]
    entry.info["synchronous_commit"] = setting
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
    """Check a connection as `pool_pre_ping` does, but without a round trip if it is in use."""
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
    """Mark a connection as lost where psycopg found its socket shut before libpq did."""
    error = context.original_exception
    if isinstance(error, psycopg.OperationalError) and error.sqlstate is None:
        context.is_disconnect = True
