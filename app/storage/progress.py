"""Learning curves, and the rungs of early stopping."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, select, union

from app.domain.trials import TrialState
from app.storage.columns import AnyRow
from app.storage.database import replace_row
from app.storage.schema import progress, rungs, trials


def put(
    connection: Connection,
    study: int,
    number: int,
    step: int,
    metrics: dict[str, float],
    now: datetime,
) -> None:
    """Store a report, in place of any earlier one for that step."""
    report = {"step": step, "metrics": metrics, "reported_at": now}
    replace_row(connection, progress, study_key=study, number=number, **report)


def curve(connection: Connection, study: int, number: int) -> Sequence[AnyRow]:
    """Return the step, metrics and time of each report, by step."""
    query = select(*progress.c["step", "metrics", "reported_at"]).where(
        progress.c.study_key == study, progress.c.number == number
    )
    return connection.execute(query.order_by(progress.c.step)).all()


def outer_steps(connection: Connection, study: int, number: int, step: int) -> list[int]:
    """Return the trial's first two steps and its last three, up to `step`."""
    steps = select(progress.c.step).where(
        progress.c.study_key == study, progress.c.number == number, progress.c.step <= step
    )
    first = steps.order_by(progress.c.step).limit(2).subquery()
    last = steps.order_by(progress.c.step.desc()).limit(3).subquery()
    return sorted(connection.scalars(union(select(first), select(last))))


def put_rung(
    connection: Connection, study: int, rung: int, number: int, losses: list[float]
) -> None:
    """Store a trial's record at a rung."""
    replace_row(connection, rungs, study_key=study, rung=rung, number=number, losses=losses)


def others(
    connection: Connection, study: int, rung: int, number: int, count: int
) -> Sequence[AnyRow]:
    """Return the latest other trials' records at the rung, with their `params` and `block`."""
    latest = select(*rungs.c["number", "losses"]).where(
        rungs.c.study_key == study, rungs.c.rung == rung, rungs.c.number != number
    )
    found = latest.order_by(rungs.c.number.desc()).limit(count).subquery()
    query = select(found.c.losses, *trials.c["params", "block"]).where(
        trials.c.study_key == study, trials.c.number == found.c.number, ~trials.c.excluded
    )
    return connection.execute(query.order_by(found.c.number.desc())).all()


def completed(connection: Connection, study: int, rung: int, count: int) -> Sequence[AnyRow]:
    """Return the latest completed trials and the best, if they reported progress.

    They come by number. Each row has the trial's `record` at the rung, or None.
    """
    record = select(rungs.c.losses).where(
        rungs.c.study_key == study, rungs.c.rung == rung, rungs.c.number == trials.c.number
    )
    rows = select(
        record.scalar_subquery().label("record"),
        (trials.c.excluded | trials.c.unconfirmed.is_not(None)).label("excluded"),
        *trials.c["number", "last_step", "params", "block", "metrics", "censored"],
    ).where(trials.c.study_key == study)
    latest = rows.where(trials.c.state == TrialState.COMPLETED).order_by(trials.c.number.desc())
    best = rows.where(trials.c.loss.is_not(None)).order_by(trials.c.loss, trials.c.number)
    both = union(*(select(each.limit(count).subquery()) for each in (latest, best))).subquery()
    query = select(both).order_by(both.c.number)
    return connection.execute(query.where(both.c.last_step.is_not(None), ~both.c.excluded)).all()


def drop_rungs(connection: Connection, study: int, number: int | None = None) -> None:
    """Delete one trial's rung records, or all of the study's."""
    statement = delete(rungs).where(rungs.c.study_key == study)
    connection.execute(statement if number is None else statement.where(rungs.c.number == number))
