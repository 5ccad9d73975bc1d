"""Taking a job's lease, and what the worker and its fit process tell each other about the job."""

from datetime import timedelta
from enum import Enum, auto
from typing import NamedTuple

from app.domain.fits import Cause, Failure
from app.storage import jobs
from app.storage.database import Database
from app.storage.jobs import DueJob

LEASE = timedelta(seconds=5)

# Once is chance, as when the machine restarts.
_ABANDONED_TOO_OFTEN = 2
_ENDS_WORKERS = (
    "Workers keep ending during this fit, as when memory runs out. It is tried again on fewer "
    "results."
)


class Claim(NamedTuple):
    """A job that a worker has taken."""

    due: DueJob
    worker: str
    failure: Failure | None = None
    """If set, an attempt at the job ended its process, and all there is to do is to record that."""


class Step(Enum):
    """What a job is about to do. Storing has no time limit, as it may wait for a long write."""

    FIT = auto()
    ANALYZE = auto()
    STORE = auto()


class Outcome(NamedTuple):
    """How a job ended, for the worker's statistics."""

    fit_seconds: float | None = None
    failure: Cause | None = None


def claim(database: Database, due: DueJob, worker: str) -> Claim | None:
    """Take the job, or return None if another worker was quicker."""
    with database.write(durable=False) as connection:
        abandoned = jobs.acquire(connection, due.key, worker, due.now + LEASE)
    if abandoned is None:
        return None
    is_deadly = abandoned >= _ABANDONED_TOO_OFTEN
    failure = Failure(Cause.CRASH, _ENDS_WORKERS, due.is_analysis) if is_deadly else None
    return Claim(due, worker, failure)
