"""The best trials of a noisy study: by the model's estimate, or by a bandit's arms."""

from app.domain.base import Params
from app.storage import arms, descriptions
from app.studies.context import StudyContext, StudyRef
from app.studies.model import bandit
from app.studies.model.stored import wait_for_fresh
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document


def wait_for_estimates(ref: StudyRef, wait_budget: WaitBudget) -> Wait | None:
    """None at once for a study whose best needs no worker."""
    with reading(ref) as study:
        if study.compiled.bandit or not study.compiled.noisy:
            return None
    return wait_for_fresh(ref, wait_budget)


def estimated(study: StudyContext, fixed: Params, within_plan: bool) -> dict[int, Document]:
    """By trial number, the fields that its view gains. Empty without a model.

    A trial may have been excluded or corrected since the fit.
    """
    if study.compiled.bandit:
        position = study.compiled.bandit.best_arm(bandit.moments(study))
        sign = bandit.reward_sign(study)
        return {
            arm.best_number: {
                "estimate": sign * arm.mean + 0.0,
                "interval": bandit.interval(arm, sign),
            }
            for arm in arms.having(study.connection, study.key, "position", [position])
            if arm.best_number is not None
        }
    findings = descriptions.findings(study.connection, study.key)
    goal = study.definition.single_goal
    return {
        leader["number"]: {
            "estimate": leader["estimates"].get(goal),
            "interval": leader["intervals"].get(goal),
            "estimates": leader["estimates"],
            "intervals": leader["intervals"],
        }
        for leader in (findings["leaders"] if findings else [])
    }
