"""Learning curves, and the rungs of early stopping."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, select

from app.storage.columns import AnyRow
from app.storage.database import upsert
from app.storage.tables.progress import progress, rungs

_RIVALS = 1_000


def put(
    connection: Connection,
    study: int,
    number: int,
    step: int,
    metrics: dict[str, float],
    now: datetime,
) -> None:
    report = {"metrics": metrics, "reported_at": now}
    statement = upsert(connection, progress).values(
        study_key=study, number=number, step=step, **report
    )
    connection.execute(
        statement.on_conflict_do_update(index_elements=progress.primary_key, set_=report)
    )


def curve(connection: Connection, study: int, number: int) -> Sequence[AnyRow]:
    """Step, metrics and time of each report, by step."""
    query = select(*progress.c["step", "metrics", "reported_at"]).where(
        progress.c.study_key == study, progress.c.number == number
    )
    return connection.execute(query.order_by(progress.c.step)).all()


def step_before(connection: Connection, study: int, number: int, step: int) -> int | None:
    query = select(progress.c.step).where(
        progress.c.study_key == study, progress.c.number == number, progress.c.step < step
    )
    return connection.scalar(query.order_by(progress.c.step.desc()).limit(1))


def put_rung(
    connection: Connection, study: int, rung: int, number: int, losses: list[float]
) -> None:
    statement = upsert(connection, rungs).values(
        study_key=study, rung=rung, number=number, losses=losses
    )
    connection.execute(
        statement.on_conflict_do_update(index_elements=rungs.primary_key, set_={"losses": losses})
    )


def rivals(connection: Connection, study: int, rung: int, number: int) -> list[list[float]]:
    """What the latest other trials recorded at the rung."""
    query = select(rungs.c.losses).where(
        rungs.c.study_key == study, rungs.c.rung == rung, rungs.c.number != number
    )
    return list(connection.scalars(query.order_by(rungs.c.number.desc()).limit(_RIVALS)))


def drop_rungs(connection: Connection, study: int, number: int | None = None) -> None:
    statement = delete(rungs).where(rungs.c.study_key == study)
    connection.execute(statement if number is None else statement.where(rungs.c.number == number))
