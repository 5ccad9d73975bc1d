"""Reads of a few of a study's trials, or of sums over them. Most are answered from an index."""

from collections.abc import Sequence

from sqlalchemy import Connection, bindparam, func, select, text

from app.domain.trials import INFORMATIVE, TrialState
from app.storage.columns import AnyRow
from app.storage.rows import TrialRow
from app.storage.schema import progress, trials
from app.storage.trials import SELECT, fetch

_REPORTS_SEARCHED = 200

_OF_STUDY = trials.c.study_key == bindparam("study")
_OF_TRIAL = progress.c.study_key == bindparam("study"), progress.c.number == bindparam("number")


def incomplete_numbers(connection: Connection, study: int) -> Sequence[int]:
    """Return the numbers of the completed trials that lack a metric and are not excluded."""
    query = select(trials.c.number).where(_OF_STUDY, text("lacks_metrics"), ~trials.c.excluded)
    return connection.scalars(query.order_by(trials.c.number), {"study": study}).all()


def unconfirmed(connection: Connection, study: int, limit: int) -> list[TrialRow]:
    """Return the earliest trials that wait for confirmation and are not excluded."""
    query = SELECT.where(trials.c.unconfirmed.is_not(None), ~trials.c.excluded)
    return fetch(connection, query.order_by(trials.c.number).limit(limit), study)


def first_and_latest_completed(connection: Connection, study: int, limit: int) -> list[TrialRow]:
    """Return up to `limit` completed trials from each end of the study."""
    query = SELECT.where(trials.c.state == TrialState.COMPLETED).limit(limit)
    first = fetch(connection, query.order_by(trials.c.number), study)
    if len(first) < limit:
        return first
    later = query.where(trials.c.number > first[-1].number).order_by(trials.c.number.desc())
    return first + fetch(connection, later, study)


def without_cost(connection: Connection, study: int) -> list[TrialRow]:
    """Return the trials that were handed out and have ended, but have no cost."""
    has_ended = trials.c.state.in_(sorted(INFORMATIVE)), trials.c.started_at.is_not(None)
    return fetch(connection, SELECT.where(*has_ended, trials.c.cost.is_(None)), study)


def latest_costs(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Return the cost and last step of the latest trials whose cost was measured."""
    is_measured = trials.c.cost.is_not(None), ~trials.c.cost_estimated, ~trials.c.excluded
    query = select(trials.c.cost, trials.c.last_step).where(_OF_STUDY, *is_measured)
    query = query.order_by(trials.c.number.desc()).limit(limit)
    return connection.execute(query, {"study": study}).all()


def total_reserved(connection: Connection, study: int) -> float:
    """Return the sum of the running trials' reserved costs."""
    is_running = trials.c.state == TrialState.RUNNING
    query = select(func.sum(trials.c.reserved_cost)).where(_OF_STUDY, is_running)
    return connection.scalar(query, {"study": study}) or 0.0


def last_report(connection: Connection, study: int, number: int, metric: str) -> float | None:
    """Return the metric's value in the trial's latest progress report that has it."""
    query = select(progress.c.metrics).where(*_OF_TRIAL).order_by(progress.c.step.desc())
    reports = connection.scalars(query.limit(_REPORTS_SEARCHED), {"study": study, "number": number})
    return next((metrics[metric] for metrics in reports.all() if metric in metrics), None)


def latest_sources(connection: Connection, study: int, limit: int) -> Sequence[str]:
    """Return the `source` of the latest trials."""
    query = select(trials.c.source).where(_OF_STUDY).order_by(trials.c.number.desc())
    return connection.scalars(query.limit(limit), {"study": study}).all()


def latest_failures(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Return the number and reason of failed trials, newest first."""
    query = select(trials.c.number, trials.c.reason).where(
        _OF_STUDY, trials.c.state == TrialState.FAILED
    )
    query = query.order_by(trials.c.number.desc()).limit(limit)
    return connection.execute(query, {"study": study}).all()


def latest_predictions(connection: Connection, study: int, limit: int) -> Sequence[AnyRow]:
    """Return the number, metrics and prediction of the latest results run as suggested."""
    names = "number", "metrics", "prediction", "excluded", "unconfirmed", "suggested_key"
    query = select(*trials.c[names]).where(_OF_STUDY, trials.c.state == TrialState.COMPLETED)
    rows = connection.execute(query.order_by(trials.c.number.desc()).limit(limit), {"study": study})
    counted = (row for row in rows if not row.excluded and not row.unconfirmed)
    return [row for row in counted if row.prediction and not row.suggested_key]


def latest_block(connection: Connection, study: int, since: int) -> str | None:
    """Return the block of the latest trial that has one, from the number `since` on."""
    has_block = trials.c.number >= since, trials.c.block.is_not(None)
    query = select(trials.c.block).where(_OF_STUDY, *has_block).order_by(trials.c.number.desc())
    return connection.scalar(query.limit(1), {"study": study})
