"""Storing what a worker's turn has brought."""

from contextlib import suppress
from datetime import timedelta

from app.domain.errors import StudyBusy, StudyNotFound
from app.domain.fit_statistics import Cause
from app.storage import analyses, arms, request_lists, statistics, summaries, work
from app.studies.context import StudyContext, StudyRef
from app.studies.model import claims, lists, schedule
from app.studies.model.claims import Claim
from app.studies.model.outcomes import Analyzed, Failed, Fitted, Outcome, PutOff, Summarized
from app.studies.transactions import writing

_LEAST_EFFORT = 1 / 256
_EFFORT_DOUBLES_AFTER = timedelta(minutes=15)


def publish(claim: Claim, outcome: Outcome) -> None:
    """Only if the lease and the search still stand. The last outcome ends the lease."""
    if isinstance(outcome, Summarized):
        source = StudyRef(claim.ref.database, outcome.source_id)
        with suppress(StudyNotFound, StudyBusy), writing(source, durable=False) as study:
            summaries.save(study.connection, study.key, outcome.extent, outcome.summary)
        return
    try:
        with writing(claim.ref, durable=False) as study:
            row, check = study.row, work.release if outcome.is_last else work.holds
            known = max(row.model_results, row.described_results)
            is_ours = check(study.connection, study.key, claim.worker)
            if is_ours and row.search_version == claim.due.search_version:
                _adopt(study, outcome)
    except (StudyNotFound, StudyBusy):
        if outcome.is_last:
            claims.release(claim)
        return
    seen = max(row.model_results, row.described_results)
    if seen.bit_length() > known.bit_length():
        with claim.ref.database.read() as connection:
            statistics.follow_trials(connection, known, seen)


def _adopt(study: StudyContext, outcome: Fitted | Analyzed | Failed | PutOff) -> None:
    row = study.row
    if isinstance(outcome, PutOff):
        row.fit_seconds = max(row.fit_seconds, outcome.seconds)
        row.describe_seconds = max(row.describe_seconds, outcome.seconds)
        return
    # All who wait now wake, and say again what they want. So work that nobody waits for ends.
    row.publications += 1
    row.wanted = 0
    request_lists.forget_wants(study.connection, row)
    match outcome:
        case Fitted():
            _adopt_fit(study, outcome)
        case Analyzed():
            _adopt_analysis(study, outcome)
        case Failed():
            _back_off(study, outcome)


def _adopt_fit(study: StudyContext, fitted: Fitted) -> None:
    row = study.row
    lists.adopt(study, fitted.lists, fitted.seen.data_version)
    row.fit_failures, row.last_error, row.fit_due_at = 0, None, None
    if fitted.seconds is not None:
        row.model_results, row.source_weights = fitted.results, fitted.source_weights
        row.fitted_at, row.fit_seconds = study.now, fitted.seconds
    if row.effort_changed_at and study.now > row.effort_changed_at + _EFFORT_DOUBLES_AFTER:
        row.effort = min(2 * row.effort, 1.0)
        row.effort_changed_at = study.now if row.effort < 1 else None
    if row.data_version > row.model_version:
        schedule.call_for_fit(study, at_leisure=schedule.is_quick_crowd(row))
    elif row.list_is_outdated or (row.request_lists and lists.due(study)):
        schedule.call_for_fit(study, at_leisure=True)


def _adopt_analysis(study: StudyContext, analyzed: Analyzed) -> None:
    row, seen = study.row, analyzed.seen
    analyses.replace(study.connection, study.key, analyzed.analysis)
    arms.set_predictions(study.connection, study.key, analyzed.arm_predictions)
    row.suspects = analyzed.suspects or None
    row.described_version = seen.data_version
    row.described_results = seen.results if analyzed.analysis else 0
    row.described_at, row.describe_seconds = study.now, analyzed.seconds
    row.describe_error, row.describe_failures = None, 0
    row.describe_due_at, row.description_wanted = None, False
    if row.data_version > seen.data_version:
        schedule.call_for_analysis(study)


def _back_off(study: StudyContext, failed: Failed) -> None:
    """The last good lists and the last good analysis stay."""
    row = study.row
    if failed.cause != Cause.ERROR:
        row.effort, row.effort_changed_at = max(row.effort / 4, _LEAST_EFFORT), study.now
    if failed.in_analysis:
        row.describe_error, row.description_wanted = failed.message, False
        row.describe_due_at = study.after(_pause(row.describe_failures, failed.seconds))
        row.describe_failures += 1
    else:
        row.last_error = failed.message
        row.fit_due_at = study.after(_pause(row.fit_failures, failed.seconds))
        row.fit_failures += 1
        request_lists.keep_latest(study.connection, row, 0)  # one of them may be the cause


def _pause(earlier_failures: int, seconds_spent: float) -> float:
    """A second at first. A study that keeps failing slowly gets ever less of a worker's time."""
    return min(2 ** min(earlier_failures, 7) + earlier_failures * seconds_spent, 3_600)
