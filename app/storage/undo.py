"""Taking back the slices of a long write. They touch only trials and the catalogue.

New rows need no log: they lie past the ends that the study's row still states.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, Literal, NamedTuple

from sqlalchemy import Connection, delete, func, insert, select

from app.storage import catalogues, trials
from app.storage.columns import AnySelect, Moment
from app.storage.rows import StudyRow, TrialRow
from app.storage.tables import studies as tables
from app.storage.tables.studies import undo_log

_END = "end"
_MOMENTS = {column.name for column in tables.trials.c if isinstance(column.type, Moment)}


class Entry(NamedTuple):
    kind: Literal["trials", "catalogue"]
    rows: Sequence[Any]
    """Trials before and after an update, or points that were withdrawn."""


def add(connection: Connection, study: int, entries: Sequence[Entry]) -> None:
    for kind, rows in entries:
        _append(connection, study, kind, _overwritten(rows) if kind == "trials" else rows)


def end(connection: Connection, study: int) -> None:
    """What is logged so far stands, and will never be undone."""
    if connection.execute(_entries(study).limit(1)).first():
        _append(connection, study, _END, [])


def drop_oldest_ended(connection: Connection, study: int) -> bool:
    """False if there is none. All at once, a long log would keep the lock too long."""
    of_study = undo_log.c.study_key == study
    first = select(func.min(undo_log.c.position)).where(of_study).scalar_subquery()
    if connection.execute(_entries(study).where(undo_log.c.kind == _END).limit(1)).first() is None:
        return False
    connection.execute(delete(undo_log).where(of_study, undo_log.c.position == first))
    return True


def steps(connection: Connection, study: StudyRow) -> Iterator[None]:
    """Undoes a little at each step. It may be cut off after any, and begun again."""
    for column, bound in (
        (tables.trials.c.number, study.next_number),
        (tables.catalogue.c.position, study.catalogue_end),
    ):
        of_study = column.table.c.study_key == study.key
        new = select(column).where(of_study, column >= bound).limit(trials.SLICE)
        while connection.execute(delete(column.table).where(of_study, column.in_(new))).rowcount:
            yield
    of_study, latest = undo_log.c.study_key == study.key, _entries(study.key).limit(1)
    while (entry := connection.execute(latest).first()) and entry.kind != _END:
        if entry.kind == "trials":
            trials.set_fields(connection, study.key, list(map(_with_moments, entry.rows)))
        else:
            catalogues.add(connection, study.key, [catalogues.Listed(*row) for row in entry.rows])
        connection.execute(delete(undo_log).where(of_study, undo_log.c.position == entry.position))
        yield


def _entries(study: int) -> AnySelect:
    """The latest first."""
    query = select(undo_log).where(undo_log.c.study_key == study)
    return query.order_by(undo_log.c.position.desc())


def _append(connection: Connection, study: int, kind: str, rows: Sequence[Any]) -> None:
    last = select(func.max(undo_log.c.position)).where(undo_log.c.study_key == study)
    entry = {"position": (connection.scalar(last) or 0) + 1, "kind": kind, "rows": rows}
    connection.execute(insert(undo_log), entry | {"study_key": study})


def _overwritten(changes: Sequence[tuple[TrialRow, TrialRow]]) -> list[dict[str, Any]]:
    rows = trials.fields_of([before for before, _ in changes], trials.replaced_fields(changes))
    return [
        row | {name: row[name].isoformat() for name in _MOMENTS if row.get(name)} for row in rows
    ]


def _with_moments(row: dict[str, Any]) -> dict[str, Any]:
    return row | {name: datetime.fromisoformat(row[name]) for name in _MOMENTS if row.get(name)}
