"""The best trials of a noisy study: by the model's estimate, or by a bandit's arms."""

from app.domain.base import Params
from app.studies.context import StudyContext, StudyRef
from app.studies.model.freshness import wait_for_leaders
from app.studies.model.suggesters import suggester_of
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document


def wait_for_estimates(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """None at once for a study whose best needs no worker."""
    with reading(ref) as study:
        if not study.compiled.noisy:
            return None
    return wait_for_leaders(ref, wait_budget)


def estimated(study: StudyContext, fixed: Params, within_plan: bool) -> dict[int, Document]:
    """By trial number, the fields that its view gains. Empty without a model.

    A trial may have been excluded or corrected since the fit.
    """
    return suggester_of(study).leaders(fixed, within_plan)
