"""Waiting for a model that has seen what a reader found on arrival."""

from app.studies.context import StudyContext, StudyRef
from app.studies.model import schedule
from app.studies.model.suggesters import suggester_of
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading, writing


def wait_for_fit(study: StudyContext, wait_budget: WaitBudget) -> Wait | None:
    """New data has called for that fit already."""
    is_behind = _is_behind(study, wait_budget, study.row.model_version)
    return wait_budget.wait(study) if is_behind else None


def wait_for_analysis(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """Move the study up the worker's queue, if its analysis is stale and the caller can wait."""
    with reading(ref) as study:
        if not _lacks_analysis(study, wait_budget) or not wait_budget.wait(study):
            return None
    with writing(ref, durable=False) as study:
        if not _lacks_analysis(study, wait_budget):
            return None
        study.row.description_wanted = True
        schedule.call_for_fit(study)
        return Wait(study.key, study.row.publications)


def wait_for_leaders(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """For the best trials and settings, of which a bandit is never in doubt."""
    with reading(ref) as study:
        if not suggester_of(study).needs_worker:
            return None
    return wait_for_analysis(ref, wait_budget)


def _lacks_analysis(study: StudyContext, wait_budget: WaitBudget) -> bool:
    row = study.row
    return _is_behind(study, wait_budget, row.described_version) and not row.describe_failures


def _is_behind(study: StudyContext, wait_budget: WaitBudget, version: int) -> bool:
    row = study.row
    is_stale = wait_budget.is_ahead_of(study, version)
    return is_stale and schedule.has_data(row) and not row.fit_failures
