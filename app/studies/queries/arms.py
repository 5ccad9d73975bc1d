"""A bandit's arms, and the best of them."""

import math

from app.domain.base import Params
from app.domain.errors import Invalid
from app.search.analysis import Leader
from app.search.bandits.arms import mean_intervals, picked_mean
from app.storage import arms
from app.studies.context import StudyContext, StudyRef
from app.studies.model.bandit import positions_with, read_moments
from app.studies.transactions import reading
from app.studies.views import Document


def list_arms(ref: StudyRef) -> Document:
    """Return the arms, as `arms_of` does."""
    with reading(ref, snapshot=True) as study:
        return arms_of(study)


def arms_of(study: StudyContext) -> Document:
    """Return each arm with its counts, its mean and its index."""
    if (strategy := study.compiled.bandit) is None:
        name = study.definition.strategy.name
        raise Invalid(f"Only a bandit study has arms; this one's strategy is '{name}'.")
    rows, moments = arms.every(study.connection, study.key), read_moments(study)
    sign = -next(iter(study.definition.goals.values())).sign  # turns a reward into a value
    indices, spreads = strategy.indices(moments).tolist(), moments.deviation.tolist()
    return {
        "arms": [
            {
                "params": arm.params,
                "pulls": arm.pulls,
                "pending": arm.pending,
                "failures": arm.failures,
                "mean": sign * arm.mean + 0.0 if arm.pulls else None,
                "spread": spread if arm.pulls > 1 else None,
                "best": None if arm.best is None else sign * arm.best,
                "index": index if math.isfinite(index) else None,
                "interval": interval,
            }
            for arm, spread, index, interval in zip(
                rows, spreads, indices, mean_intervals(moments, sign), strict=True
            )
        ]
    }


def best_arms(study: StudyContext, fixed: Params, count: int) -> list[arms.ArmRow]:
    """Return the best of the arms that have those values and a reward."""
    strategy, moments = study.compiled.bandit, read_moments(study)
    among = positions_with(study, fixed, moments)
    best = strategy.best_arms(moments[among])[:count] if strategy and among else []
    return arms.at(study.connection, study.key, [among[index] for index in best])


def best_arm_estimate(study: StudyContext, fixed: Params) -> Leader | None:
    """Return the best arm's best trial, with the arm's estimated mean; None before any reward."""
    if not (best := best_arms(study, fixed, 1)) or best[0].best_number is None:
        return None
    ((name, goal),) = study.definition.goals.items()
    mean, interval = picked_mean(read_moments(study), best[0].position, -goal.sign)
    return Leader(best[0].best_number, {name: mean}, {name: interval} if interval else {})
