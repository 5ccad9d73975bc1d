"""Queries on studies and their definitions."""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from hashlib import blake2b
from itertools import islice
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Executable,
    Text,
    bindparam,
    delete,
    func,
    literal_column,
    or_,
    select,
    type_coerce,
    update,
)
from sqlalchemy.exc import IntegrityError

from app.domain.definition import NAME_SHAPE, UUID_SHAPE
from app.storage.columns import AnyRow, JsonText, Now
from app.storage.database import upsert
from app.storage.rows import CandidateList, Counters, ModelStatus, StudyRow
from app.storage.schema import definitions, large_fields, studies
from app.storage.signals import Channel

_LARGE_FIELD_BYTES = 1024

*_OWN, _, _, _ = StudyRow.__annotations__
_COUNTERS, _MODEL = list(Counters.__annotations__), list(ModelStatus.__annotations__)
_SELECT = select(*studies.c[*_OWN, *_COUNTERS, *_MODEL, "default_list"], Now())
_BY_ID = _SELECT.where(studies.c.id == bindparam("text"))
_BY_NAME = _SELECT.where(studies.c.name == bindparam("text"), studies.c.deleted_at.is_(None))
_LOCKING = {query: query.with_for_update(key_share=True) for query in (_BY_ID, _BY_NAME)}
_UPDATE = update(studies).where(studies.c.key == bindparam("which"))
_ANNOUNCED = {
    "fit_due_at": Channel.WORK,
    "analysis_due_at": Channel.WORK,
    "publications": Channel.PUBLISHED,
}


def find(connection: Connection, text: str, *, lock: bool) -> tuple[StudyRow, datetime] | None:
    """Return the study with this id or name, and the time. Only an id finds a deleted one."""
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
    """Return the matching studies whose keys are below `before`, newest first."""
    query = _SELECT.where(
        studies.c.deleted_at.is_not(None) if deleted else studies.c.deleted_at.is_(None),
    )
    if search:
        query = query.where(
            studies.c.name.icontains(search, autoescape=True) | (studies.c.id == search)
        )
    if prefix:
        query = query.where(_name_starts(prefix))
    if before is not None:
        query = query.where(studies.c.key < before)
    query = query.order_by(studies.c.key.desc())
    if not tags:
        return [_study(row) for row in connection.execute(query.limit(limit))]
    # Compared here, since SQLite ignores the case of ASCII letters only.
    wanted = {tag.casefold() for tag in tags}
    tagged = query.with_only_columns(*studies.c["key", "tags"]).where(studies.c.tags != [])
    found = connection.execute(tagged).all()
    keys = (key for key, own in found if wanted <= {tag.casefold() for tag in own})
    return by_key(connection, list(islice(keys, limit)))


def named_like(
    connection: Connection, starts: Sequence[str], prefix: str, limit: int
) -> list[StudyRow]:
    """Return the studies whose names start with the prefix and one of `starts`, newest first."""
    query = _SELECT.where(
        studies.c.deleted_at.is_(None), _name_starts(prefix), or_(*map(_name_starts, starts))
    )
    return list(map(_study, connection.execute(query.order_by(studies.c.key.desc()).limit(limit))))


def by_key(connection: Connection, keys: Sequence[int]) -> list[StudyRow]:
    """Return the studies in the order asked for, without the keys that are unknown."""
    rows = connection.execute(_SELECT.where(studies.c.key.in_(keys)))
    found = {study.key: study for study in map(_study, rows)}
    return [found[key] for key in keys if key in found]


def dependent_ids(connection: Connection, key: int) -> list[str]:
    """Return the ids of the studies that have this one among their sources, deleted ones too."""
    may_hold = type_coerce(studies.c.sources, Text).contains(str(key))
    rows = connection.execute(select(studies.c.id, studies.c.sources).where(may_hold))
    return [row.id for row in rows if key in row.sources]


def insert(connection: Connection, study: StudyRow) -> bool:
    """Insert the study and set its key. Returns False if its name or id is taken."""
    values = {name: value for name, value in columns(study).items() if name != "key"}
    statement = upsert(connection, studies).values(values).on_conflict_do_nothing()
    key = connection.execute(statement.returning(studies.c.key)).scalar()
    study.key = key or 0
    return key is not None


def columns(study: StudyRow) -> dict[str, Any]:
    """Return the row's values as they are now, by column."""
    own = {name: getattr(study, name) for name in _OWN}
    own["default_list"] = dict(vars(study.default_list))
    return own | vars(study.counters) | vars(study.model)


def save(connection: Connection, study: StudyRow, before: dict[str, Any], now: datetime) -> None:
    """Write the values that differ from an earlier result of `columns`.

    The commit then wakes the workers or the waiting requests that the change concerns.
    """
    if changes := {name: new for name, new in columns(study).items() if new != before[name]}:
        channels = frozenset(channel for name, channel in _ANNOUNCED.items() if changes.get(name))
        statement = _notifying(channels) if connection.dialect.name == "postgresql" else _UPDATE
        connection.execute(statement, changes | {"which": study.key, "updated_at": now})


@cache
def _notifying(channels: frozenset[Channel]) -> Executable:
    calls = (f"pg_notify('{channel}', key || ' ' || publications)" for channel in channels)
    return _UPDATE.returning(*map(literal_column, calls)) if channels else _UPDATE


def undelete(connection: Connection, key: int) -> bool:
    """Undelete the study. Returns False if its name is taken; the caller must then roll back."""
    try:
        connection.execute(_UPDATE, {"which": key, "deleted_at": None})
    except IntegrityError:
        return False
    return True


def purge(connection: Connection, key: int) -> None:
    """Delete the study and, by cascade, all that belongs to it."""
    connection.execute(delete(studies).where(studies.c.key == key))


def with_overdue_leases(connection: Connection) -> list[str]:
    """Return the ids of up to 100 studies in which a lease may have run out."""
    query = select(studies.c.id).where(
        studies.c.next_expiry_at <= Now(),
        studies.c.deleted_at.is_(None),
    )
    return list(connection.scalars(query.limit(100)))


class EncodedDefinition(NamedTuple):
    """A definition's document as it is stored, with its parameters' large fields taken out."""

    rest: str
    places: list[tuple[str, str, str]]
    """The parameter, field and digest of each large field."""
    values: dict[str, str]
    """The large fields' JSON, by digest."""


def encode_definition(document: dict[str, Any]) -> EncodedDefinition:
    """Prepare a document for storing. With descriptors this is slow, so do it before a write."""
    parameters = {name: dict(each) for name, each in document["parameters"].items()}
    places, values = [], {}
    for name, parameter in parameters.items():
        for field, value in parameter.items():
            if len(text := JsonText.encode(value)) > _LARGE_FIELD_BYTES:
                digest = blake2b(text.encode(), digest_size=16).hexdigest()
                parameter[field], values[digest] = None, text
                places.append((name, field, digest))
    return EncodedDefinition(JsonText.encode(document | {"parameters": parameters}), places, values)


def add_definition(
    connection: Connection,
    key: int,
    digest: str,
    encoded: EncodedDefinition,
    now: datetime,
) -> None:
    """Store a definition, unless the study has had it. Known large fields are not stored again."""
    rest, places, values = encoded
    row = {"digest": digest, "document": type_coerce(rest, Text), "large_fields": places or None}
    statement = upsert(connection, definitions).values(study_key=key, created_at=now, **row)
    connection.execute(statement.on_conflict_do_nothing())
    if values:
        stored = select(large_fields.c.digest).where(large_fields.c.study_key == key)
        for new in values.keys() - set(connection.scalars(stored)):
            field = {"study_key": key, "digest": new, "value": values[new]}
            connection.execute(large_fields.insert(), field)


def definition(connection: Connection, key: int, digest: str) -> dict[str, Any] | None:
    """Return the whole document of one of the study's definitions; None if it was purged."""
    found = _definitions(connection, key, definitions.c.digest == digest)
    return found[0][1] if found else None


def definition_history(
    connection: Connection, key: int
) -> list[tuple[str, dict[str, Any], datetime]]:
    """Return the digest, document and time of each definition, the original first.

    A large field that several documents have is one object in all of them.
    """
    return _definitions(connection, key)


def _definitions(
    connection: Connection, key: int, *conditions: ColumnElement[bool]
) -> list[tuple[str, dict[str, Any], datetime]]:
    query = select(definitions).where(definitions.c.study_key == key, *conditions)
    rows = connection.execute(query.order_by(definitions.c.created_at)).all()
    values: dict[str, Any] = {}
    for row in rows:
        for name, field, digest in row.large_fields or ():
            if digest not in values:
                which = (large_fields.c.study_key == key) & (large_fields.c.digest == digest)
                if (text := connection.scalar(select(large_fields.c.value).where(which))) is None:
                    return []  # purged between the two queries
                values[digest] = json.loads(text)
            row.document["parameters"][name][field] = values[digest]
    return [(row.digest, row.document, row.created_at) for row in rows]


def digests(connection: Connection, key: int, until: datetime | None = None) -> Sequence[str]:
    """Return the digests of the definitions that the study has had, the original first."""
    query = select(definitions.c.digest).where(definitions.c.study_key == key)
    if until:
        query = query.where(definitions.c.created_at <= until)
    return connection.scalars(query.order_by(definitions.c.created_at)).all()


def _name_starts(start: str) -> ColumnElement[bool]:
    """Compare letter case too, which SQLite's LIKE would not."""
    return func.substr(studies.c.name, 1, len(start)) == start


def _study(row: AnyRow) -> StudyRow:
    own, model = len(_OWN), len(_OWN) + len(_COUNTERS)
    parts = Counters(*row[own:model]), ModelStatus(*row[model:-2]), CandidateList(**row[-2])
    return StudyRow(*row[:own] + parts)
