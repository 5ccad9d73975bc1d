"""The status of lists that are made for one kind of request, such as for some fixed values."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from app.storage.model_status import ListStatus
from app.storage.rows import StudyRow
from app.storage.tables.model import candidates, request_lists


@dataclass(kw_only=True)
class RequestList(ListStatus):
    digest: str
    request: dict[str, Any]
    asked_at: datetime
    wanted_version: int = 0
    """The oldest `model_version` that would content all who want points."""


_FIELDS = tuple(RequestList.__dataclass_fields__)
_OF_STUDY = request_lists.c.study_key == bindparam("study")
_WHICH = request_lists.c.digest == bindparam("which")
_SELECT = select(*request_lists.c[_FIELDS]).where(_OF_STUDY)
_FIND = _SELECT.where(_WHICH)
_IS_WANTED = request_lists.c.wanted > 0
_IN_DEMAND = _SELECT.where(_IS_WANTED | (request_lists.c.demand > 0))
_UPDATE = update(request_lists).where(_OF_STUDY, _WHICH)
_FORGET_WANTS = (
    update(request_lists).where(_OF_STUDY, _IS_WANTED).values(wanted=0, wanted_version=0)
)


def find(connection: Connection, study: StudyRow, digest: str) -> RequestList | None:
    row = connection.execute(_FIND, {"study": study.key, "which": digest}).first()
    return None if row is None else RequestList(**row._asdict())


def in_demand(connection: Connection, study: StudyRow) -> list[RequestList]:
    rows = connection.execute(_IN_DEMAND, {"study": study.key}) if study.request_lists else ()
    return [RequestList(**row._asdict()) for row in rows]


def add(connection: Connection, study: StudyRow, new: RequestList) -> None:
    connection.execute(insert(request_lists), {"study_key": study.key, **vars(new)})
    study.request_lists += 1


def save(connection: Connection, study: StudyRow, changed: RequestList) -> None:
    connection.execute(_UPDATE, {"study": study.key, "which": changed.digest, **vars(changed)})
    # A long write that is undone leaves the list that it added, uncounted.
    study.request_lists = study.request_lists or 1


def forget_wants(connection: Connection, study: StudyRow) -> None:
    if study.request_lists:
        connection.execute(_FORGET_WANTS, {"study": study.key})


def keep_latest(connection: Connection, study: StudyRow, count: int) -> None:
    """The others go, with their candidates."""
    if study.request_lists <= count:
        return
    latest = select(request_lists.c.digest).where(request_lists.c.study_key == study.key)
    kept = ["", *connection.scalars(latest.order_by(request_lists.c.asked_at.desc()).limit(count))]
    for table in (candidates, request_lists):
        others = (table.c.study_key == study.key) & table.c.digest.not_in(kept)
        connection.execute(delete(table).where(others))
    study.request_lists = count
