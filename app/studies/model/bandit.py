"""Bandits. They choose at once from each arm's moments, which each result's transaction updates."""

from collections.abc import Sequence

import numpy as np

from app.domain.base import Params
from app.domain.errors import Invalid, brief
from app.domain.points import has_fixed
from app.domain.trials import PENDING, Source, TrialState, point_key
from app.search.arrays import generator
from app.search.bandits.arms import Arms, arm_points
from app.search.strategies.bandit import BanditStrategy
from app.storage import arms, trials
from app.storage.arms import ArmRow
from app.storage.candidates import Candidate
from app.storage.rows import Change, TrialRow, observation
from app.studies.context import StudyContext
from app.studies.model.batch import Batch, Pick

# Squares of rewards must stay finite.
_LARGEST_REWARD = 1e150


def pick(study: StudyContext, strategy: BanditStrategy, batch: Batch, count: int) -> list[Pick]:
    """Return the arms to pull, which have joined the batch."""
    row, moments = study.row, read_moments(study)
    rng = generator(row.seed, row.counters.next_number)
    picks: list[Pick] = []
    too_costly: set[int] = set()
    while len(picks) < count and not batch.is_closed:
        allowed = positions_with(study, batch.fixed, moments)
        if not (among := [x for x in allowed if x not in too_costly]):
            break
        size = batch.step(count - len(picks))
        chosen = [among[i] for i in strategy.choose(moments[among], size, rng)]
        for arm in arms.at(study.connection, study.key, chosen):
            if arm.position not in too_costly and batch.admit(arm.params, arm.point_key):
                moments.pending[arm.position] += 1
                point = Candidate(arm.params, arm.point_key, strategy.name, arm.prediction)
                picks.append(Pick(point, Source.MODEL, lag=0))
            else:
                too_costly.add(arm.position)
    return picks


def follow(study: StudyContext, changes: Sequence[Change]) -> None:
    """Update the arms for trials that have been stored."""
    for _, after in changes:
        _refuse_block(study, after)
    # Moments take a new reward cheaply, but one that is withdrawn needs a rebuild.
    if any(observation(before) not in (None, observation(after)) for before, after in changes):
        rebuild(study)
        return
    keys = {trial.point_key for change in changes for trial in change if trial}
    touched = arms.with_keys(study.connection, study.key, keys)
    by_key = {arm.point_key: arm for arm in touched}
    for before, after in changes:
        if before and before.state in PENDING and before.point_key in by_key:
            by_key[before.point_key].pending -= 1
        if after.point_key in by_key and observation(before) is None:
            _add(by_key[after.point_key], after)
    arms.save_moments(study.connection, study.key, touched)


def _refuse_block(study: StudyContext, trial: TrialRow) -> None:
    if trial.block:
        raise Invalid(
            f"block: the strategy '{study.definition.strategy.name}' keeps one mean for each arm, "
            f"so it cannot remove the offset of {brief(trial.block)}. Keep the block in metadata, "
            "or use 'auto' with noisy: true"
        )


def rebuild(study: StudyContext) -> None:
    """Make the arms anew from the definition and the trials."""
    space = study.compiled.space
    points = enumerate(map(space.decode, arm_points(space)))
    every = [ArmRow(position, point_key(params), params) for position, params in points]
    by_key = {arm.point_key: arm for arm in every}
    for batch in trials.in_batches(study.connection, study.key):
        for trial in batch:
            _refuse_block(study, trial)
            if trial.point_key in by_key:
                _add(by_key[trial.point_key], trial)
    arms.replace(study.connection, study.key, every)


def read_moments(study: StudyContext) -> Arms:
    """Return every arm's counts and moments as arrays, by position."""
    table = np.array([tuple(row) for row in arms.moments(study.connection, study.key)], dtype=float)
    return Arms(**dict(zip(arms.MOMENTS, np.nan_to_num(table.T), strict=True)))


def positions_with(study: StudyContext, fixed: Params, moments: Arms) -> list[int]:
    """Return the positions of the arms that have those values."""
    if not fixed:
        return list(range(len(moments.pulls)))
    every, parameters = arms.every(study.connection, study.key), study.definition.parameters
    return [arm.position for arm in every if has_fixed(parameters, arm.params, fixed)]


def _add(arm: ArmRow, trial: TrialRow) -> None:
    """Count a trial into its arm."""
    if trial.state in PENDING:
        arm.pending += 1
    elif observation(trial) is None:
        return
    elif trial.state != TrialState.COMPLETED or (trial.censored and trial.loss is None):
        # A pull that was stopped, or censored on its bad side, may have been any worse.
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
