"""The best feasible trial or the Pareto front: by observation, by estimate, or by arm."""

from app.storage import arms, descriptions, trials
from app.studies.context import StudyContext, StudyRef
from app.studies.model import bandit
from app.studies.model.stored import wait_for_fresh
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document, trial_view


def best(ref: StudyRef, wait_budget: WaitBudget) -> list[Document] | Wait:
    with reading(ref) as study:
        if study.compiled.bandit or not study.compiled.noisy:
            return best_now(study)
    if wait := wait_for_fresh(ref, wait_budget):
        return wait
    with reading(ref) as study:
        return best_now(study)


def best_now(study: StudyContext) -> list[Document]:
    """Without waiting for a model."""
    if study.compiled.bandit:
        return _of_best_arm(study)
    if study.compiled.noisy:
        return _by_estimate(study) or [
            each | {"estimate": None, "interval": None} for each in _by_observation(study)
        ]
    return _by_observation(study)


def _by_observation(study: StudyContext) -> list[Document]:
    find = trials.best if study.definition.single_goal else trials.front
    return [trial_view(trial) for trial in find(study.connection, study.key)]


def _by_estimate(study: StudyContext) -> list[Document]:
    findings = descriptions.findings(study.connection, study.key)
    leaders = {each["number"]: each for each in findings["leaders"]} if findings else {}
    goal = study.definition.single_goal
    return [
        trial_view(trial)
        | {
            "estimate": leaders[trial.number]["estimates"].get(goal),
            "interval": leaders[trial.number]["intervals"].get(goal),
            "estimates": leaders[trial.number]["estimates"],
            "intervals": leaders[trial.number]["intervals"],
        }
        for trial in trials.get_many(study.connection, study.key, list(leaders))
        if trial.loss is not None  # it may have been excluded or corrected since the fit
    ]


def _of_best_arm(study: StudyContext) -> list[Document]:
    assert study.compiled.bandit
    position = study.compiled.bandit.best_arm(bandit.moments(study))
    sign = bandit.reward_sign(study)
    return [
        trial_view(study.trial(arm.best_number))
        | {"estimate": sign * arm.mean + 0.0, "interval": bandit.interval(arm, sign)}
        for arm in arms.having(study.connection, study.key, "position", [position])
        if arm.best_number is not None
    ]
