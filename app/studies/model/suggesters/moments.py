"""A bandit's moments, arm by arm, kept in each result's transaction."""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from app.domain.trials import PENDING, TrialState, point_key
from app.search.bandits.arms import Arms, arm_points
from app.storage import arms, trials
from app.storage.arms import ArmRow
from app.storage.rows import TrialRow
from app.studies.context import StudyContext
from app.studies.trials.changes import Change, lesson

# Squares of rewards must stay finite.
_LARGEST_REWARD = 1e150


def read(study: StudyContext) -> Arms:
    table = np.array([tuple(row) for row in arms.moments(study.connection, study.key)], dtype=float)
    return Arms(**dict(zip(arms.MOMENTS, np.nan_to_num(table.T), strict=True)))


def follow(study: StudyContext, changes: Sequence[Change]) -> None:
    """Moments take a new reward cheaply; one that is withdrawn needs a rebuild."""
    if any(lesson(before) not in (None, lesson(after)) for before, after in changes):
        rebuild(study)
        return
    keys = {trial.point_key for change in changes for trial in change if trial}
    touched = (
        arms.every(study.connection, study.key)
        if len(keys) > trials.BATCH
        else arms.having(study.connection, study.key, "point_key", keys)
    )
    by_key = {arm.point_key: arm for arm in touched}
    for before, after in changes:
        if before and before.state in PENDING and before.point_key in by_key:
            by_key[before.point_key].pending -= 1
        if after.point_key in by_key and lesson(before) is None:
            _add(study, by_key[after.point_key], after)
    arms.save_moments(study.connection, study.key, touched)


def rebuild(study: StudyContext) -> None:
    """Make the arms anew from the definition and the trials."""
    by_key: dict[str, ArmRow] = {}
    space = study.compiled.searcher.space
    for position, params in enumerate(map(space.decode, arm_points(space))):
        key = point_key(params)
        by_key[key] = ArmRow(position, key, params)
    for batch in study.in_turns(trials.in_batches(study.connection, study.key, size=study.slice)):
        for trial in batch:
            if trial.point_key in by_key:
                _add(study, by_key[trial.point_key], trial)
    arms.replace(study.connection, study.key, list(by_key.values()))


def reward_sign(study: StudyContext) -> float:
    """Turns a value into a reward, and back."""
    return -next(iter(study.definition.goals.values())).sign


def spread(arm: ArmRow) -> float | None:
    return math.sqrt(max(arm.squares, 0) / (arm.pulls - 1)) if arm.pulls > 1 else None


def interval(arm: ArmRow, sign: float) -> tuple[float, float] | None:
    """Student's 80% interval for the arm's mean, in the goal's units."""
    deviation = spread(arm)
    if deviation is None:
        return None
    margin = float(stdtrit(arm.pulls - 1, 0.9)) * deviation / math.sqrt(arm.pulls)
    return sign * arm.mean - margin, sign * arm.mean + margin


def _add(study: StudyContext, arm: ArmRow, trial: TrialRow) -> None:
    if trial.state in PENDING:
        arm.pending += 1
    elif trial.state == TrialState.FAILED and not trial.excluded:
        arm.failures += 1
    elif trial.loss is not None:
        reward = min(max(-trial.loss, -_LARGEST_REWARD), _LARGEST_REWARD)
        # Welford's update, which stays exact for rewards that are large and close together.
        arm.pulls += 1
        deviation = reward - arm.mean
        arm.mean += deviation / arm.pulls
        arm.squares += deviation * (reward - arm.mean)
        if arm.best is None or reward > arm.best:
            arm.best, arm.best_number = reward, trial.number
