"""What the results show without a model: the best of them, and whether repeats disagree.

Reporting a result costs nothing for these. A process caches its last answer, and reads only the
trials that have changed since.
"""

import math
import threading
from collections.abc import Callable, Hashable, Iterable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar, cast

import numpy as np
from cachetools import TTLCache

from app.domain.base import Params
from app.domain.points import has_fixed
from app.domain.trials import TrialState, point_key
from app.search.pareto import non_dominated
from app.storage import repeats, trials
from app.storage.columns import AnyRow
from app.studies.context import StudyContext

_Found = TypeVar("_Found", bound=dict[int, Any] | list[str])
_Front = dict[int, tuple[int, list[float]]]
"""The best trials by number, each with its rank and its losses. All have the lowest rank found."""
_FEASIBLE, _INFEASIBLE, _BREAKS_CONSTRAINT = range(3)
"""The ranks: a result that can be the best, one that cannot, and one that could but for a
constraint on its parameters."""
_CACHED_TRIALS = 300_000

_cache: TTLCache[Hashable, tuple[datetime, Any]] = TTLCache(
    _CACHED_TRIALS, ttl=3_600, getsizeof=lambda entry: min(20 + len(entry[1]), _CACHED_TRIALS)
)
_lock = threading.Lock()


def observed_best(
    study: StudyContext, fixed: Params, within_plan: bool
) -> tuple[list[int], list[str]]:
    """Return the best by their results, and a warning if they all break a constraint."""
    if study.definition.single_goal and study.definition.fidelity not in fixed:
        lowest = trials.best(study.connection, study.key)  # by an index
        ranks = [rank for rank, _ in _ranked(study, lowest, fixed, within_plan).values()]
        if not lowest or ranks == [_FEASIBLE]:
            return [trial.number for trial in lowest], []
    update = partial(_updated_front, study, fixed, within_plan)
    front = _incremental(study, (point_key(fixed), within_plan), update, _Front())
    ranks = [rank for rank, _ in front.values()]
    if _BREAKS_CONSTRAINT in ranks:
        return list(front), ["Every result breaks a constraint, and so does the best"]
    return list(front) if _FEASIBLE in ranks else [], []


def repeats_disagree(study: StudyContext) -> bool:
    """Whether some point has two results that differ in a goal or a constrained metric."""

    def update(keys: list[str], since: datetime | None) -> list[str] | None:
        if keys:
            return _disagreeing(study, keys) or None
        if since is None:
            return _disagreeing(study, repeats.repeated_keys(study.connection, study.key))
        return _disagreeing(study, repeats.keys_changed_since(study.connection, study.key, since))

    return bool(_incremental(study, "repeats", update, list[str]()))


def has_result(trial: AnyRow) -> bool:
    """Whether a row of `trials.results_since` completed, and counts."""
    return trial.state == TrialState.COMPLETED and not trial.excluded


def _incremental(
    study: StudyContext,
    question: Hashable,
    update: Callable[[_Found, datetime | None], _Found | None],
    empty: _Found,
) -> _Found:
    """Return a cached answer, after `update` has given it the trials written since its time.

    If `update` returns None, it starts again from `empty` with all the trials.
    """
    row = study.row
    key = row.key, row.id, row.definition_digest, question
    with _lock:
        read_until, known = _cache.get(key, (None, empty))
    if read_until == row.updated_at:
        return cast(_Found, known)
    found = update(known, read_until) if read_until and read_until < row.updated_at else None
    found = (update(empty, None) or empty) if found is None else found
    with _lock:
        _cache[key] = row.updated_at, found
    return found


def _disagreeing(study: StudyContext, keys: Iterable[str]) -> list[str]:
    """Return the first of the keys at whose point two results differ, if any."""
    names = [name for name, x in study.definition.outcomes.items() if x.goal or x.is_constrained]
    first: dict[tuple[str, str], float] = {}
    for trial in repeats.results_at(study.connection, study.key, keys):
        for name in (trial.metrics.keys() & names) - (trial.censored or {}).keys():
            value = trial.metrics[name]
            if not math.isclose(value, first.setdefault((trial.point_key, name), value)):
                return [trial.point_key]
    return []


def _updated_front(
    study: StudyContext, fixed: Params, within_plan: bool, known: _Front, since: datetime | None
) -> _Front | None:
    """Return None if a trial on the front has changed, since any other may then take its place."""
    front = dict(known)
    for batch in trials.results_since(study.connection, study.key, since):
        ranked = _ranked(study, list(filter(has_result, batch)), fixed, within_plan)
        if any(x.number in known and ranked.get(x.number) != known[x.number] for x in batch):
            return None
        front |= ranked
    if len(front) == len(known):
        return known
    lowest = min(rank for rank, _ in front.values())
    numbers = sorted(number for number, (rank, _) in front.items() if rank == lowest)
    losses = np.array([front[number][1] for number in numbers])
    kept = [losses.argmin()] if losses.shape[1] == 1 else np.flatnonzero(non_dominated(losses))
    return {numbers[index]: front[numbers[index]] for index in kept}


def _ranked(
    study: StudyContext, rows: Sequence[AnyRow], fixed: Params, within_plan: bool
) -> _Front:
    """Return the rank and the losses of the results that have the fixed values, and compete."""
    compiled, found = study.compiled, {}
    rows = [row for row in rows if has_fixed(compiled.definition.parameters, row.params, fixed)]
    find_faults = compiled.violations if within_plan else compiled.broken_constraints
    for row, faults in zip(rows, find_faults([row.params for row in rows]), strict=True):
        losses = _losses(study, row, fixed)
        if not faults:
            found[row.number] = (_FEASIBLE, losses) if losses else (_INFEASIBLE, [0.0])
        elif losses and not within_plan:
            found[row.number] = _BREAKS_CONSTRAINT, losses
    return found


def _losses(study: StudyContext, trial: AnyRow, fixed: Params) -> list[float] | None:
    """Return None unless it can be the best, as one at a low fidelity can if that is asked for."""
    definition, sides = study.definition, trial.censored or {}
    is_asked_for = (
        definition.fidelity in fixed
        and definition.is_feasible(trial.metrics, sides)
        and all(goal.is_worst_case(sides.get(name)) for name, goal in definition.goals.items())
    )
    if trial.loss is None and not is_asked_for:
        return None
    return [goal.loss(trial.metrics[name]) for name, goal in definition.goals.items()]
