"""The best observed trials: the one with the lowest loss, or the Pareto front.

Nothing is kept up when a result is reported. A process remembers what it last found, and reads
only the trials that have changed since.
"""

import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import Enum, auto

import numpy as np
from cachetools import TTLCache

from app.domain.base import Params
from app.domain.points import has_values
from app.domain.trials import TrialState, point_key
from app.search.arrays import Floats
from app.search.pareto import non_dominated
from app.storage import trials
from app.storage.columns import AnyRow
from app.studies.context import StudyContext


class _Barred(Enum):
    """Which trials are left out for their points."""

    NONE = auto()
    BY_CONSTRAINTS = auto()
    BY_PLAN = auto()


@dataclass(frozen=True)
class _Standings:
    losses: dict[int, list[float]] = field(default_factory=dict)
    """Of the leaders, by number."""
    witness: int | None = None
    """A trial with a result that is not barred, though it may break a limit."""
    read_until: datetime | None = None


_remembered: TTLCache[object, _Standings] = TTLCache(
    300_000, ttl=3_600, getsizeof=lambda standings: min(100 + len(standings.losses), 300_000)
)
_lock = threading.Lock()


def leaders(study: StudyContext, fixed: Params, within_plan: bool) -> list[int]:
    """By number. Those that break a constraint count only if no other has a result."""
    barred = _Barred.BY_PLAN if within_plan else _Barred.BY_CONSTRAINTS
    if study.definition.single_goal and study.definition.fidelity not in fixed:
        lowest = trials.best(study.connection, study.key)
        if not lowest or _admitted(study, lowest, fixed, barred):
            return [trial.number for trial in lowest]
    standings = _current(study, fixed, barred)
    if standings.witness is None and not within_plan and study.definition.constraints:
        standings = _current(study, fixed, _Barred.NONE)
    return list(standings.losses)


def _current(study: StudyContext, fixed: Params, barred: _Barred) -> _Standings:
    row = study.row
    which = row.key, row.id, row.definition_digest, point_key(fixed), barred
    with _lock:
        known = _remembered.get(which, _Standings())
    if known.read_until == row.updated_at:
        return known
    is_older = known.read_until is not None and known.read_until < row.updated_at
    found = _advanced(study, known, fixed, barred) if is_older else None
    found = found or _advanced(study, _Standings(), fixed, barred)
    assert found
    with _lock:
        _remembered[which] = found
    return found


def _advanced(
    study: StudyContext, known: _Standings, fixed: Params, barred: _Barred
) -> _Standings | None:
    """None if a leader was corrected or excluded, since any other may then take its place."""
    losses, witness = dict(known.losses), known.witness
    for batch in trials.results_since(study.connection, study.key, known.read_until):
        done = [x for x in batch if x.state == TrialState.COMPLETED and not x.excluded]
        admitted = {
            x.number: _losses(study, x, fixed) for x in _admitted(study, done, fixed, barred)
        }
        for number in (trial.number for trial in batch):
            is_dethroned = number in known.losses and admitted.get(number) != known.losses[number]
            if is_dethroned or (number == known.witness and number not in admitted):
                return None
        witness = next(iter(admitted), None) if witness is None else witness
        losses |= {number: each for number, each in admitted.items() if each}
    if len(losses) > len(known.losses):
        numbers = sorted(losses)
        leading = _leading(np.array([losses[number] for number in numbers]))
        losses = {numbers[index]: losses[numbers[index]] for index in leading}
    return _Standings(losses, witness, study.row.updated_at)


def _admitted(
    study: StudyContext, rows: Sequence[AnyRow], fixed: Params, barred: _Barred
) -> Sequence[AnyRow]:
    rows = [row for row in rows if has_values(row.params, fixed)]
    if barred is _Barred.NONE:
        return rows
    find = (
        study.compiled.violations
        if barred is _Barred.BY_PLAN
        else study.compiled.broken_constraints
    )
    faults = find([row.params for row in rows])
    return [row for row, found in zip(rows, faults, strict=True) if not found]


def _losses(study: StudyContext, trial: AnyRow, fixed: Params) -> list[float] | None:
    """A preview has no stored loss, but competes where its fidelity is asked for."""
    definition = study.definition
    is_asked_for = definition.fidelity in fixed and definition.is_feasible(trial.metrics)
    if trial.loss is None and not is_asked_for:
        return None
    return [goal.loss(trial.metrics[name]) for name, goal in definition.goals.items()]


def _leading(losses: Floats) -> list[int]:
    if losses.shape[1] == 1:
        return [int(losses.argmin())]
    return np.flatnonzero(non_dominated(losses)).tolist()
