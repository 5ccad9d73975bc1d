"""The worker's side of a study: claiming it, and publishing what was fitted."""

from dataclasses import dataclass, field
from datetime import timedelta

from app.storage import arms, candidates, descriptions, trials, work
from app.storage.candidates import Candidate
from app.storage.database import Database
from app.storage.rows import StudyRow
from app.studies.context import StudyContext, StudyRef
from app.studies.model import schedule
from app.studies.transactions import writing
from app.studies.views import Document

LEASE = timedelta(seconds=5)
_LONGEST_BACK_OFF_SECONDS = 120
_HARMLESS_TO_SCAN = 512


@dataclass(frozen=True)
class Claim:
    ref: StudyRef
    study_key: int


@dataclass(frozen=True)
class Fitted:
    """A list of candidates, or the reason why there is none."""

    candidates: list[Candidate] = field(default_factory=list)
    is_whole: bool = False
    results: int = 0
    seconds: float = 0.0
    error: str | None = None


@dataclass(frozen=True)
class Described:
    """A descriptive model; none if there are too few results, or for an error."""

    model: str | None = None
    findings: Document = field(default_factory=dict)
    arm_predictions: list[Document] = field(default_factory=list)
    seconds: float = 0.0
    error: str | None = None


def claim(database: Database, worker: str) -> Claim | float:
    """The study that has waited longest, fits before descriptions; else seconds until the next."""
    idle = float("inf")
    with database.read() as connection:
        for find in (work.next_fit, work.next_description):
            due = find(connection, worker)
            if due and due.due_at <= due.now:
                break
            idle = min(idle, (due.due_at - due.now).total_seconds()) if due else idle
        else:
            return idle
    with database.write(durable=False) as connection:
        if not work.acquire(connection, due.key, worker, due.now + LEASE):
            return 0.0
    return Claim(StudyRef(database, due.id), due.key)


def others_are_waiting(study: StudyContext) -> bool:
    due = work.next_fit(study.connection, worker="")  # no worker's id, so every lease counts
    return due is not None and due.due_at <= due.now


def release(claimed: Claim, worker: str) -> None:
    with claimed.ref.database.write() as connection:
        work.release(connection, claimed.study_key, worker)


def publish(
    claimed: Claim, worker: str, seen: StudyRow, fitted: Fitted | None, described: Described | None
) -> None:
    """Store what was made from the study as `seen`, if the lease and the search still stand."""
    with writing(claimed.ref, even_deleted=True, durable=False) as study:
        row = study.row
        is_ours = work.release(study.connection, study.key, worker)
        if not is_ours or row.deleted_at or row.search_version != seen.search_version:
            return
        row.publications += 1
        if fitted and fitted.error:
            _back_off(study, fitted.error)
        elif fitted:
            _adopt_list(study, seen, fitted)
        if described:
            _adopt_description(study, seen, described)
        if study.compiled.bandit and not row.description_wanted:
            row.fit_due_at = None  # a bandit is in that queue only for a description


def keep_queries_quick(claimed: Claim, seen: StudyRow) -> None:
    """Each time that a study has doubled; autovacuum waits until the whole table has grown."""
    known = max(seen.model_results, seen.described_results, _HARMLESS_TO_SCAN - 1)
    if seen.results.bit_length() > known.bit_length():
        with claimed.ref.database.read() as connection:
            trials.refresh_statistics(connection)


def _back_off(study: StudyContext, error: str) -> None:
    row = study.row
    row.last_error = error
    row.fit_due_at = study.after(min(2 ** min(row.fit_failures, 10), _LONGEST_BACK_OFF_SECONDS))
    row.fit_failures += 1


def _adopt_list(study: StudyContext, seen: StudyRow, fitted: Fitted) -> None:
    row = study.row
    # A list made from the same results as the last begins with the places that were taken
    # meanwhile. Its points for them would be near-copies of trials that are now running.
    is_top_up = seen.data_version == row.model_version and not fitted.is_whole
    overtaken = row.list_next - seen.list_next if is_top_up else 0
    candidates.replace(study.connection, row, fitted.candidates[overtaken:])
    row.list_is_whole = fitted.is_whole
    row.model_version, row.model_results = seen.data_version, fitted.results
    row.fitted_at, row.fit_seconds = study.now, fitted.seconds
    row.fit_failures, row.last_error, row.fit_due_at = 0, None, None
    row.previous_demand, row.demand, row.wanted = row.demand, 0, 0
    if row.data_version > seen.data_version:
        schedule.call_for_fit(study, at_leisure=schedule.is_quick_crowd(row))


def _adopt_description(study: StudyContext, seen: StudyRow, described: Described) -> None:
    row = study.row
    descriptions.drop(study.connection, study.key)
    if described.model:
        descriptions.add(study.connection, study.key, described.model, described.findings)
    arms.set_predictions(study.connection, study.key, described.arm_predictions)
    row.described_version = seen.data_version
    row.described_results = seen.results if described.model or described.error else 0
    row.described_at, row.describe_seconds = study.now, described.seconds
    row.describe_error, row.describe_due_at, row.description_wanted = described.error, None, False
    if row.data_version > seen.data_version:
        schedule.call_for_description(study)
