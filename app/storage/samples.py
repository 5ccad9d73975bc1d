"""Bounded reads for plots. None returns a whole study, and most are answered from an index."""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection, bindparam, case, func, literal_column, select, text, tuple_

from app.domain.trials import TrialState
from app.storage.columns import AnyRow
from app.storage.tables.progress import progress
from app.storage.tables.studies import trials

CURVE_POINTS = 60

_OF_STUDY = trials.c.study_key == bindparam("study")
_BY_LOSS = (
    select(trials.c.loss, trials.c.number)
    .where(_OF_STUDY, trials.c.loss.is_not(None))
    .order_by(trials.c.loss, trials.c.number)
)
_NEXT_BY_LOSS = _BY_LOSS.where(
    tuple_(trials.c.loss, trials.c.number) > tuple_(bindparam("loss"), bindparam("number")),
    # The `+ 0` keeps both planners on the index by loss, away from sorting all earlier trials.
    trials.c.number + literal_column("0") < bindparam("before"),
).limit(1)

_OF_TRIAL = progress.c.study_key == bindparam("study"), progress.c.number == bindparam("number")
_CURVE = select(progress.c.step, progress.c.metrics).where(*_OF_TRIAL).order_by(progress.c.step)
_STEP = select(progress.c.step).where(*_OF_TRIAL).limit(1).correlate(None)
_CURVE_AT = _CURVE.where(
    progress.c.step.in_(
        _STEP.where(progress.c.step >= bindparam(f"from_{index}"))
        .order_by(progress.c.step)
        .scalar_subquery()
        for index in range(CURVE_POINTS)
    )
)


def points(connection: Connection, study: int, numbers: Collection[int]) -> Sequence[AnyRow]:
    """What a plot needs of these trials, by number: not metadata or reasons, which are long."""
    columns = trials.c["number", "state", "params", "metrics", "excluded", "loss"]
    query = select(*columns).where(_OF_STUDY, trials.c.number.in_(numbers))
    return connection.execute(query.order_by(trials.c.number), {"study": study}).all()


def lowest_losses(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Loss and number of the best trials, best first."""
    return connection.execute(_BY_LOSS.limit(limit), {"study": study}).all()


def first_losses(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Loss, or None, and number of the first trials."""
    query = select(trials.c.loss, trials.c.number).where(_OF_STUDY).order_by(trials.c.number)
    return connection.execute(query.limit(limit), {"study": study}).all()


def next_lowest_loss(
    connection: Connection, study: int, after: AnyRow, before: int
) -> AnyRow | None:
    """The best trial with a number below `before`, given that none is as good as `after`."""
    bound = {"study": study, "loss": after.loss, "number": after.number, "before": before}
    return connection.execute(_NEXT_BY_LOSS, bound).first()


def spent(connection: Connection, study: int, numbers: Collection[int]) -> dict[int, float]:
    """For each of these trials, the cost of all up to it. This one passes over the whole study."""
    cost = case((trials.c.excluded, 0.0), else_=func.coalesce(trials.c.cost, 0.0))
    total = func.sum(cost).over(order_by=trials.c.number).label("total")
    totals = select(trials.c.number, total).where(_OF_STUDY).subquery()
    rows = connection.execute(select(totals).where(totals.c.number.in_(numbers)), {"study": study})
    return {row.number: row.total for row in rows}


def incomplete_numbers(connection: Connection, study: int) -> Sequence[int]:
    """Of the completed trials that lack a metric and are not excluded."""
    query = select(trials.c.number).where(_OF_STUDY, text("lacks_metrics"), ~trials.c.excluded)
    return connection.scalars(query.order_by(trials.c.number), {"study": study}).all()


def latest_sources(connection: Connection, study: int, limit: int) -> Sequence[str]:
    query = select(trials.c.source).where(_OF_STUDY).order_by(trials.c.number.desc())
    return connection.scalars(query.limit(limit), {"study": study}).all()


def latest_failures(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Number and reason, newest first."""
    query = select(trials.c.number, trials.c.reason).where(
        _OF_STUDY, trials.c.state == TrialState.FAILED
    )
    query = query.order_by(trials.c.number.desc()).limit(limit)
    return connection.execute(query, {"study": study}).all()


def latest_forecasts(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Metrics and prediction of those of the latest completed trials that ran as predicted for."""
    columns = trials.c["metrics", "prediction", "excluded", "suggested_key"]
    query = select(*columns).where(_OF_STUDY, trials.c.state == TrialState.COMPLETED)
    rows = connection.execute(query.order_by(trials.c.number.desc()).limit(limit), {"study": study})
    return [row for row in rows if row.prediction and not row.excluded and not row.suggested_key]


def latest_with_progress(connection: Connection, study: int, before: int) -> int | None:
    """The highest trial number below `before` that has reported progress."""
    query = select(progress.c.number).where(
        progress.c.study_key == study, progress.c.number < before
    )
    return connection.scalar(query.order_by(progress.c.number.desc()).limit(1))


def thinned_curve(connection: Connection, study: int, number: int) -> Sequence[AnyRow]:
    """Step and metrics of at most `CURVE_POINTS` reports, the first and the last among them."""
    trial = {"study": study, "number": number}
    start = connection.execute(_CURVE.limit(CURVE_POINTS + 1), trial).all()
    if len(start) <= CURVE_POINTS:
        return start
    first = start[0].step
    last = connection.execute(_STEP.order_by(progress.c.step.desc()), trial).scalar_one()
    steps = {
        f"from_{index}": first + (last - first) * index // (CURVE_POINTS - 1)
        for index in range(CURVE_POINTS)
    }
    return connection.execute(_CURVE_AT, trial | steps).all()
