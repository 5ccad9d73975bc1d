"""Refreshing the statistics by which PostgreSQL plans its queries, as a study grows.

Autovacuum waits until the whole table has grown, and cannot see a write that is still open. While
Postgres takes a study for empty, each look-up may scan all of its rows by the wrong index.
"""

from sqlalchemy import Connection, Table, text

from app.storage.schema import catalogue, trials

_HARMLESS_TO_SCAN = 512


def follow_trials(connection: Connection, before: int, after: int) -> None:
    """Run ANALYZE on the trials if a study's count of them has passed a power of two."""
    _follow(connection, trials, before, after)


def follow_catalogue(connection: Connection, before: int, after: int) -> None:
    """Run ANALYZE on the catalogues if a study's has passed a power of two in size."""
    _follow(connection, catalogue, before, after)


def _follow(connection: Connection, table: Table, before: int, after: int) -> None:
    has_doubled = after.bit_length() > max(before, _HARMLESS_TO_SCAN - 1).bit_length()
    if has_doubled and connection.dialect.name == "postgresql":
        keys = [table.primary_key.columns, *(index.columns for index in table.indexes)]
        indexed = sorted({column.name for key in keys for column in key})
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {table.name} ({', '.join(indexed)})"))
