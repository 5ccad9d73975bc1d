"""The ranked lists that a worker publishes and suggestions take from."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from app.domain.base import Params
from app.storage.model_status import ListStatus
from app.storage.tables.model import candidates
from app.storage.trials import is_claimed


class Candidate(NamedTuple):
    params: Params
    point_key: str
    prediction: dict[str, Any] | None = None


class RankedList(NamedTuple):
    study_key: int
    digest: str
    """Empty for the plain list."""
    status: ListStatus


_DELETED_TOGETHER = 32  # most lists of a lone client then cost no DELETE
_IN_WINDOW = (
    (candidates.c.study_key == bindparam("study"))
    & (candidates.c.digest == bindparam("which"))
    & (candidates.c.rank >= bindparam("start"))
    & (candidates.c.rank < bindparam("end"))
)
_WINDOW = select(*candidates.c[Candidate._fields]).where(_IN_WINDOW).order_by(candidates.c.rank)
_WINDOW_WITH_CLAIMS = _WINDOW.add_columns(is_claimed(candidates.c.point_key))
_DELETE = delete(candidates).where(_IN_WINDOW)
_INSERT = insert(candidates)


def untaken(
    connection: Connection, listed: RankedList, needed: int, *, repeats: bool
) -> Iterator[Candidate | None]:
    """Rank by rank. Without `repeats`, None stands for a point that a trial holds."""
    start, width = listed.status.list_next, needed
    while start < listed.status.list_end:
        window = _window(listed, start, start + width)
        for row in connection.execute(_WINDOW if repeats else _WINDOW_WITH_CLAIMS, window).all():
            yield Candidate(*row[:3]) if repeats or not row[-1] else None
        # Held points come in runs, so look further ahead after meeting one.
        start, width = start + width, needed + 32


def extend(connection: Connection, listed: RankedList, new: Sequence[Candidate]) -> None:
    """Ranks are never reused, so no read wades through Postgres's dead rows."""
    status = listed.status
    start, end = (rank - rank % _DELETED_TOGETHER for rank in (status.list_start, status.list_next))
    if start < end:
        connection.execute(_DELETE, _window(listed, start, end))
    if new:
        place = {"study_key": listed.study_key, "digest": listed.digest}
        ranked = enumerate(new, status.list_end)
        connection.execute(_INSERT, [place | {"rank": i} | each._asdict() for i, each in ranked])
    status.list_start = status.list_next
    status.list_end += len(new)


def replace(connection: Connection, listed: RankedList, new: Sequence[Candidate]) -> None:
    listed.status.list_next = listed.status.list_end
    extend(connection, listed, new)


def _window(listed: RankedList, start: int, end: int) -> dict[str, Any]:
    return {"study": listed.study_key, "which": listed.digest, "start": start, "end": end}
