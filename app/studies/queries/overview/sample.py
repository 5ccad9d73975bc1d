"""The trials that plots draw, and the best result so far."""

import math
import random
from collections.abc import Sequence
from typing import TypeVar

from app.storage import samples
from app.storage.columns import AnyRow
from app.studies.context import StudyContext, StudyRef
from app.studies.transactions import reading
from app.studies.views import Document

T = TypeVar("T")

_MOST_TRIALS = 1_000
_MOST_VALUES = 50_000
_EXACT_RECORDS_UP_TO = 1_000
_RECORD_STEPS = 200


def sample(ref: StudyRef) -> Document:
    with reading(ref, snapshot=True) as study:
        names = study.definition.outcomes
        rows = samples.points(study.connection, study.key, _numbers_shown(study))
        sign = next(iter(study.definition.goals.values())).sign
        records = [{"number": each.number, "value": sign * each.loss} for each in _records(study)]
    trials = [
        {
            "number": row.number,
            "state": row.state,
            "params": row.params,
            "metrics": {name: x for name, x in (row.metrics or {}).items() if name in names},
            "excluded": row.excluded,
            "eligible": row.loss is not None,
            "on_front": row.on_front,
        }
        for row in rows
    ]
    return {"total": study.row.next_number, "trials": trials, "records": records}


def evenly(items: Sequence[T], limit: int) -> list[T]:
    """At most `limit` of the items, evenly spaced, from the first to the last."""
    if len(items) <= limit:
        return list(items)
    return [items[index * (len(items) - 1) // max(limit - 1, 1)] for index in range(limit)]


def _numbers_shown(study: StudyContext) -> set[int]:
    """All trials of a small study. Of a large one the best, the latest and a spread of the rest."""
    total, definition = study.row.next_number, study.definition
    values_per_trial = len(definition.parameters) + len(definition.outcomes)
    room = max(min(_MOST_TRIALS, _MOST_VALUES // values_per_trial), 100)
    if total <= room:
        return set(range(total))
    if definition.single_goal:
        best = [
            row.number for row in samples.lowest_losses(study.connection, study.key, room // 20)
        ]
    else:
        best = evenly(samples.front_numbers(study.connection, study.key), room // 4)
    shown = {*best, *range(total - room // 20, total)}
    # One at random from each stretch, as a fixed stride would fall in step with plates and arms.
    # The seed keeps the points still from one refresh to the next.
    stride, rng = math.ceil(total / (room - len(shown))), random.Random(0)
    spread = (start + rng.randrange(stride) for start in range(0, total, stride))
    return shown | {number for number in spread if number < total}


def _records(study: StudyContext) -> list[AnyRow]:
    """Trials that beat all before them in the first goal, in order.

    Among the first trials, every one. After those, the last one of each stretch: they are found
    from the best trial backwards, in one pass along the index by loss, which reads no trial.
    """
    connection = study.connection
    early: list[AnyRow] = []
    for row in samples.first_losses(connection, study.key, _EXACT_RECORDS_UP_TO):
        if row.loss is not None and (not early or row.loss < early[-1].loss):
            early.append(row)
    late: list[AnyRow] = []
    stretch = math.ceil(study.row.next_number / _RECORD_STEPS)
    record = next(iter(samples.lowest_losses(connection, study.key, 1)), None)
    while record is not None and record.number >= _EXACT_RECORDS_UP_TO:
        late.append(record)
        before = record.number - record.number % stretch
        if before <= _EXACT_RECORDS_UP_TO:
            break
        record = samples.next_lowest_loss(connection, study.key, record, before)
    return early + late[::-1]
