"""How a study's model stands, and when it is due a fit or an analysis."""

from datetime import datetime, timedelta
from typing import Any

from app.storage.rows import StudyRow, TrialRow
from app.studies.context import StudyContext

_SMOOTHING = 0.1
# Analyses take at most about this share of a worker that a study keeps busy.
_ANALYSIS_SHARE = 1 / 40
_ANALYSIS_GAP_SECONDS = 5.0


def model_view(row: StudyRow) -> dict[str, Any]:
    """Return the `model` field of a study as callers see it."""
    model = row.model
    return {
        "results_seen": model.model_results,
        "lag": model.data_version - model.model_version if row.counters.results else 0,
        "fitted_at": model.fitted_at,
        "last_error": model.last_error or model.analysis_error,
        "effort": model.effort,
        "suspects": model.suspects or [],
    }


def has_data(row: StudyRow) -> bool:
    """Whether there is anything to fit."""
    return bool(row.counters.results or row.model.live_sources) and not row.deleted_at


def note_trial_time(study: StudyContext, trial: TrialRow) -> None:
    """Update the moving averages of trial length and overlap for a trial that has just ended."""
    model = study.row.model
    if trial.started_at and model.last_asked_at:
        overlapped = model.last_asked_at > trial.started_at
        model.overlap = round(model.overlap + _SMOOTHING * (overlapped - model.overlap), 6)
        seconds = (study.now - trial.started_at).total_seconds()
        typical = seconds if model.trial_seconds is None else model.trial_seconds
        model.trial_seconds = typical + _SMOOTHING * (seconds - typical)


def has_fast_parallel_trials(row: StudyRow) -> bool:
    """Whether trials overlap, and are so short that waiting for refits would slow them."""
    model = row.model
    return model.overlap > 0.6 and (model.trial_seconds or 0) < max(10 * model.fit_seconds, 0.25)


def tolerated_lag(study: StudyContext, *, is_alone: bool) -> int:
    """Return how many results a model may have missed before a request waits for a refit."""
    # Even fast trials gain by waiting when the model has seen less than half of the results.
    is_parallel = has_fast_parallel_trials(study.row) and not is_alone
    return study.row.counters.results // 2 if is_parallel else 0


def request_refit(study: StudyContext) -> None:
    """Queue a fit for new results, deferred if requests will not wait for it."""
    request_fit(study, deferred=has_fast_parallel_trials(study.row))


def request_fit(study: StudyContext, *, deferred: bool = False) -> None:
    """Queue a fit. A `deferred` one waits twice the last fit's time, to leave others the CPU."""
    model, due = study.row.model, study.now
    if model.fit_failures or not (has_data(study.row) or model.is_awaited):  # as for a design
        return
    if deferred and model.fitted_at:
        due = max(due, model.fitted_at + timedelta(seconds=2 * model.fit_seconds))
    model.fit_due_at = _earlier(model.fit_due_at, due)


def request_analysis(study: StudyContext) -> None:
    """Queue an analysis: at once if the results have doubled since the last, else after a gap."""
    model, due = study.row.model, study.now
    if model.analysis_failures or not has_data(study.row):
        return
    if model.analyzed_at and study.row.counters.results < 2 * model.analysis_results:
        gap = max(_ANALYSIS_GAP_SECONDS, model.analysis_seconds / _ANALYSIS_SHARE)
        due = max(due, model.analyzed_at + timedelta(seconds=gap))
    model.analysis_due_at = _earlier(model.analysis_due_at, due)


def hurry_analysis(study: StudyContext) -> None:
    """Have the next fit job store an analysis, for a request that waits for one."""
    study.row.model.analysis_wanted = True
    request_fit(study)


def _earlier(due: datetime | None, other: datetime) -> datetime:
    return min(due or other, other)
