"""The reads behind a study's figures and report. The database picks what is drawn."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, Text, bindparam, case, func, or_, select, type_coerce

from app.storage.columns import AnyRow, JsonText
from app.storage.rows import TrialRow
from app.storage.schema import progress, trials

_CURVE_POINTS = 60
_LONG = ("metadata", "corrections", "suggested_params")

_OF_STUDY = trials.c.study_key == bindparam("study")

_OF_TRIAL = progress.c.study_key == bindparam("study"), progress.c.number == bindparam("number")
_CURVE = select(progress.c.step, progress.c.metrics).where(*_OF_TRIAL).order_by(progress.c.step)
_STEP = select(progress.c.step).where(*_OF_TRIAL).limit(1).correlate(None)
_CURVE_AT = _CURVE.where(
    progress.c.step.in_(
        _STEP.where(progress.c.step >= bindparam(f"from_{index}"))
        .order_by(progress.c.step)
        .scalar_subquery()
        for index in range(_CURVE_POINTS)
    )
)


def points(connection: Connection, study: int, numbers: Collection[int]) -> list[TrialRow]:
    """Return these trials in order, without the fields that may be long and are never drawn."""
    columns = [column for column in trials.c if column.name not in _LONG]
    query = select(*columns).where(_OF_STUDY, trials.c.number.in_(numbers))
    rows = connection.execute(query.order_by(trials.c.number), {"study": study})
    return [TrialRow(**row) for row in rows.mappings()]


def by_loss(
    connection: Connection, study: int, limit: int | None = None, having: str | None = None
) -> list[int]:
    """Return the numbers of the trials that count, best first; or of those `having` a name."""
    query = select(trials.c.number).where(_OF_STUDY, trials.c.loss.is_not(None))
    if having is not None:
        key = JsonText.encode(having) + ":"
        query = query.where(type_coerce(trials.c.params, Text).contains(key, autoescape=True))
    query = query.order_by(trials.c.loss, trials.c.number).limit(limit)
    return list(connection.scalars(query, {"study": study}))


def spent(connection: Connection, study: int, numbers: Collection[int]) -> dict[int, float]:
    """Return for each of these trials the cost of all up to it."""
    is_free = or_(trials.c.excluded, trials.c.cost.is_(None))
    total = func.sum(case((is_free, 0.0), else_=trials.c.cost)).over(order_by=trials.c.number)
    totals = select(trials.c.number, total.label("total")).where(_OF_STUDY).subquery()
    rows = connection.execute(select(totals).where(totals.c.number.in_(numbers)), {"study": study})
    return {row.number: row.total for row in rows}


def latest_with_progress(connection: Connection, study: int, limit: int) -> Sequence[int]:
    """Return the numbers of the latest trials that have reported progress."""
    query = select(progress.c.number).distinct().where(progress.c.study_key == study)
    return connection.scalars(query.order_by(progress.c.number.desc()).limit(limit)).all()


def thinned_curve(connection: Connection, study: int, number: int) -> Sequence[AnyRow]:
    """Return the step and metrics of evenly spaced progress reports, with the first and last."""
    trial = {"study": study, "number": number}
    start = connection.execute(_CURVE.limit(_CURVE_POINTS + 1), trial).all()
    if len(start) <= _CURVE_POINTS:
        return start
    first = start[0].step
    last = connection.execute(_STEP.order_by(progress.c.step.desc()), trial).scalar_one()
    steps = {
        f"from_{index}": first + (last - first) * index // (_CURVE_POINTS - 1)
        for index in range(_CURVE_POINTS)
    }
    return connection.execute(_CURVE_AT, trial | steps).all()


def count_by_source(connection: Connection, study: int) -> dict[str, int]:
    """Return how many trials have each `source`."""
    query = select(trials.c.source, func.count()).where(_OF_STUDY).group_by(trials.c.source)
    return dict(connection.execute(query, {"study": study}).all())
