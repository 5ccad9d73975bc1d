"""Starting, renewing and ending a trial's lease."""

from app.domain.errors import Invalid
from app.domain.trials import TrialState
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials import ledger
from app.studies.trials.budget import budget_left


def has_overdue(study: StudyContext) -> bool:
    return study.row.next_expiry_at is not None and study.row.next_expiry_at <= study.now


def expire_overdue(study: StudyContext) -> None:
    overdue = trials.overdue(study.connection, study.key, study.now)
    ledger.record(study, [(each, each._replace(state=TrialState.EXPIRED)) for each in overdue])
    study.row.next_expiry_at = trials.next_expiry(study.connection, study.key)


def running(study: StudyContext, trial: TrialRow, lease_seconds: float | None = None) -> TrialRow:
    """The trial in the running state, with a full lease if it has one."""
    seconds = lease_seconds or trial.lease_seconds
    return trial._replace(
        state=TrialState.RUNNING,
        started_at=trial.started_at or study.now,
        lease_seconds=seconds,
        lease_expires_at=study.after(seconds) if seconds else None,
    )


def may_revive(study: StudyContext, trial: TrialRow) -> bool:
    """Whether an expired trial can run again: nothing took its place, and its point is valid."""
    if not budget_left(study) or not is_valid(study, trial):
        return False
    return study.compiled.noisy or not trials.claimed(
        study.connection, study.key, [trial.point_key]
    )


def is_valid(study: StudyContext, trial: TrialRow) -> bool:
    """Whether the current definition allows the trial's point."""
    try:
        return not study.compiled.read_point(trial.params)[1]
    except Invalid:
        return False
