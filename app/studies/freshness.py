"""Waiting for a model that has seen what a reader found on arrival."""

from collections.abc import Callable
from contextlib import suppress

from app.storage.database import DatabaseDown
from app.studies.context import StudyContext, StudyRef
from app.studies.model import status
from app.studies.model.stored import stored_analysis
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading, writing


def wait_for_fit(study: StudyContext, wait_budget: WaitBudget) -> Wait | None:
    """Return a `Wait` if the last fit is stale. The new data has queued the next one already."""
    is_stale = wait_budget.is_ahead_of(study, study.row.model.model_version)
    return wait_budget.wait(study) if is_stale and _can_be_fitted(study) else None


def wait_for_analysis(
    ref: StudyRef,
    wait_budget: WaitBudget,
    is_needed: Callable[[StudyContext], bool] = lambda _: True,
) -> Wait | None:
    """Return a `Wait` if the analysis is stale, and move the study up the workers' queue."""
    with reading(ref) as study:
        is_due = is_needed(study) and _lacks_analysis(study, wait_budget)
        if not is_due or not (wait := wait_budget.wait(study)):
            return None
    # A read must not block behind a long write. The analysis then comes when it is due anyway.
    with suppress(DatabaseDown), writing(ref, durable=False, wait=False) as study:
        if not _lacks_analysis(study, wait_budget):
            return None
        status.hurry_analysis(study)
        wait = Wait(study.key, study.row.model.publications)
    return wait


def wait_for_leaders(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """As `wait_for_analysis`, but not for a bandit, whose arms name its best."""
    return wait_for_analysis(ref, wait_budget, lambda study: not study.compiled.bandit)


def _lacks_analysis(study: StudyContext, wait_budget: WaitBudget) -> bool:
    model = study.row.model
    is_stale = wait_budget.is_ahead_of(study, model.analysis_version)
    if model.analysis_failures or not _can_be_fitted(study):
        return False
    # One that another release stored cannot be read, and is made again.
    return is_stale or (model.analysis_results > 0 and stored_analysis(study) is None)


def _can_be_fitted(study: StudyContext) -> bool:
    return status.has_data(study.row) and not study.row.model.fit_failures
