"""Lists of studies and trials, a page at a time."""

import base64
import json
from datetime import datetime
from typing import Any

from pydantic import AwareDatetime, TypeAdapter

from app.domain.access import Grant
from app.domain.base import Count, Number
from app.domain.errors import Invalid
from app.storage import studies, trial_pages
from app.storage.database import Database
from app.storage.trial_pages import Selection
from app.studies.context import StudyRef
from app.studies.definitions import stored_definition
from app.studies.transactions import reading
from app.studies.views import Document, study_view, trial_view

_POSITIONS: dict[str, TypeAdapter[Any]] = {
    "studies": TypeAdapter(tuple[Count]),
    "number": TypeAdapter(tuple[Count, Count]),
    "value": TypeAdapter(tuple[Number | None, Count]),
    "updated_at": TypeAdapter(tuple[AwareDatetime, Count]),
}


def list_studies(
    database: Database, grant: Grant, *, search: str, deleted: bool, limit: int, cursor: str | None
) -> Document:
    before = _position(cursor, "studies")[0] if cursor else None
    with database.snapshot() as connection:
        rows = studies.page(
            connection,
            search=search,
            prefix=grant.prefix,
            deleted=deleted,
            before=before,
            limit=limit + 1,
        )
        views = [study_view(row, stored_definition(connection, row)) for row in rows[:limit]]
    following = _cursor("studies", rows[limit - 1].key) if len(rows) > limit else None
    return {"studies": views, "next": following}


def list_trials(ref: StudyRef, selection: Selection, limit: int, cursor: str | None) -> Document:
    after = _position(cursor, selection.sort) if cursor else None
    with reading(ref) as study:
        rows = trial_pages.page(study.connection, study.key, selection, after, limit + 1)
    following = None
    if len(rows) > limit:
        last = rows[limit - 1]
        following = _cursor(selection.sort, getattr(last, selection.field), last.number)
    return {"trials": [trial_view(row) for row in rows[:limit]], "next": following}


def read_trial(ref: StudyRef, number: int) -> Document:
    with reading(ref) as study:
        return trial_view(study.trial(number))


def _cursor(order: str, *position: object) -> str:
    text = json.dumps([order, position], default=datetime.isoformat)
    return base64.urlsafe_b64encode(text.encode()).decode().rstrip("=")


def _position(cursor: str, order: str) -> Any:
    try:
        made_for, position = json.loads(base64.urlsafe_b64decode(cursor + "=="))
        if made_for == order:
            return _POSITIONS[order.lstrip("-")].validate_python(position)
    except (ValueError, TypeError):
        pass
    raise Invalid("cursor: is not the `next` of a page of this list, in this order")
