"""Which study needs a worker, who holds it, and which workers are alive."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    Column,
    Connection,
    Executable,
    bindparam,
    delete,
    exists,
    func,
    select,
    update,
)
from sqlalchemy.dialects import postgresql, sqlite

from app.storage.columns import AnyRow, AnySelect, Now
from app.storage.database import upsert
from app.storage.tables.model import fit_leases, workers
from app.storage.tables.studies import studies

_ANY_ALIVE = exists().where(workers.c.alive_until > Now())
# A worker that asks for work holds none: a lease in its name is left over from an outage.
_IS_ANOTHERS = (fit_leases.c.expires_at > Now()) & (fit_leases.c.worker_id != bindparam("worker"))
_IS_LEASED = exists().where(fit_leases.c.study_key == studies.c.key, _IS_ANOTHERS)
_RELEASE = delete(fit_leases).where(
    fit_leases.c.study_key == bindparam("study"), fit_leases.c.worker_id == bindparam("worker")
)
_SELECT_ANY_ALIVE = select(_ANY_ALIVE)
_PUBLICATIONS = select(studies.c.key, studies.c.publications, _ANY_ALIVE).where(
    studies.c.key.in_(bindparam("keys", expanding=True))
)


def _longest_waiting(due: Column[Any]) -> AnySelect:
    columns = studies.c.key, studies.c.id, due.label("due_at"), Now().label("now")
    return select(*columns).where(due.is_not(None), ~_IS_LEASED).order_by(due).limit(1)


def _acquiring(insert: postgresql.Insert | sqlite.Insert) -> Executable:
    lease = {name: insert.excluded[name] for name in ("worker_id", "expires_at")}
    taking_over = insert.on_conflict_do_update(
        index_elements=["study_key"], set_=lease, where=~_IS_ANOTHERS
    )
    return taking_over.returning(fit_leases.c.study_key)


_ACQUIRE = {
    "postgresql": _acquiring(postgresql.insert(fit_leases)),
    "sqlite": _acquiring(sqlite.insert(fit_leases)),
}
_NEXT_FIT = _longest_waiting(studies.c.fit_due_at)
_NEXT_DESCRIPTION = _longest_waiting(studies.c.describe_due_at)


def next_fit(connection: Connection, worker: str) -> AnyRow | None:
    """Key, id, due time and the time now, of the unleased study that is due first."""
    return connection.execute(_NEXT_FIT, {"worker": worker}).first()


def next_description(connection: Connection, worker: str) -> AnyRow | None:
    return connection.execute(_NEXT_DESCRIPTION, {"worker": worker}).first()


def acquire(connection: Connection, study: int, worker: str, until: datetime) -> bool:
    """False if another worker holds the study."""
    lease = {"study_key": study, "worker_id": worker, "expires_at": until, "worker": worker}
    return connection.execute(_ACQUIRE[connection.dialect.name], lease).first() is not None


def release(connection: Connection, study: int, worker: str) -> bool:
    """False if the lease had passed to another worker."""
    return connection.execute(_RELEASE, {"study": study, "worker": worker}).rowcount == 1


def renew(connection: Connection, study: int, worker: str, until: datetime) -> None:
    held = (fit_leases.c.study_key == study) & (fit_leases.c.worker_id == worker)
    connection.execute(update(fit_leases).where(held).values(expires_at=until))


def mark_alive(connection: Connection, worker: str, until: datetime, statistics: Any) -> None:
    values = {"alive_until": until, "statistics": statistics}
    statement = upsert(connection, workers).values(id=worker, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=values))


def retire(connection: Connection, worker: str) -> None:
    connection.execute(delete(fit_leases).where(fit_leases.c.worker_id == worker))
    connection.execute(delete(workers).where(workers.c.id == worker))


def drop_dead_workers(connection: Connection, now: datetime) -> None:
    connection.execute(delete(workers).where(workers.c.alive_until < now - timedelta(hours=1)))


def any_worker_alive(connection: Connection) -> bool:
    return connection.execute(_SELECT_ANY_ALIVE).scalar_one()


def live_workers(connection: Connection) -> Sequence[AnyRow]:
    """Id and statistics."""
    query = select(*workers.c["id", "statistics"]).where(workers.c.alive_until > Now())
    return connection.execute(query).all()


def publications(connection: Connection, keys: Collection[int]) -> dict[int, int]:
    """Each study's count of publications; empty if no worker is there to raise one."""
    rows = connection.execute(_PUBLICATIONS, {"keys": list(keys)})
    return {key: count for key, count, worker_alive in rows if worker_alive}


def backlog(connection: Connection) -> AnyRow:
    """How many studies are due a fit, since when, their largest lag, and the time now."""
    lag = studies.c.data_version - studies.c.model_version
    query = select(func.count(), func.min(studies.c.fit_due_at), func.max(lag), Now())
    return connection.execute(query.where(studies.c.fit_due_at <= Now())).one()
