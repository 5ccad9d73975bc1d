"""A change to a trial, and what a trial means to a model."""

from app.domain.trials import INFORMATIVE, PENDING, TrialState
from app.storage.rows import TrialRow

Change = tuple[TrialRow | None, TrialRow]
"""A trial before and after; None before a new one."""


def lesson(trial: TrialRow | None) -> tuple[object, ...] | None:
    """All that a model learns from the trial; None if nothing."""
    if trial is None or trial.excluded or trial.state not in INFORMATIVE:
        return None
    return trial.state, trial.point_key, trial.metrics


def substance(trial: TrialRow) -> tuple[object, ...]:
    """All that a person who edits the trial must know of. Whether it runs just now is not."""
    is_open = trial.state in PENDING or trial.state == TrialState.EXPIRED
    state = None if is_open else trial.state
    return state, trial.point_key, trial.metrics, trial.reason, trial.metadata or {}, trial.excluded
