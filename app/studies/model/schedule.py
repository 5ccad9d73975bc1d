"""When a study calls for a worker."""

from datetime import datetime, timedelta

from app.storage.rows import StudyRow, TrialRow
from app.studies.context import StudyContext

_PACE_WEIGHT = 0.1
# The analysis takes at most about this share of a worker that a study keeps busy.
_ANALYZING_SHARE = 1 / 40
_ANALYZING_GAP_SECONDS = 5.0


def note_pace(study: StudyContext, trial: TrialRow) -> None:
    """Learn from a running trial that has just ended how the study's clients work."""
    row = study.row
    if trial.started_at and row.last_asked_at:
        overlapped = row.last_asked_at > trial.started_at
        row.overlap = round(row.overlap + _PACE_WEIGHT * (overlapped - row.overlap), 6)
        seconds = (study.now - trial.started_at).total_seconds()
        typical = seconds if row.trial_seconds is None else row.trial_seconds
        row.trial_seconds = typical + _PACE_WEIGHT * (seconds - typical)


def is_quick_crowd(row: StudyRow) -> bool:
    """Whether clients work side by side on trials so short that a refit would hold them up."""
    return row.overlap > 0.6 and (row.trial_seconds or 0) < max(10 * row.fit_seconds, 0.25)


def has_data(row: StudyRow) -> bool:
    """Whether there is anything to fit."""
    return bool(row.results or row.sources)


def call_for_fit(study: StudyContext, *, at_leisure: bool = False) -> None:
    """At leisure, the study rests as long as its last fit took, which leaves the CPU to others."""
    row = study.row
    if row.fit_failures or not has_data(row):
        return
    due = study.now
    if at_leisure and row.fitted_at:
        due = max(due, row.fitted_at + timedelta(seconds=2 * row.fit_seconds))
    row.fit_due_at = _earlier(row.fit_due_at, due)


def call_for_analysis(study: StudyContext) -> None:
    row = study.row
    if row.describe_failures or not has_data(row):
        return
    due = study.now
    if row.described_at and row.results < 2 * row.described_results:
        gap = max(_ANALYZING_GAP_SECONDS, row.describe_seconds / _ANALYZING_SHARE)
        due = max(due, row.described_at + timedelta(seconds=gap))
    row.describe_due_at = _earlier(row.describe_due_at, due)


def _earlier(due: datetime | None, other: datetime) -> datetime:
    return min(due or other, other)
