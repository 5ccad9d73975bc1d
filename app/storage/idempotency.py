"""Idempotency records: what a request did, kept so that sending it again does nothing more."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, select, tuple_

from app.storage.columns import AnyRow, Now
from app.storage.database import replace_row
from app.storage.schema import idempotency_records as records

_FIND = select(*records.c["request_digest", "answer"]).where(
    records.c.study_key == bindparam("study"),
    records.c.key == bindparam("which"),
    records.c.expires_at > Now(),
)


def find(connection: Connection, study: int, key: str) -> AnyRow | None:
    """Return the record's `request_digest` and `answer`, unless it has expired."""
    return connection.execute(_FIND, {"study": study, "which": key}).first()


def add(
    connection: Connection, study: int, key: str, digest: str, answer: Any, until: datetime
) -> None:
    """Store a record, in place of any expired one."""
    record = {"request_digest": digest, "answer": answer, "expires_at": until}
    replace_row(connection, records, study_key=study, key=key, **record)


def drop_expired(connection: Connection) -> None:
    """Delete expired records, a bounded number at a time."""
    identity = records.c["study_key", "key"]
    old = select(*identity).where(records.c.expires_at <= Now()).limit(10_000)
    connection.execute(delete(records).where(tuple_(*identity).in_(old)))
