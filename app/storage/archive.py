"""Queries for imports, exports and restores."""

import secrets
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, func, insert, select, update

from app.storage.columns import AnySelect
from app.storage.rows import TrialRow
from app.storage.schema import definitions, idempotency_records, progress, rungs, trials
from app.storage.trials import SELECT, batches, fetch, in_batches

# Imports and restores leave idempotency records that never expire. Their keys start so:
IMPORT = "import:"
"""A file's digest, with the fingerprints of its rows."""
ORIGIN = "origin:"
"""The id of a study that this one was restored from, with the number of trials that it had."""
AWAITED = "source:"
"""The id of a source that a restore did not find, with its name and what then named it."""

Curve = dict[str, list[dict[str, Any]]]
"""A trial's `progress` reports and `rungs`, as an export lists them."""

_RECORD = idempotency_records.c
_CURVE_TABLES = {
    "progress": (progress, ("step", "metrics", "reported_at")),
    "rungs": (rungs, ("rung", "losses")),
}


def records(connection: Connection, study: int, kind: str) -> list[tuple[str, Any]]:
    """Return the subject and the content of each record of that kind; imports in their order."""
    query = _of_kind(select(idempotency_records), study, kind).order_by(_RECORD.key)
    return [(row.request_digest, row.answer) for row in connection.execute(query)]


def count_records(connection: Connection, study: int, kind: str) -> int:
    """Count the records of that kind."""
    return connection.execute(_of_kind(select(func.count()), study, kind)).scalar_one()


def _of_kind(query: AnySelect, study: int, kind: str) -> AnySelect:
    is_lasting = _RECORD.expires_at.is_(None)
    return query.where(_RECORD.study_key == study, is_lasting, _RECORD.key.startswith(kind))


def add_records(connection: Connection, study: int, kind: str, contents: Mapping[str, Any]) -> None:
    """Store a record of that kind for each subject."""
    for subject, content in contents.items():
        _add_record(connection, study, kind + subject, subject, content)


def add_imports(
    connection: Connection, study: int, now: datetime, imports: Iterable[tuple[str, list[str]]]
) -> None:
    """Store the records of imports, in that order. One file may have several."""
    for index, (file, rows) in enumerate(imports):
        key = f"{IMPORT}{now:%Y%m%d%H%M%S%f}{index:09}{secrets.token_hex(4)}"
        _add_record(connection, study, key, file, rows)


def _add_record(connection: Connection, study: int, key: str, subject: str, content: Any) -> None:
    row = {"study_key": study, "key": key, "request_digest": subject, "answer": content}
    connection.execute(insert(idempotency_records), row)


def drop_records(connection: Connection, study: int, kind: str, subjects: Iterable[str]) -> None:
    """Delete the records of that kind about these subjects."""
    is_meant = _RECORD.key.in_([kind + subject for subject in subjects])
    connection.execute(delete(idempotency_records).where(_RECORD.study_key == study, is_meant))


def studies_with(connection: Connection, kind: str, subjects: Iterable[str]) -> Sequence[int]:
    """Return the keys of the studies that have one of these records, the newest first."""
    is_meant = _RECORD.key.in_([kind + subject for subject in subjects])
    query = select(_RECORD.study_key).where(_RECORD.expires_at.is_(None), is_meant)
    return connection.scalars(query.distinct().order_by(_RECORD.study_key.desc())).all()


def in_states(connection: Connection, study: int, states: Collection[str]) -> Iterator[TrialRow]:
    """Yield the trials in those states, or all if none is given, by number."""
    only = next(iter(states)) if len(states) == 1 else None
    for batch in in_batches(connection, study, only):
        yield from (trial for trial in batch if not states or trial.state in states)


def at_points(connection: Connection, study: int, keys: Collection[str]) -> Iterator[TrialRow]:
    """Yield the trials that have those point keys; those of one point by number."""
    for batch in batches(keys):
        found = fetch(connection, SELECT.where(trials.c.point_key.in_(batch)), study)
        yield from sorted(found, key=lambda trial: trial.number)


def curves(connection: Connection, study: int, first: int, last: int) -> dict[int, Curve]:
    """Return the curves of a run of trials, by number."""
    found: dict[int, Curve] = defaultdict(lambda: defaultdict(list))
    for name, (table, fields) in _CURVE_TABLES.items():
        query = select(table.c.number, *table.c[fields]).order_by(
            table.c.number, table.c[fields[0]]
        )
        query = query.where(table.c.study_key == study, table.c.number.between(first, last))
        for number, *values in connection.execute(query):
            found[number][name].append(dict(zip(fields, values, strict=True)))
    return found


def add_curves(connection: Connection, study: int, by_number: Mapping[int, Curve]) -> None:
    """Store curves, as `curves` gives them."""
    for name, (table, _) in _CURVE_TABLES.items():
        items = ((number, each) for number, curve in by_number.items() for each in curve[name])
        for batch in batches(items):
            rows = [each | {"study_key": study, "number": number} for number, each in batch]
            connection.execute(insert(table), rows)


def drop_definitions(connection: Connection, study: int) -> None:
    """Delete the study's definitions, so that they can be stored with their own times."""
    connection.execute(delete(definitions).where(definitions.c.study_key == study))


def backdate(connection: Connection, study: int, times: Mapping[int, datetime]) -> None:
    """Set the time of each numbered trial's last change."""
    is_meant = trials.c.study_key == study, trials.c.number == bindparam("which")
    rows = [{"which": number, "updated_at": time} for number, time in times.items()]
    connection.execute(update(trials).where(*is_meant), rows)
