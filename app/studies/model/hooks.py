"""What the rest of a study's rules tell its model, each inside the write that did it."""

from collections.abc import Sequence

from app.storage import analyses
from app.studies.context import StudyContext
from app.studies.model import schedule
from app.studies.model.suggesters import suggester_of
from app.studies.trials.changes import Change, lesson


def study_created(study: StudyContext) -> None:
    """Call once its sources are stored."""
    suggester_of(study).reset()
    if study.row.sources:
        _note_new_data(study, 1)


def trials_changed(study: StudyContext, changes: Sequence[Change], lessons: int) -> None:
    """`lessons` counts the changes that a model learns from."""
    row = study.row
    suggester_of(study).follow(changes)
    if lessons:
        _note_new_data(study, lessons)
    if lessons and row.suspects:
        mended = {after.number for before, after in changes if lesson(before) != lesson(after)}
        row.suspects = [each for each in row.suspects if each["number"] not in mended] or None


def search_changed(study: StudyContext) -> None:
    """The plan, the sources or the catalogue changed: whatever was derived from them goes."""
    row = study.row
    suggester_of(study).reset()
    analyses.replace(study.connection, study.key, None)
    row.search_version += 1
    row.publications += 1
    row.fit_failures = row.describe_failures = row.described_results = row.wanted = 0
    row.fit_due_at = row.described_at = row.last_error = row.describe_error = None
    row.source_weights = row.suspects = None
    _note_new_data(study, 1)


def study_deleted(study: StudyContext) -> None:
    study.row.fit_due_at = study.row.describe_due_at = None
    study.row.publications += 1  # releases those who wait


def study_undeleted(study: StudyContext) -> None:
    study.row.fit_failures = study.row.describe_failures = 0
    _note_new_data(study, 0)


def _note_new_data(study: StudyContext, count: int) -> None:
    study.row.data_version += count
    suggester_of(study).learn()
    schedule.call_for_analysis(study)
