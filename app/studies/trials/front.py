"""The Pareto front, kept as a flag on trials so that reading it needs no scan."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from app.search.pareto import non_dominated
from app.storage import trials
from app.studies.context import StudyContext
from app.studies.trials.changes import Change


def follow(study: StudyContext, changes: Sequence[Change]) -> None:
    """New results need only meet the front. When it loses a trial, any other may take the place."""
    if any(before and before.on_front for before, _ in changes):
        left = [before.number for before, _ in changes if before and before.on_front]
        trials.set_on_front(study.connection, study.key, dict.fromkeys(left, False))
        rebuild(study)
    elif new := [after for _, after in changes if after.loss is not None]:
        current = trials.eligible_metrics(study.connection, study.key, front_only=True)
        _flag(study, [*current, *((trial.number, trial.metrics, False) for trial in new)])


def rebuild(study: StudyContext) -> None:
    _flag(study, trials.eligible_metrics(study.connection, study.key, front_only=False))


def _flag(study: StudyContext, entries: Sequence[Sequence[Any]]) -> None:
    """Each entry is a trial's number, its metrics and whether it is flagged now."""
    if not entries:
        return
    goals = study.definition.goals.items()
    losses = np.array([[goal.sign * each[1][name] for name, goal in goals] for each in entries])
    verdicts = zip(entries, non_dominated(losses).tolist(), strict=True)
    flags = {number: on_front for (number, _, was), on_front in verdicts if on_front != was}
    trials.set_on_front(study.connection, study.key, flags)
