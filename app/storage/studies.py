"""Queries on studies and their definitions."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    delete,
    func,
    or_,
    select,
    type_coerce,
    update,
)
from sqlalchemy.dialects.postgresql import JSONB
from sqlalchemy.exc import IntegrityError

from app.domain.definition import NAME_SHAPE, UUID_SHAPE
from app.storage.columns import AnyRow, Now
from app.storage.database import upsert
from app.storage.rows import HIDDEN, StudyRow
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
    tags: Sequence[str],
    prefix: str,
    deleted: bool,
    before: int | None,
    limit: int,
) -> list[StudyRow]:
    """Newest first."""
    query = _SELECT.where(
        studies.c.deleted_at.is_not(None) if deleted else studies.c.deleted_at.is_(None),
        studies.c.state != HIDDEN,
        *(_has_tag(connection, tag) for tag in tags),
    )
    if search:
        query = query.where(
            studies.c.name.icontains(search, autoescape=True) | (studies.c.id == search)
        )
    if prefix:
        query = query.where(_name_starts(prefix))
    if before is not None:
        query = query.where(studies.c.key < before)
    rows = connection.execute(query.order_by(studies.c.key.desc()).limit(limit))
    return [_study(row) for row in rows]


def named_like(
    connection: Connection, starts: Sequence[str], prefix: str, limit: int
) -> list[StudyRow]:
    """Newest first, those whose names start with the prefix and with one of `starts`."""
    query = _SELECT.where(
        studies.c.deleted_at.is_(None), _name_starts(prefix), or_(*map(_name_starts, starts))
    )
    return list(map(_study, connection.execute(query.order_by(studies.c.key.desc()).limit(limit))))


def by_key(connection: Connection, keys: Sequence[int]) -> list[StudyRow]:
    """In the order asked for; unknown keys are left out."""
    rows = connection.execute(_SELECT.where(studies.c.key.in_(keys)))
    found = {study.key: study for study in map(_study, rows)}
    return [found[key] for key in keys if key in found]


def insert(connection: Connection, study: StudyRow) -> bool:
    """Gives the study its key. False if its name or id is taken."""
    values = {name: value for name, value in vars(study).items() if name != "key"}
    statement = upsert(connection, studies).values(values).on_conflict_do_nothing()
    key = connection.execute(statement.returning(studies.c.key)).scalar()
    study.key = key or 0
    return key is not None


def save(connection: Connection, key: int, changes: dict[str, Any]) -> None:
    connection.execute(_UPDATE, {"which": key, **changes})


def save_if_unique(connection: Connection, key: int, changes: dict[str, Any]) -> bool:
    """False if another study has taken the name; the transaction must then be abandoned."""
    try:
        save(connection, key, changes)
    except IntegrityError:
        return False
    return True


def purge(connection: Connection, key: int) -> None:
    connection.execute(delete(studies).where(studies.c.key == key))


def with_overdue_leases(connection: Connection) -> list[str]:
    query = select(studies.c.id).where(
        studies.c.next_expiry_at <= Now(),
        studies.c.deleted_at.is_(None),
        studies.c.held_by.is_(None),
    )
    return list(connection.scalars(query.limit(100)))


def add_definition(
    connection: Connection, key: int, digest: str, document: dict[str, Any] | str, now: datetime
) -> None:
    """A string is the document's JSON."""
    stored = type_coerce(document, Text) if isinstance(document, str) else document
    values = {"study_key": key, "digest": digest, "document": stored, "created_at": now}
    connection.execute(upsert(connection, definitions).values(values).on_conflict_do_nothing())


def definition(connection: Connection, key: int, digest: str) -> dict[str, Any] | None:
    query = select(definitions.c.document).where(
        definitions.c.study_key == key, definitions.c.digest == digest
    )
    return connection.scalar(query)


def digests(connection: Connection, key: int, until: datetime | None = None) -> Sequence[str]:
    """Of the definitions that the study has had, the original first."""
    query = select(definitions.c.digest).where(definitions.c.study_key == key)
    if until:
        query = query.where(definitions.c.created_at <= until)
    return connection.scalars(query.order_by(definitions.c.created_at)).all()


def _name_starts(start: str) -> ColumnElement[bool]:
    """LIKE would ignore letter case in SQLite."""
    return func.substr(studies.c.name, 1, len(start)) == start


def _has_tag(connection: Connection, tag: str) -> ColumnElement[bool]:
    if connection.dialect.name == "postgresql":
        return cast(studies.c.tags, JSONB).has_key(tag)
    tags = func.json_each(studies.c.tags).table_valued("value")
    return select(tags).where(tags.c.value == tag).exists()


def _study(row: AnyRow) -> StudyRow:
    return StudyRow(**dict(zip(StudyRow.__dataclass_fields__, row, strict=False)))
