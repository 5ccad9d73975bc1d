"""The ranked list that a worker publishes and suggestions take from."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from app.domain.base import Params
from app.storage.rows import StudyRow
from app.storage.tables.model import candidates
from app.storage.trials import is_claimed


class Candidate(NamedTuple):
    params: Params
    point_key: str
    prediction: dict[str, Any] | None = None


_FROM_RANK = (candidates.c.study_key == bindparam("study")) & (
    candidates.c.rank >= bindparam("start")
)
_WINDOW = (
    select(*candidates.c[Candidate._fields])
    .where(_FROM_RANK, candidates.c.rank < bindparam("end"))
    .order_by(candidates.c.rank)
)
_WINDOW_WITH_CLAIMS = _WINDOW.add_columns(is_claimed(candidates.c.point_key))
_DELETE = delete(candidates).where(_FROM_RANK)
_INSERT = insert(candidates)


def take(
    connection: Connection, study: StudyRow, count: int, *, repeats: bool
) -> tuple[list[Candidate], int]:
    """The next candidates that no trial holds, and the rank after the last one looked at."""
    found: list[Candidate] = []
    rank = study.list_next
    while len(found) < count and rank < study.list_end:
        # Claimed candidates come in runs, so look further ahead after meeting one.
        width = count if rank == study.list_next else count + 32
        window = {"study": study.key, "start": rank, "end": rank + width}
        rows = connection.execute(_WINDOW if repeats else _WINDOW_WITH_CLAIMS, window).all()
        if not rows:
            return found, study.list_end
        for row in rows:
            if len(found) < count:
                rank += 1
                if repeats or not row[-1]:
                    found.append(Candidate(*row[:3]))
    return found, rank


def replace(connection: Connection, study: StudyRow, new: Sequence[Candidate]) -> None:
    """Ranks are never reused, so a read does not wade through Postgres's dead rows."""
    connection.execute(_DELETE, {"study": study.key, "start": study.list_start})
    study.list_start = study.list_next = study.list_end
    study.list_end += len(new)
    if new:
        ranked = enumerate(new, study.list_start)
        rows = [{"study_key": study.key, "rank": rank, **each._asdict()} for rank, each in ranked]
        connection.execute(_INSERT, rows)
