"""What a request did, kept so that sending it again does nothing more."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, tuple_

from app.storage.columns import AnyRow, Now
from app.storage.tables.studies import receipts

_WHICH = (receipts.c.study_key == bindparam("study")) & (receipts.c.key == bindparam("which"))
_FIND = select(*receipts.c["request_digest", "answer", "expires_at"]).where(_WHICH)
_INSERT = insert(receipts)


def find(connection: Connection, study: int, key: str, now: datetime) -> AnyRow | None:
    which = {"study": study, "which": key}
    row = connection.execute(_FIND, which).first()
    if row and row.expires_at and row.expires_at <= now:
        connection.execute(delete(receipts).where(_WHICH), which)
        return None
    return row


def add(
    connection: Connection, study: int, key: str, digest: str, answer: Any, until: datetime | None
) -> None:
    """Without `until`, the receipt lasts as long as the study."""
    row = {"study_key": study, "key": key, "request_digest": digest, "answer": answer}
    connection.execute(_INSERT, row | {"expires_at": until})


def drop_expired(connection: Connection) -> None:
    identity = receipts.c["study_key", "key"]
    old = select(*identity).where(receipts.c.expires_at <= Now()).limit(10_000)
    connection.execute(delete(receipts).where(tuple_(*identity).in_(old)))
