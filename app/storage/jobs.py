"""The queue of fit jobs, the leases on them, and the workers' heartbeats."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import (
    Connection,
    Executable,
    bindparam,
    case,
    delete,
    exists,
    false,
    func,
    select,
    true,
    union_all,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

from app.storage.columns import AnyRow, AnySelect, Now
from app.storage.database import replace_row
from app.storage.schema import fit_leases, studies, workers


class DueJob(NamedTuple):
    """A study that is due a fit, or an analysis alone."""

    key: int
    id: str
    search_version: int
    is_analysis: bool
    is_awaited: bool
    due_at: datetime
    now: datetime


_HEAD = 4
_HEAD_START = timedelta(minutes=1)
_ANY_ALIVE = exists().where(workers.c.alive_until > Now())
_IS_LEASED = exists().where(
    fit_leases.c.study_key == studies.c.key, fit_leases.c.expires_at > Now()
)
_IS_AWAITED = studies.c.is_awaited | studies.c.analysis_wanted
_IS_OURS = (fit_leases.c.study_key == bindparam("study")) & (
    fit_leases.c.worker_id == bindparam("worker")
)
_HOLDS, _RELEASE = select(exists().where(_IS_OURS)), delete(fit_leases).where(_IS_OURS)
_SELECT_ANY_ALIVE = select(_ANY_ALIVE)
_PUBLICATIONS = select(studies.c.key, studies.c.publications, _ANY_ALIVE).where(
    studies.c.key.in_(bindparam("keys", expanding=True))
)


def _queue(*, is_analysis: bool = False, is_awaited: bool = False) -> AnySelect:
    due = studies.c.analysis_due_at if is_analysis else studies.c.fit_due_at
    seconds = studies.c.analysis_seconds if is_analysis else studies.c.fit_seconds
    flags = (true() if each else false() for each in (is_analysis, is_awaited))
    query = select(*studies.c["key", "id", "search_version"], *flags, due, Now())
    query = query.where(due.is_not(None), seconds <= bindparam("longest"))
    return query.where(~_IS_LEASED, studies.c.deleted_at.is_(None)).order_by(due).limit(_HEAD)


def _acquiring(insert: postgresql.Insert | sqlite.Insert) -> Executable:
    is_anothers = fit_leases.c.worker_id != insert.excluded.worker_id
    lease = {name: insert.excluded[name] for name in ("worker_id", "expires_at")}
    taking_over = insert.on_conflict_do_update(
        index_elements=["study_key"],
        set_=lease | {"abandoned": case((is_anothers, fit_leases.c.abandoned + 1), else_=0)},
        where=fit_leases.c.expires_at <= Now(),
    )
    return taking_over.returning(fit_leases.c.abandoned)


_ACQUIRE = {
    "postgresql": _acquiring(postgresql.insert(fit_leases)),
    "sqlite": _acquiring(sqlite.insert(fit_leases)),
}
_QUEUES = (
    _queue(is_awaited=True).where(_IS_AWAITED),
    _queue().where(~_IS_AWAITED),
    _queue(is_analysis=True).where(studies.c.fit_failures == 0),
)
_HEADS = union_all(*(queue.subquery().select() for queue in _QUEUES))


def next_up(connection: Connection, longest: float = 1e9) -> list[DueJob]:
    """Return the next jobs of unleased studies whose last job took at most `longest` seconds.

    Fits come before analyses, the longest due first, and one that a request waits for has a head
    start. Some may not be due yet.
    """
    heads = (DueJob(*row) for row in connection.execute(_HEADS, {"longest": longest}))
    return sorted(heads, key=lambda x: (x.is_analysis, x.due_at - x.is_awaited * _HEAD_START))


def acquire(connection: Connection, study: int, worker: str, until: datetime) -> int | None:
    """Take the lease. Returns how many workers in a row abandoned it, or None if it is held."""
    lease = {"study_key": study, "worker_id": worker, "expires_at": until, "abandoned": 0}
    return connection.scalar(_ACQUIRE[connection.dialect.name], lease)


def holds(connection: Connection, study: int, worker: str) -> bool:
    """Whether the lease is still this worker's."""
    return bool(connection.scalar(_HOLDS, {"study": study, "worker": worker}))


def release(connection: Connection, study: int, worker: str) -> bool:
    """End the lease. Returns False if it had passed to another worker."""
    return connection.execute(_RELEASE, {"study": study, "worker": worker}).rowcount == 1


def renew(connection: Connection, held: Collection[int], worker: str, until: datetime) -> None:
    """Extend the worker's leases on those studies."""
    ours = fit_leases.c.study_key.in_(held) & (fit_leases.c.worker_id == worker)
    connection.execute(update(fit_leases).where(ours).values(expires_at=until))


def mark_alive(connection: Connection, worker: str, until: datetime, statistics: Any) -> None:
    """Store a worker's heartbeat."""
    replace_row(connection, workers, id=worker, alive_until=until, statistics=statistics)


def retire(connection: Connection, worker: str) -> None:
    """Remove a worker. Its leases expire but stay, so that they count as abandoned."""
    ours = fit_leases.c.worker_id == worker
    connection.execute(update(fit_leases).where(ours).values(expires_at=Now()))
    connection.execute(delete(workers).where(workers.c.id == worker))


def drop_dead_workers(connection: Connection, now: datetime) -> None:
    """Delete heartbeats and leases that expired long ago."""
    long_ago = now - timedelta(hours=1)
    connection.execute(delete(workers).where(workers.c.alive_until < long_ago))
    connection.execute(delete(fit_leases).where(fit_leases.c.expires_at < long_ago))


def any_worker_alive(connection: Connection) -> bool:
    """Whether any worker's heartbeat still holds."""
    return connection.execute(_SELECT_ANY_ALIVE).scalar_one()


def live_workers(connection: Connection) -> Sequence[AnyRow]:
    """Return each live worker's id and statistics."""
    query = select(*workers.c["id", "statistics"]).where(workers.c.alive_until > Now())
    return connection.execute(query).all()


def publications(connection: Connection, keys: Collection[int]) -> dict[int, int]:
    """Return each study's count of publications; nothing if no worker is there to raise one."""
    rows = connection.execute(_PUBLICATIONS, {"keys": list(keys)})
    return {key: count for key, count, worker_alive in rows if worker_alive}


def backlog(connection: Connection) -> AnyRow:
    """Return how many studies are due a fit, since when, their largest lag, and the time now."""
    lag = studies.c.data_version - studies.c.model_version
    query = select(func.count(), func.min(studies.c.fit_due_at), func.max(lag), Now())
    return connection.execute(query.where(studies.c.fit_due_at <= Now())).one()
