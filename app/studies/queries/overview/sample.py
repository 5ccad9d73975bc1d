"""The trials that plots draw."""

import math
import random
from collections.abc import Sequence
from typing import TypeVar

from app.domain.trials import TrialState
from app.storage import samples
from app.storage.columns import AnyRow
from app.studies.context import StudyContext, StudyRef
from app.studies.queries.best import best_now, best_numbers
from app.studies.queries.overview.records import counted, records
from app.studies.transactions import reading
from app.studies.views import Document

T = TypeVar("T")

_MOST_TRIALS = 1_000
_MOST_VALUES = 50_000


def sample(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        connection, leaders = study.connection, _leaders(study)
        rows = samples.points(connection, study.key, _numbers_shown(study, list(leaders)))
        best = [row for row in rows if row.number in leaders]
        steps, goal = records(study, best), next(iter(study.definition.goals))
        numbers = {row.number for row in (*rows, *steps)}
        spent = samples.spent(connection, study.key, numbers) if study.definition.is_costed else {}
        eligible = {row.number for row in counted(study, rows, best)}
        violations = study.compiled.violations([row.params for row in rows])
    trials = [
        {
            **_point(study, row),
            "violations": faults,
            "eligible": row.number in eligible,
            "best": row.number in leaders,
            "estimates": leaders.get(row.number),
            "spent": spent.get(row.number),
        }
        for row, faults in zip(rows, violations, strict=True)
    ]
    line = [
        {"number": row.number, "value": row.metrics[goal], "spent": spent.get(row.number)}
        for row in steps
    ]
    return {"total": study.row.next_number, "trials": trials, "records": line}


def _leaders(study: StudyContext) -> dict[int, Document | None]:
    """The server's best trials, with the model's estimates where it goes by those."""
    if not study.compiled.noisy:
        return dict.fromkeys(best_numbers(study))
    return {trial["number"]: trial.get("estimates") for trial in best_now(study)}


def _point(study: StudyContext, row: AnyRow) -> Document:
    outcomes = study.definition.outcomes
    metrics = {name: x for name, x in (row.metrics or {}).items() if name in outcomes}
    is_within = all(outcomes[name].contains(x) for name, x in metrics.items())
    return {
        "number": row.number,
        "state": row.state,
        "params": row.params,
        "metrics": metrics,
        "excluded": row.excluded,
        "breaks_limit": row.state == TrialState.COMPLETED and not is_within,
    }


def evenly(items: Sequence[T], limit: int) -> list[T]:
    """At most `limit` of the items, evenly spaced, from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[index * (len(items) - 1) // max(limit - 1, 1)] for index in range(limit)]


def _numbers_shown(study: StudyContext, leaders: Sequence[int]) -> set[int]:
    """All trials of a small study. Of a large one the best, the latest and a spread of the rest."""
    total, definition = study.row.next_number, study.definition
    values_per_trial = len(definition.parameters) + len(definition.outcomes)
    room = max(min(_MOST_TRIALS, _MOST_VALUES // values_per_trial), 100)
    if total <= room:
        return set(range(total))
    lowest = samples.lowest_losses(study.connection, study.key, room // 20)
    shown = {*evenly(leaders, room // 4), *(row.number for row in lowest)}
    shown.update(range(total - room // 20, total))
    # One at random from each stretch, as a fixed stride would fall in step with plates and arms.
    # The seed keeps the points still from one refresh to the next.
    stride, rng = math.ceil(total / (room - len(shown))), random.Random(0)
    spread = (start + rng.randrange(stride) for start in range(0, total, stride))
    return shown | {number for number in spread if number < total}
