"""When a study calls for a worker, and how long a list it needs."""

from datetime import datetime, timedelta

from app.domain.limits import MAX_BATCH
from app.storage.rows import StudyRow, TrialRow
from app.studies.context import StudyContext

_PACE_WEIGHT = 0.1
_LONGEST_SPARE_LIST = 512
# The descriptive model takes at most about this share of a worker that a study keeps busy.
_DESCRIBING_SHARE = 1 / 40
_DESCRIBING_GAP_SECONDS = 5.0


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


def note_new_data(study: StudyContext, count: int) -> None:
    row = study.row
    row.data_version += count
    if study.compiled.bandit:
        row.model_version, row.model_results, row.fitted_at = (
            row.data_version,
            row.results,
            study.now,
        )
    else:
        call_for_fit(study, at_leisure=is_quick_crowd(row))
    call_for_description(study)


def call_for_fit(study: StudyContext, *, at_leisure: bool = False) -> None:
    """At leisure, the study rests as long as its last fit took, which leaves the CPU to others."""
    row = study.row
    if row.fit_failures or not row.results:
        return
    due = study.now
    if at_leisure and row.fitted_at:
        due = max(due, row.fitted_at + timedelta(seconds=2 * row.fit_seconds))
    row.fit_due_at = _earlier(row.fit_due_at, due)


def call_for_description(study: StudyContext) -> None:
    row = study.row
    due = study.now
    if row.described_at and row.results < 2 * row.described_results:
        gap = max(_DESCRIBING_GAP_SECONDS, row.describe_seconds / _DESCRIBING_SHARE)
        due = max(due, row.described_at + timedelta(seconds=gap))
    row.describe_due_at = _earlier(row.describe_due_at, due)


def note_handed_out(study: StudyContext, count: int) -> None:
    """A list that is more than half used calls for the next."""
    row = study.row
    row.demand += count
    left, length = row.list_end - row.list_next, row.list_end - row.list_start
    if 2 * left < max(length, 1) and not row.list_is_whole:
        call_for_fit(study)


def list_length(row: StudyRow) -> int:
    """Twice what is waited for, or what was taken between recent lists."""
    # A client with quick trials waits for every candidate, so it gets few spare ones.
    least = 2 if (row.trial_seconds or 1) < 1 else 16
    expected = min(2 * max(row.demand, row.previous_demand), _LONGEST_SPARE_LIST)
    return max(
        least, expected, min(2 * row.wanted, row.wanted + _LONGEST_SPARE_LIST, 2 * MAX_BATCH)
    )


def _earlier(due: datetime | None, other: datetime) -> datetime:
    return min(due or other, other)
