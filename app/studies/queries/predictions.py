"""What the models say: predictions, importance and a bandit's arms."""

import math
from collections.abc import Sequence
from statistics import fmean

from app.domain.base import Params
from app.domain.errors import Invalid, TooLarge
from app.domain.limits import MAX_PREDICTED_VALUES
from app.domain.points import read_point
from app.storage import arms
from app.studies.context import StudyContext, StudyRef
from app.studies.model import bandit
from app.studies.model.stored import predictions, required_description, wait_for_fresh
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading
from app.studies.views import Document


def predict(
    ref: StudyRef, points: Sequence[Params], levels: Sequence[float], wait_budget: WaitBudget
) -> Document | Wait:
    if wait := wait_for_fresh(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        compiled = study.compiled
        if len(points) * len(levels) * len(compiled.definition.outcomes) > MAX_PREDICTED_VALUES:
            raise TooLarge(
                f"points: times quantiles and metrics, at most {MAX_PREDICTED_VALUES}; send fewer"
            )
        known = [read_point(compiled.definition, p, f"points.{i}")[0] for i, p in enumerate(points)]
        description = required_description(study)
    return {
        "predictions": predictions(description, compiled, known, levels),
        "quantiles": levels,
        "model_lag": _lag(study),
    }


def importance(ref: StudyRef, wait_budget: WaitBudget) -> Document | Wait:
    if wait := wait_for_fresh(ref, wait_budget):
        return wait
    with reading(ref, snapshot=True) as study:
        shares, definition = required_description(study).importance, study.definition
    overall = {
        name: fmean(shares[goal][name] for goal in definition.goals)
        for name in definition.parameters
    }
    return {"importance": overall, "metrics": shares, "model_lag": _lag(study)}


def list_arms(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        strategy = study.compiled.bandit
        if strategy is None:
            name = study.definition.strategy.name
            raise Invalid(f"Only a bandit study has arms; this one's strategy is '{name}'.")
        rows, indices = (
            arms.every(study.connection, study.key),
            strategy.indices(bandit.moments(study)),
        )
    sign = bandit.reward_sign(study)
    return {
        "arms": [
            {
                "params": arm.params,
                "pulls": arm.pulls,
                "pending": arm.pending,
                "failures": arm.failures,
                "mean": sign * arm.mean + 0.0 if arm.pulls else None,
                "spread": bandit.spread(arm),
                "best": None if arm.best is None else sign * arm.best,
                "index": index if math.isfinite(index) else None,
                "interval": bandit.interval(arm, sign),
            }
            for arm, index in zip(rows, indices.tolist(), strict=True)
        ]
    }


def _lag(study: StudyContext) -> int:
    return study.row.data_version - study.row.described_version
