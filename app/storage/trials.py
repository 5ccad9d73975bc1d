"""Queries on trials. Each that a request runs is answered from an index."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, func, insert, select, text
from sqlalchemy import update as update_statement

from app.domain.trials import HANDED_BACK, TrialState
from app.storage.columns import AnyRow, AnySelect
from app.storage.rows import TrialRow
from app.storage.tables.studies import trials

BATCH = 2_000
"""Rows or bound values in one statement."""

_OF_STUDY = trials.c.study_key == bindparam("study")
SELECT = select(*(trials.c[name] for name in TrialRow._fields)).where(_OF_STUDY)
_BY_NUMBER = SELECT.where(trials.c.number == bindparam("which"))
_INSERT = insert(trials)
_UPDATE = update_statement(trials).where(_OF_STUDY, trials.c.number == bindparam("which"))
_BEST = SELECT.where(trials.c.loss.is_not(None)).order_by(trials.c.loss, trials.c.number).limit(1)
_HOLDS_CLAIM = text(
    f"state NOT IN ({', '.join(repr(s.value) for s in sorted(HANDED_BACK))}) AND NOT excluded"
)
_FOR_MODELS = select(
    *trials.c["number", "state", "excluded", "params", "suggested_params", "metrics", "last_step"]
).where(_OF_STUDY)
_CHANGED = _FOR_MODELS.where(trials.c.updated_at > bindparam("since"))


def fetch(connection: Connection, query: AnySelect, study: int, **bound: Any) -> list[TrialRow]:
    return [TrialRow(*row) for row in connection.execute(query, {"study": study, **bound})]


def get(connection: Connection, study: int, number: int) -> TrialRow | None:
    return next(iter(fetch(connection, _BY_NUMBER, study, which=number)), None)


def get_many(connection: Connection, study: int, numbers: Sequence[int]) -> list[TrialRow]:
    """In the order asked for; unknown numbers are left out."""
    found = {
        trial.number: trial
        for batch in _batches(numbers)
        for trial in fetch(connection, SELECT.where(trials.c.number.in_(batch)), study)
    }
    return [found[number] for number in numbers if number in found]


def in_batches(
    connection: Connection, study: int, state: str | None = None
) -> Iterator[list[TrialRow]]:
    """All trials by number, without holding them all at once."""
    query = SELECT.where(trials.c.state == state) if state else SELECT
    for batch in _by_number(connection, query, study):
        yield [TrialRow(*row) for row in batch]


def add(connection: Connection, new: Sequence[TrialRow]) -> None:
    for batch in _batches(new):
        connection.execute(_INSERT, [trial._asdict() for trial in batch])


def update(connection: Connection, changes: Sequence[tuple[TrialRow, TrialRow]]) -> None:
    """Writes the fields that were replaced. By identity, since `True == 1` inside `params`."""
    replaced = {
        name
        for before, after in changes
        for name, old, new in zip(TrialRow._fields, before, after, strict=True)
        if old is not new
    }
    for batch in _batches(changes if replaced else []):
        rows = [
            {"study": after.study_key, "which": after.number}
            | {name: getattr(after, name) for name in replaced}
            for _, after in batch
        ]
        connection.execute(_UPDATE, rows)


def queued(connection: Connection, study: int, limit: int) -> list[TrialRow]:
    query = SELECT.where(trials.c.state == TrialState.QUEUED).order_by(trials.c.number)
    return fetch(connection, query.limit(limit), study)


def of_client(connection: Connection, study: int, client_id: str) -> list[TrialRow]:
    """That client's running trials, then its expired ones."""
    states = trials.c.state.in_([TrialState.RUNNING, TrialState.EXPIRED])
    found = fetch(connection, SELECT.where(trials.c.client_id == client_id, states), study)
    return sorted(found, key=lambda trial: (trial.state != TrialState.RUNNING, trial.number))


def overdue(connection: Connection, study: int, now: datetime) -> list[TrialRow]:
    return fetch(connection, SELECT.where(trials.c.lease_expires_at <= now), study)


def next_expiry(connection: Connection, study: int) -> datetime | None:
    expiry = trials.c.lease_expires_at
    query = select(func.min(expiry)).where(_OF_STUDY, expiry.is_not(None))
    return connection.scalar(query, {"study": study})


def best(connection: Connection, study: int) -> list[TrialRow]:
    return fetch(connection, _BEST, study)


def front(connection: Connection, study: int) -> list[TrialRow]:
    # Spelled as in the partial index; SQLite would not match `on_front = 1` to it.
    return fetch(connection, SELECT.where(text("on_front")).order_by(trials.c.number), study)


def eligible_metrics(connection: Connection, study: int, *, front_only: bool) -> Sequence[AnyRow]:
    """Number, metrics and `on_front` of the trials that may be best."""
    among = text("on_front") if front_only else trials.c.loss.is_not(None)
    query = select(*trials.c["number", "metrics", "on_front"]).where(_OF_STUDY, among)
    return connection.execute(query, {"study": study}).all()


def set_on_front(connection: Connection, study: int, flags: dict[int, bool]) -> None:
    if flags:
        rows = [{"study": study, "which": number, "on_front": on} for number, on in flags.items()]
        connection.execute(_UPDATE, rows)


def is_claimed(key: ColumnElement[str]) -> ColumnElement[bool]:
    """Whether a trial of the bound study holds the point, as run or as suggested."""
    # Counted, not EXISTS: Postgres would plan that as a join over all of the study's trials.
    holders = [
        select(func.count()).select_from(trials).where(_OF_STUDY, column == key, _HOLDS_CLAIM)
        for column in (trials.c.point_key, trials.c.suggested_key)
    ]
    return holders[0].scalar_subquery() + holders[1].scalar_subquery() > 0


def claimed(connection: Connection, study: int, keys: Collection[str]) -> set[str]:
    return {
        key
        for batch in _batches(list(keys))
        for column in (trials.c.point_key, trials.c.suggested_key)
        for key in connection.scalars(
            select(column).where(_OF_STUDY, column.in_(batch), _HOLDS_CLAIM), {"study": study}
        )
    }


def changed_since(
    connection: Connection, study: int, since: datetime | None
) -> Iterator[Sequence[AnyRow]]:
    """What a model needs of each trial written after that time, in batches."""
    if since:
        return connection.execute(_CHANGED, {"study": study, "since": since}).partitions(BATCH)
    return _by_number(connection, _FOR_MODELS, study)


def _by_number(connection: Connection, query: AnySelect, study: int) -> Iterator[Sequence[AnyRow]]:
    query = query.where(trials.c.number > bindparam("after")).order_by(trials.c.number)
    after = -1
    while batch := connection.execute(query.limit(BATCH), {"study": study, "after": after}).all():
        after = batch[-1].number
        yield batch


def refresh_statistics(connection: Connection) -> None:
    """While Postgres takes a study for empty, it may scan all its trials by the wrong index."""
    if connection.dialect.name == "postgresql":
        indexed = sorted({column.name for index in trials.indexes for column in index.columns})
        connection.execute(text(f"ANALYZE (SKIP_LOCKED) {trials.name} ({', '.join(indexed)})"))


def _batches(items: Sequence[Any]) -> Iterator[Sequence[Any]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))
