"""A worker's lease on a study: taking it, and storing a job's outcomes under it."""

from collections.abc import Callable
from datetime import timedelta
from typing import NamedTuple

from app.domain.fit_statistics import Cause
from app.storage import jobs, statistics
from app.storage.database import Database
from app.storage.jobs import DueJob
from app.studies.context import StudyContext, StudyRef
from app.studies.model.publishing import Failure
from app.studies.transactions import writing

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


def claim(database: Database, due: DueJob, worker: str) -> Claim | None:
    """Take the job, or return None if another worker was quicker."""
    with database.write(durable=False) as connection:
        abandoned = jobs.acquire(connection, due.key, worker, due.now + LEASE)
    if abandoned is None:
        return None
    is_deadly = abandoned >= _ABANDONED_TOO_OFTEN
    failure = Failure(Cause.CRASH, _ENDS_WORKERS, due.is_analysis) if is_deadly else None
    return Claim(due, worker, failure)


def release(database: Database, claimed: Claim) -> None:
    """Give the job back. The study stays due."""
    with database.write(durable=False) as connection:
        jobs.release(connection, claimed.due.key, claimed.worker)


def publish(
    database: Database, claimed: Claim, store: Callable[[StudyContext], None], *, is_last: bool
) -> None:
    """Call `store` if the lease and the search still stand. The last call ends the lease."""
    with writing(StudyRef(database, claimed.due.id), durable=False) as study:
        model, check = study.row.model, jobs.release if is_last else jobs.holds
        known = max(model.model_results, model.analysis_results)
        is_ours = check(study.connection, study.key, claimed.worker)
        if is_ours and model.search_version == claimed.due.search_version:
            store(study)
    seen = max(model.model_results, model.analysis_results)
    if seen.bit_length() > known.bit_length():
        with database.read() as connection:
            statistics.follow_trials(connection, known, seen)
