"""The one way that trials change, so that counts, arms, the front and the model all follow."""

from collections.abc import Sequence

from app.domain.base import Params
from app.domain.trials import HANDED_BACK, INFORMATIVE, Source, TrialState, point_key
from app.storage import trials
from app.storage.rows import StudyRow, TrialRow
from app.studies.context import StudyContext
from app.studies.model import bandit, schedule
from app.studies.trials import front
from app.studies.trials.changes import Change, lesson


def new_trial(
    study: StudyContext, params: Params, source: Source, key: str | None = None
) -> TrialRow:
    """A queued trial with the next number. It exists once it has been through `record`."""
    number = study.row.next_number
    study.row.next_number += 1
    key = key or point_key(params)
    return TrialRow(study.key, number, TrialState.QUEUED, source, params, key, study.now, study.now)


def record(study: StudyContext, changes: Sequence[Change]) -> list[TrialRow]:
    """Store the changes, and return the trials as stored."""
    if not changes:
        return []
    row = study.row
    row.updated_at = study.now
    changes = [(before, _settled(study, after)) for before, after in changes]
    trials.add(study.connection, [after for before, after in changes if before is None])
    trials.update(study.connection, [(before, after) for before, after in changes if before])
    for before, after in changes:
        if before:
            _count(row, before, -1)
        _count(row, after, +1)
        if after.lease_expires_at:
            row.next_expiry_at = min(
                row.next_expiry_at or after.lease_expires_at, after.lease_expires_at
            )
    if study.compiled.bandit:
        bandit.follow(study, changes)
    if taught := [change for change in changes if lesson(change[0]) != lesson(change[1])]:
        if not study.definition.single_goal:
            front.follow(study, taught)
        schedule.note_new_data(study, len(taught))
    return [after for _, after in changes]


def record_one(study: StudyContext, before: TrialRow, after: TrialRow) -> TrialRow:
    return record(study, [(before, after)])[0]


def _settled(study: StudyContext, trial: TrialRow) -> TrialRow:
    """The trial with the fields that derive from its others."""
    definition = study.definition
    value = loss = None
    if trial.metrics and trial.state in INFORMATIVE and trial.state != TrialState.FAILED:
        name, goal = next(iter(definition.goals.items()))
        value = trial.metrics.get(name) if definition.single_goal else None
        may_be_best = trial.state == TrialState.COMPLETED and not trial.excluded
        if may_be_best and definition.is_feasible(trial.metrics):
            loss = goal.sign * trial.metrics[name]
    expiry = trial.lease_expires_at if trial.state == TrialState.RUNNING else None
    return trial._replace(value=value, loss=loss, lease_expires_at=expiry, updated_at=study.now)


def _count(row: StudyRow, trial: TrialRow, step: int) -> None:
    setattr(row, trial.state, getattr(row, trial.state) + step)
    if trial.started_at and trial.state not in HANDED_BACK:
        row.budget_used += step
