"""Candidate lists: the ranked points that a worker publishes and suggestions take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, insert, select

from app.domain.base import Params
from app.storage.database import replace_row
from app.storage.rows import CandidateList
from app.storage.schema import candidate_lists, candidates
from app.storage.trials import is_claimed


class Candidate(NamedTuple):
    """A point that may be handed out."""

    params: Params
    point_key: str
    rule: str
    """The rule that picked it."""
    prediction: dict[str, Any] | None = None


_DELETED_TOGETHER = 32  # most lists of a lone client then cost no DELETE

_OF_STUDY = candidate_lists.c.study_key == bindparam("study")
_LISTS = select(*candidate_lists.c[tuple(CandidateList.__annotations__)]).where(_OF_STUDY)
_FIND_LIST = _LISTS.where(candidate_lists.c.digest == bindparam("which"))
_IN_DEMAND = _LISTS.where((candidate_lists.c.wanted > 0) | (candidate_lists.c.demand > 0))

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


def find_list(connection: Connection, study: int, digest: str) -> CandidateList | None:
    """Return the study's list with that digest, if it has one."""
    row = connection.execute(_FIND_LIST, {"study": study, "which": digest}).first()
    return None if row is None else CandidateList(*row)


def lists_in_demand(connection: Connection, study: int) -> list[CandidateList]:
    """Return the lists that are waited for or taken from."""
    return [CandidateList(*row) for row in connection.execute(_IN_DEMAND, {"study": study})]


def save_list(connection: Connection, study: int, listed: CandidateList) -> None:
    """Store a list, which may be new."""
    replace_row(connection, candidate_lists, study_key=study, **vars(listed))


def idle_lists(connection: Connection, study: int, beyond: int) -> list[str]:
    """Return the digests of lists that nobody waits for, but for the `beyond` most recent."""
    query = select(candidate_lists.c.digest).where(_OF_STUDY, candidate_lists.c.wanted == 0)
    query = query.order_by(candidate_lists.c.asked_at.desc()).offset(beyond)
    return list(connection.scalars(query, {"study": study}))


def drop_lists(connection: Connection, study: int, digests: Sequence[str] | None = None) -> None:
    """Delete those lists with their candidates; by default all of the study's."""
    for table in (candidates, candidate_lists):
        which = delete(table).where(table.c.study_key == study)
        connection.execute(which if digests is None else which.where(table.c.digest.in_(digests)))


def window(
    connection: Connection, study: int, digest: str, start: int, count: int, *, repeats: bool
) -> list[Candidate | None]:
    """Return a list's candidates from a rank on. Without `repeats`, None for each one held."""
    ranks = {"study": study, "which": digest, "start": start, "end": start + count}
    rows = connection.execute(_WINDOW if repeats else _WINDOW_WITH_CLAIMS, ranks)
    return [Candidate(*row[:4]) if repeats or not row[-1] else None for row in rows]


def extend(
    connection: Connection, study: int, listed: CandidateList, new: Sequence[Candidate]
) -> None:
    """Append candidates, and delete taken ones. The caller saves the list.

    Ranks are never reused, so no read has to skip PostgreSQL's dead rows.
    """
    start, end = (rank - rank % _DELETED_TOGETHER for rank in (listed.start_rank, listed.next_rank))
    if start < end:
        taken = {"study": study, "which": listed.digest, "start": start, "end": end}
        connection.execute(_DELETE, taken)
    if new:
        place = {"study_key": study, "digest": listed.digest}
        ranked = enumerate(new, listed.end_rank)
        connection.execute(_INSERT, [place | {"rank": i} | each._asdict() for i, each in ranked])
    listed.start_rank = listed.next_rank
    listed.end_rank += len(new)
