"""Queries on studies and their definitions."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, select, update
from sqlalchemy.exc import IntegrityError

from app.domain.definition import NAME_SHAPE, UUID_SHAPE
from app.storage.columns import AnyRow, Now
from app.storage.database import upsert
from app.storage.rows import StudyRow
from app.storage.tables.studies import definitions, studies

_SELECT = select(*(studies.c[name] for name in StudyRow.__dataclass_fields__), Now())
_BY_ID = _SELECT.where(studies.c.id == bindparam("text"))
_BY_NAME = _SELECT.where(studies.c.name == bindparam("text"), studies.c.deleted_at.is_(None))
_LOCKING = {query: query.with_for_update(key_share=True) for query in (_BY_ID, _BY_NAME)}
_UPDATE = update(studies).where(studies.c.key == bindparam("which"))


def find(connection: Connection, text: str, *, lock: bool) -> tuple[StudyRow, datetime] | None:
    """The study with this id or name, and the time. A deleted one is found only by its id."""
    if not NAME_SHAPE.fullmatch(text):
        return None
    query, text = (_BY_ID, text.lower()) if UUID_SHAPE.fullmatch(text) else (_BY_NAME, text)
    row = connection.execute(_LOCKING[query] if lock else query, {"text": text}).first()
    return None if row is None else (_study(row), row[-1])


def page(
    connection: Connection,
    *,
    search: str,
    prefix: str,
    deleted: bool,
    before: int | None,
    limit: int,
) -> list[StudyRow]:
    """Newest first."""
    query = _SELECT.where(
        studies.c.deleted_at.is_not(None) if deleted else studies.c.deleted_at.is_(None)
    )
    if search:
        query = query.where(
            studies.c.name.icontains(search, autoescape=True) | (studies.c.id == search)
        )
    if prefix:
        # LIKE ignores letter case in SQLite.
        query = query.where(func.substr(studies.c.name, 1, len(prefix)) == prefix)
    if before is not None:
        query = query.where(studies.c.key < before)
    rows = connection.execute(query.order_by(studies.c.key.desc()).limit(limit))
    return [_study(row) for row in rows]


def insert(connection: Connection, study: StudyRow) -> bool:
    """Gives the study its key. False if its name or id is taken."""
    values = {name: value for name, value in vars(study).items() if name != "key"}
    statement = upsert(connection, studies).values(values).on_conflict_do_nothing()
    key = connection.execute(statement.returning(studies.c.key)).scalar()
    study.key = key or 0
    return key is not None


def save(connection: Connection, key: int, changes: dict[str, Any]) -> None:
    connection.execute(_UPDATE, {"which": key, **changes})


def undelete(connection: Connection, key: int) -> bool:
    """False if another study has taken the name; the transaction must then be abandoned."""
    try:
        save(connection, key, {"deleted_at": None})
    except IntegrityError:
        return False
    return True


def purge(connection: Connection, key: int) -> None:
    connection.execute(delete(studies).where(studies.c.key == key))


def with_overdue_leases(connection: Connection) -> list[str]:
    query = select(studies.c.id).where(
        studies.c.next_expiry_at <= Now(), studies.c.deleted_at.is_(None)
    )
    return list(connection.scalars(query.limit(100)))


def add_definition(
    connection: Connection, key: int, digest: str, document: dict[str, Any], now: datetime
) -> None:
    values = {"study_key": key, "digest": digest, "document": document, "created_at": now}
    connection.execute(upsert(connection, definitions).values(values).on_conflict_do_nothing())


def definition(connection: Connection, key: int, digest: str) -> dict[str, Any] | None:
    query = select(definitions.c.document).where(
        definitions.c.study_key == key, definitions.c.digest == digest
    )
    return connection.scalar(query)


def original_digest(connection: Connection, key: int) -> str:
    query = select(definitions.c.digest).where(definitions.c.study_key == key)
    return connection.execute(query.order_by(definitions.c.created_at).limit(1)).scalar_one()


def _study(row: AnyRow) -> StudyRow:
    return StudyRow(**dict(zip(StudyRow.__dataclass_fields__, row, strict=False)))
