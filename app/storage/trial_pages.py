"""Pages of trials by keyset, so that the last page costs what the first does."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import Connection, literal, text, tuple_

from app.storage.columns import AnySelect
from app.storage.rows import TrialRow
from app.storage.schema import trials
from app.storage.trials import SELECT, fetch

Sort = Literal["number", "-number", "value", "-value", "updated_at", "-updated_at"]


@dataclass(frozen=True)
class Selection:
    """Which trials a list holds, and in what order."""

    states: tuple[str, ...] = ()
    updated_since: datetime | None = None
    sort: Sort = "number"
    missing: bool = False
    """Only completed trials that lack a metric."""
    unconfirmed: bool = False
    """Only trials whose results wait for confirmation."""

    @property
    def field(self) -> str:
        return self.sort.lstrip("-")


def page(
    connection: Connection,
    study: int,
    selection: Selection,
    after: tuple[Any, int] | None,
    limit: int,
) -> list[TrialRow]:
    """Return the trials that follow `after`, a sort value and a number. Nulls come last."""
    query = SELECT
    if selection.states:
        query = query.where(trials.c.state.in_(selection.states))
    if selection.updated_since:
        query = query.where(trials.c.updated_at > selection.updated_since)
    if selection.missing:
        # Spelled as in the partial index; SQLite would not match `lacks_metrics = 1` to it.
        query = query.where(text("lacks_metrics"))
    if selection.unconfirmed:
        query = query.where(trials.c.unconfirmed.is_not(None), ~trials.c.excluded)
    descending = selection.sort.startswith("-")

    def read(query: AnySelect, fields: list[str], start: Any, count: int) -> list[TrialRow]:
        columns = [trials.c[field] for field in fields]
        if start is not None:
            bound = tuple_(*(literal(x, c.type) for x, c in zip(start, columns, strict=True)))
            query = query.where(
                tuple_(*columns) < bound if descending else tuple_(*columns) > bound
            )
        order = [column.desc() if descending else column for column in columns]
        return fetch(connection, query.order_by(*order).limit(count), study)

    if selection.field == "number":
        return read(query, ["number"], after and after[1:], limit)
    if selection.field == "updated_at":
        return read(query, ["updated_at", "number"], after, limit)
    without_value = query.where(trials.c.value.is_(None))
    if after and after[0] is None:
        return read(without_value, ["number"], after[1:], limit)
    found = read(query.where(trials.c.value.is_not(None)), ["value", "number"], after, limit)
    return found + read(without_value, ["number"], None, limit - len(found))
