"""What the rest of a study's rules tell its model, each inside the write that did it."""

from collections.abc import Sequence

from app.domain.trials import TrialState
from app.storage import candidates, descriptions
from app.studies.context import StudyContext
from app.studies.model import bandit, schedule
from app.studies.trials.changes import Change


def study_created(study: StudyContext) -> None:
    """Call once its sources are stored."""
    if study.compiled.bandit:
        bandit.rebuild(study)


def trials_changed(study: StudyContext, changes: Sequence[Change], lessons: int) -> None:
    """`lessons` counts the changes that a model learns from."""
    if study.compiled.bandit:
        bandit.follow(study, changes)
    elif any(after.state == TrialState.QUEUED for _, after in changes):
        schedule.call_for_fit(study)  # the next list keeps away from queued points
    if lessons:
        schedule.note_new_data(study, lessons)


def search_changed(study: StudyContext) -> None:
    """The plan, the sources or the catalogue changed: whatever was derived from them goes."""
    row = study.row
    bandit.rebuild(study)
    candidates.replace(study.connection, row, [])
    descriptions.drop(study.connection, study.key)
    row.search_version += 1
    row.publications += 1
    row.list_is_whole = False
    row.fit_failures = row.described_results = 0
    row.fit_due_at = row.described_at = row.last_error = row.describe_error = None
    schedule.note_new_data(study, 1)


def study_deleted(study: StudyContext) -> None:
    study.row.fit_due_at = study.row.describe_due_at = None
    study.row.publications += 1  # releases those who wait


def study_undeleted(study: StudyContext) -> None:
    study.row.fit_failures = 0
    if not study.compiled.bandit:
        schedule.call_for_fit(study)
    schedule.call_for_description(study)
