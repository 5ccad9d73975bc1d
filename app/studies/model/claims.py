"""Taking a study for one turn of a worker."""

from datetime import timedelta
from typing import NamedTuple

from app.storage import work
from app.storage.database import Database
from app.storage.work import Due
from app.studies.context import StudyContext, StudyRef

LEASE = timedelta(seconds=5)
ANY_LENGTH = 1e9


class Claim(NamedTuple):
    ref: StudyRef
    due: Due
    worker: str
    abandoned: int
    """How many workers in a row vanished while they held the study."""


def next_up(database: Database, longest: float = ANY_LENGTH) -> list[Due]:
    """Fits before analyses, the longest due first. One that a request waits for has a head start.

    Some may not be due yet.
    """
    with database.read() as connection:
        return work.next_up(connection, longest)


def claim(database: Database, due: Due, worker: str) -> Claim | None:
    """None if another worker was quicker."""
    with database.write(durable=False) as connection:
        abandoned = work.acquire(connection, due.key, worker, due.now + LEASE)
    return None if abandoned is None else Claim(StudyRef(database, due.id), due, worker, abandoned)


def release(claimed: Claim) -> None:
    with claimed.ref.database.write(durable=False) as connection:
        work.release(connection, claimed.due.key, claimed.worker)


def others_are_waiting(study: StudyContext) -> bool:
    heads = work.next_up(study.connection, ANY_LENGTH)
    return any(not due.is_analysis and due.due_at <= due.now for due in heads)
