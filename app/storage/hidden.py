"""Studies that no caller can reach: those being restored, and those being purged."""

import secrets
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, delete, select, tuple_

from app.storage import trials
from app.storage.columns import Now
from app.storage.holds import LEASE
from app.storage.rows import HIDDEN
from app.storage.tables import schema
from app.storage.tables.studies import studies


def fields(now: datetime) -> dict[str, Any]:
    """Of a hidden study's row. Its name and its id are free for another."""
    unreachable = f"{HIDDEN}-{secrets.token_hex(16)}"
    return {
        "id": unreachable,
        "name": None,
        "state": HIDDEN,
        "deleted_at": now,
        "held_until": now + LEASE,
    }


def left_behind(connection: Connection) -> list[int]:
    """Those whose writer died."""
    query = select(studies.c.key).where(studies.c.state == HIDDEN, studies.c.held_until <= Now())
    return list(connection.scalars(query))


def is_hidden(connection: Connection, study: int) -> bool:
    return connection.scalar(select(studies.c.state).where(studies.c.key == study)) == HIDDEN


def removal_steps(connection: Connection, study: int) -> Iterator[None]:
    """Removes a little of what the study holds at each step."""
    for table in schema.sorted_tables[::-1]:
        if "study_key" in table.c:
            some = select(*table.primary_key).where(table.c.study_key == study).limit(trials.SLICE)
            statement = delete(table).where(tuple_(*table.primary_key).in_(some))
            while connection.execute(statement).rowcount:
                yield
