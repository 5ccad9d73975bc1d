"""Storing what a fit job has found. Each function wakes the waiting requests, and queues what is
still to do."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any, NamedTuple

from app.domain.fits import Cause, Failure
from app.storage import arms, stored_models
from app.studies.context import StudyContext
from app.studies.model import lists, status
from app.studies.model.lists import NewCandidates

_LEAST_EFFORT = 1 / 256
_EFFORT_DOUBLES_AFTER = timedelta(minutes=15)


class Fit(NamedTuple):
    """How a fit went."""

    seconds: float
    results: int
    source_weights: dict[str, float]


class Analyzed(NamedTuple):
    """An analysis of the study when it had so many `results`."""

    results: int
    seconds: float
    analysis: str | None = None
    """None with too few results."""
    suspects: list[dict[str, Any]] | None = None
    arm_predictions: Sequence[dict[str, Any]] = ()


def store_fit(
    study: StudyContext, data_version: int, made: Sequence[NewCandidates], fit: Fit | None
) -> None:
    """Store new candidates from a model of that data. `fit` is None if the job needed no model."""
    model = study.row.model
    in_demand = lists.store(study, made, data_version)
    model.fit_failures, model.last_error, model.fit_due_at = 0, None, None
    if fit:
        model.model_version, model.fitted_at = data_version, study.now
        model.fit_seconds, model.model_results, model.source_weights = fit
    if model.effort_changed_at and study.now > model.effort_changed_at + _EFFORT_DOUBLES_AFTER:
        model.effort = min(2 * model.effort, 1.0)
        model.effort_changed_at = study.now if model.effort < 1 else None
    if model.data_version > model.model_version:
        status.request_refit(study)
    elif lists.refills(study, in_demand):
        status.request_fit(study, deferred=True)


def store_analysis(study: StudyContext, data_version: int, analyzed: Analyzed) -> None:
    """Store an analysis of that data."""
    model = study.row.model
    lists.store(study)
    stored_models.replace_analysis(study.connection, study.key, analyzed.analysis)
    arms.set_predictions(study.connection, study.key, analyzed.arm_predictions)
    model.suspects, model.analysis_version = analyzed.suspects or None, data_version
    model.analysis_results = analyzed.results if analyzed.analysis else 0
    model.analyzed_at, model.analysis_seconds = study.now, analyzed.seconds
    model.analysis_error, model.analysis_failures = None, 0
    model.analysis_due_at, model.analysis_wanted = None, False
    if model.data_version > data_version:
        status.request_analysis(study)


def store_failure(study: StudyContext, failure: Failure) -> None:
    """Record a failure and delay the next try. The last good default list and analysis stay."""
    model = study.row.model
    lists.store(study)
    if failure.cause != Cause.ERROR:
        model.effort, model.effort_changed_at = max(model.effort / 4, _LEAST_EFFORT), study.now
    if failure.in_analysis:
        model.analysis_error, model.analysis_wanted = failure.message, False
        model.analysis_due_at = study.after(_pause(model.analysis_failures, failure.seconds))
        model.analysis_seconds = failure.seconds
        model.analysis_failures += 1
    else:
        model.last_error, model.fit_seconds = failure.message, failure.seconds
        model.fit_due_at = study.after(_pause(model.fit_failures, failure.seconds))
        model.fit_failures += 1
        lists.drop_idle(study)  # one of their requests may be the cause


def _pause(earlier_failures: int, seconds_spent: float) -> float:
    """Return the delay: a second at first, and ever more for a study that keeps failing slowly."""
    return min(2 ** min(earlier_failures, 7) + earlier_failures * seconds_spent, 3_600)
