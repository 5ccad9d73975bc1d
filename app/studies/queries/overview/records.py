"""The best result so far, trial by trial."""

import math
from collections.abc import Sequence

from app.storage import samples
from app.storage.columns import AnyRow
from app.studies.context import StudyContext

_EXACT_UP_TO = 1_000
_STEPS = 200


def records(study: StudyContext, best: Sequence[AnyRow]) -> list[AnyRow]:
    """Trials that beat all before them in the first goal, in order.

    Among the first trials, every one. After those, the last one of each stretch, and the `best`.
    """
    first = samples.first_losses(study.connection, study.key, _EXACT_UP_TO)
    contenders = [row for row in (*first, *_late_records(study), *best) if row.loss is not None]
    if not study.definition.constraints:
        contenders = _improving(contenders)
    rows = samples.points(study.connection, study.key, {row.number for row in contenders})
    return _improving(counted(study, rows, best))


def counted(study: StudyContext, rows: Sequence[AnyRow], best: Sequence[AnyRow]) -> list[AnyRow]:
    """Those that could be `best`: one that breaks a constraint only if the best itself does."""
    rows = [row for row in rows if row.loss is not None]
    if any(study.compiled.broken_constraints([row.params for row in best[:1]])):
        return rows
    broken = study.compiled.broken_constraints([row.params for row in rows])
    return [row for row, faults in zip(rows, broken, strict=True) if not faults]


def _improving(rows: Sequence[AnyRow]) -> list[AnyRow]:
    found: list[AnyRow] = []
    for row in sorted(rows, key=lambda row: row.number):
        if not found or row.loss < found[-1].loss:
            found.append(row)
    return found


def _late_records(study: StudyContext) -> list[AnyRow]:
    """Found from the best trial backwards, in one pass along the index by loss."""
    late: list[AnyRow] = []
    stretch = math.ceil(study.row.next_number / _STEPS)
    record = next(iter(samples.lowest_losses(study.connection, study.key, 1)), None)
    while record is not None and record.number >= _EXACT_UP_TO:
        late.append(record)
        before = record.number - record.number % stretch
        if before <= _EXACT_UP_TO:
            break
        record = samples.next_lowest_loss(study.connection, study.key, record, before)
    return late[::-1]
