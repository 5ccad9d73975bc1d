"""Queries on trials. Each that a request runs is answered from an index."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from sqlalchemy import (
    ColumnElement,
    Connection,
    bindparam,
    case,
    func,
    insert,
    select,
    text,
    union_all,
)
from sqlalchemy import update as update_statement

from app.domain.trials import HANDED_BACK, TrialState
from app.storage.columns import AnyRow, AnySelect
from app.storage.rows import TrialRow
from app.storage.schema import trials

Item = TypeVar("Item")

BATCH = 2_000
"""Rows or bound values in one statement."""

_OF_STUDY = trials.c.study_key == bindparam("study")
SELECT = select(*(trials.c[name] for name in TrialRow._fields)).where(_OF_STUDY)
_BY_NUMBER = SELECT.where(trials.c.number == bindparam("which"))
_BY_NUMBERS = SELECT.where(trials.c.number.in_(bindparam("which", expanding=True)))
_INSERT = insert(trials)
_UPDATE = update_statement(trials).where(_OF_STUDY, trials.c.number == bindparam("which"))
# To models and to `best`, a result that is not confirmed is the same as an excluded one.
_IS_LEFT_OUT = (trials.c.excluded | trials.c.unconfirmed.is_not(None)).label("excluded")
_RESULTS = select(
    *trials.c["number", "state"],
    _IS_LEFT_OUT,
    *trials.c["params", "metrics", "loss", "sem", "censored", "block"],
).where(_OF_STUDY)
_BEST = _RESULTS.where(trials.c.loss.is_not(None)).order_by(trials.c.loss, trials.c.number).limit(1)
_HOLDS_CLAIM = text(
    f"state NOT IN ({', '.join(repr(s.value) for s in sorted(HANDED_BACK))}) AND NOT excluded"
)
_CLAIMED = union_all(
    *(
        select(column).where(_OF_STUDY, column.in_(bindparam("keys", expanding=True)), _HOLDS_CLAIM)
        for column in (trials.c.point_key, trials.c.suggested_key)
    )
)
_FOR_MODELS = select(
    *trials.c["number", "state"],
    _IS_LEFT_OUT,
    *trials.c["params", "suggested_params", "metrics", "last_step"],
    case((~trials.c.cost_estimated, trials.c.cost)).label("cost"),  # not the model's own estimates
    *trials.c["prediction", "rule", "sem", "censored", "block"],
).where(_OF_STUDY)


def fetch(connection: Connection, query: AnySelect, study: int, **bound: Any) -> list[TrialRow]:
    """Run a query that is built on `SELECT`."""
    return [TrialRow(*row) for row in connection.execute(query, {"study": study, **bound})]


def get(connection: Connection, study: int, number: int) -> TrialRow | None:
    """Return the trial with that number, or None."""
    return next(iter(fetch(connection, _BY_NUMBER, study, which=number)), None)


def get_many(connection: Connection, study: int, numbers: Sequence[int]) -> list[TrialRow]:
    """Return the trials in the order asked for, without the numbers that are unknown."""
    found = {
        trial.number: trial
        for batch in batches(numbers)
        for trial in fetch(connection, _BY_NUMBERS, study, which=batch)
    }
    return [found[number] for number in numbers if number in found]


def in_batches(
    connection: Connection, study: int, state: str | None = None, size: int = BATCH
) -> Iterator[list[TrialRow]]:
    """Yield all trials, or those in one state, by number."""
    query = SELECT.where(trials.c.state == state) if state else SELECT
    for batch in _by_number(connection, query, study, size):
        yield [TrialRow(*row) for row in batch]


def add(connection: Connection, new: Sequence[TrialRow]) -> None:
    """Insert the trials."""
    for batch in batches(new):
        # Most columns are null in all of them, and binding those is much of an insert's time.
        columns = zip(TrialRow._fields, zip(*batch, strict=True), strict=True)
        used = {name: values for name, values in columns if values.count(None) < len(batch)}
        rows = [dict(zip(used, row, strict=True)) for row in zip(*used.values(), strict=True)]
        connection.execute(_INSERT, rows)


def update(connection: Connection, changes: Sequence[tuple[TrialRow, TrialRow]]) -> None:
    """Write the fields that were replaced."""
    # By identity, since `True == 1` inside `params`.
    replaced = {
        name
        for before, after in changes
        for name, old, new in zip(TrialRow._fields, before, after, strict=True)
        if old is not new
    }
    if replaced:
        rows = [
            {"study": trial.study_key, "which": trial.number}
            | {name: getattr(trial, name) for name in replaced}
            for _, trial in changes
        ]
        connection.execute(_UPDATE, rows)


def of_client(connection: Connection, study: int, client_id: str) -> list[TrialRow]:
    """Return that client's running trials, then its expired ones."""
    states = trials.c.state.in_([TrialState.RUNNING, TrialState.EXPIRED])
    found = fetch(connection, SELECT.where(trials.c.client_id == client_id, states), study)
    return sorted(found, key=lambda trial: (trial.state != TrialState.RUNNING, trial.number))


def queued_confirmations(connection: Connection, study: int) -> list[TrialRow]:
    """Return the runs of confirmations that have not been handed out, by number."""
    query = SELECT.where(trials.c.confirmation.is_not(None), trials.c.state == TrialState.QUEUED)
    return fetch(connection, query.order_by(trials.c.number), study)


def has_block(connection: Connection, study: int, block: str) -> bool:
    """Return whether a trial is in that block."""
    query = select(trials.c.number).where(_OF_STUDY, trials.c.block == block).limit(1)
    return connection.scalar(query, {"study": study}) is not None


def blocks(connection: Connection, study: int) -> set[str]:
    """Return the names of the blocks that trials are in."""
    query = select(trials.c.block).where(_OF_STUDY, trials.c.block.is_not(None)).distinct()
    return set(connection.scalars(query, {"study": study}))


def overdue(connection: Connection, study: int, now: datetime) -> list[TrialRow]:
    """Return the running trials whose leases have run out."""
    return fetch(connection, SELECT.where(trials.c.lease_expires_at <= now), study)


def next_expiry(connection: Connection, study: int) -> datetime | None:
    """Return the time at which the first lease runs out, or None if there is no lease."""
    expiry = trials.c.lease_expires_at
    query = select(func.min(expiry)).where(_OF_STUDY, expiry.is_not(None))
    return connection.scalar(query, {"study": study})


def best(connection: Connection, study: int) -> Sequence[AnyRow]:
    """Return the trial with the lowest loss, if any, as `results_since` gives it."""
    return connection.execute(_BEST, {"study": study}).all()


def total_cost(connection: Connection, study: int) -> float:
    """Return the sum of the costs of the trials that are not excluded."""
    query = select(func.sum(trials.c.cost)).where(_OF_STUDY, ~trials.c.excluded)
    return connection.scalar(query, {"study": study}) or 0.0


def is_claimed(key: ColumnElement[str]) -> ColumnElement[bool]:
    """Return the condition that a trial of the bound study has the point, as run or suggested."""
    # Counted, not EXISTS: Postgres would plan that as a join over all of the study's trials.
    holders = [
        select(func.count()).select_from(trials).where(_OF_STUDY, column == key, _HOLDS_CLAIM)
        for column in (trials.c.point_key, trials.c.suggested_key)
    ]
    return holders[0].scalar_subquery() + holders[1].scalar_subquery() > 0


def claimed(connection: Connection, study: int, keys: Collection[str]) -> set[str]:
    """Return those of the points' keys that a trial has, as run or as suggested."""
    return {
        key
        for batch in batches(keys)
        for key in connection.scalars(_CLAIMED, {"study": study, "keys": batch})
    }


def observations_since(
    connection: Connection, study: int, since: datetime | None
) -> Iterator[Sequence[AnyRow]]:
    """Yield what a model needs of each trial written after that time, in batches."""
    return _since(connection, _FOR_MODELS, study, since)


def results_since(
    connection: Connection, study: int, since: datetime | None
) -> Iterator[Sequence[AnyRow]]:
    """Yield what `best` needs of each trial written after that time, in batches."""
    return _since(connection, _RESULTS, study, since)


def _since(
    connection: Connection, query: AnySelect, study: int, since: datetime | None
) -> Iterator[Sequence[AnyRow]]:
    if since is None:
        return _by_number(connection, query, study, BATCH)
    rows = connection.execute(_changed(query), {"study": study, "since": since}).all()
    return batches(rows)


@cache
def _changed(query: AnySelect) -> AnySelect:
    return query.where(trials.c.updated_at > bindparam("since"))


def _by_number(
    connection: Connection, query: AnySelect, study: int, size: int
) -> Iterator[Sequence[AnyRow]]:
    query = query.where(trials.c.number > bindparam("after")).order_by(trials.c.number).limit(size)
    after = -1
    while batch := connection.execute(query, {"study": study, "after": after}).all():
        after = batch[-1].number
        yield batch


def batches(items: Iterable[Item], size: int | None = None) -> Iterator[list[Item]]:
    """Yield the items in lists of that size, or of `BATCH`."""
    remaining = iter(items)
    while batch := list(islice(remaining, size or BATCH)):
        yield batch
