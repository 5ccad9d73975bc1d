"""What studies have to teach those that learn from them. One summary serves all of these."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from app.storage.database import upsert
from app.storage.tables.model import summaries


class Extent(NamedTuple):
    """How far a study had come when it was summarised."""

    data_version: int
    results: int


_EXTENTS = select(summaries.c.study_key, *summaries.c[Extent._fields]).where(
    summaries.c.study_key.in_(bindparam("keys", expanding=True))
)


def extents(connection: Connection, studies: Collection[int]) -> dict[int, Extent]:
    rows = connection.execute(_EXTENTS, {"keys": list(studies)})
    return {key: Extent(*rest) for key, *rest in rows}


def find(connection: Connection, study: int) -> str | None:
    return connection.scalar(select(summaries.c.summary).where(summaries.c.study_key == study))


def save(connection: Connection, study: int, extent: Extent, summary: str | None) -> None:
    values = {**extent._asdict(), "summary": summary}
    statement = upsert(connection, summaries).values(study_key=study, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["study_key"], set_=values))
