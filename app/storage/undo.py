"""Taking back the slices of a long write. They touch only trials and the catalogue.

New rows need no log: they lie past the ends that the study's row still states.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from app.storage import catalogues, trials
from app.storage.columns import Moment
from app.storage.rows import StudyRow, TrialRow
from app.storage.tables import studies as tables
from app.storage.tables.studies import undo_log

_MOMENTS = {column.name for column in tables.trials.c if isinstance(column.type, Moment)}


class Entry(NamedTuple):
    kind: Literal["trials", "catalogue"]
    rows: Sequence[Any]
    """Trials before and after an update, or points that were withdrawn."""


def add(connection: Connection, study: int, entries: Sequence[Entry]) -> None:
    if not entries:
        return
    last = select(func.max(undo_log.c.position)).where(undo_log.c.study_key == study)
    for position, (kind, rows) in enumerate(entries, (connection.scalar(last) or 0) + 1):
        stored = _overwritten(rows) if kind == "trials" else rows
        entry = {"study_key": study, "position": position, "kind": kind, "rows": stored}
        connection.execute(insert(undo_log), entry)


def clear(connection: Connection, study: int) -> None:
    connection.execute(delete(undo_log).where(undo_log.c.study_key == study))


def steps(connection: Connection, study: StudyRow) -> Iterator[None]:
    """Undoes a little at each step. It may be cut off after any, and begun again."""
    for column, end in (
        (tables.trials.c.number, study.next_number),
        (tables.catalogue.c.position, study.catalogue_end),
    ):
        of_study = column.table.c.study_key == study.key
        new = select(column).where(of_study, column >= end).limit(trials.SLICE)
        while connection.execute(delete(column.table).where(of_study, column.in_(new))).rowcount:
            yield
    of_study = undo_log.c.study_key == study.key
    latest = select(undo_log).where(of_study).order_by(undo_log.c.position.desc()).limit(1)
    while entry := connection.execute(latest).first():
        if entry.kind == "trials":
            trials.set_fields(connection, study.key, list(map(_with_moments, entry.rows)))
        else:
            catalogues.add(connection, study.key, [catalogues.Listed(*row) for row in entry.rows])
        connection.execute(delete(undo_log).where(of_study, undo_log.c.position == entry.position))
        yield


def _overwritten(changes: Sequence[tuple[TrialRow, TrialRow]]) -> list[dict[str, Any]]:
    rows = trials.fields_of([before for before, _ in changes], trials.replaced_fields(changes))
    return [
        row | {name: row[name].isoformat() for name in _MOMENTS if row.get(name)} for row in rows
    ]


def _with_moments(row: dict[str, Any]) -> dict[str, Any]:
    return row | {name: datetime.fromisoformat(row[name]) for name in _MOMENTS if row.get(name)}
