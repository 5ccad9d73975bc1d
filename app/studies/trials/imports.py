"""Storing what a file brought, and remembering it, so that no row is added twice."""

import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from app.domain.trials import TrialState
from app.storage import archive, receipts, trial_pages, trials
from app.storage.rows import TrialRow
from app.storage.trial_pages import Selection
from app.studies.context import StudyContext
from app.studies.model import schedule
from app.studies.trials import ledger
from app.studies.trials.changes import Change

_RECEIPT = "import:"
_RECENT = 100


class Imported(NamedTuple):
    file: str
    """A digest of the file's bytes."""
    rows: list[str]
    """A fingerprint of each row that became a new trial."""


def earlier(study: StudyContext) -> Iterator[Imported]:
    for file, rows in archive.lasting_receipts(study.connection, study.key, _RECEIPT):
        yield Imported(file, rows)


def remember(study: StudyContext, imported: Sequence[Imported]) -> None:
    """The keys sort in the order of the imports."""
    for index, (file, rows) in enumerate(imported):
        key = f"{_RECEIPT}{study.now:%Y%m%d%H%M%S%f}{index:09}{secrets.token_hex(4)}"
        receipts.add(study.connection, study.key, key, file, rows, None)


def usual_values(study: StudyContext) -> dict[str, list[float]]:
    """Each declared metric's limits and latest values."""
    latest = Selection((TrialState.COMPLETED,), sort="-number")
    recent = trial_pages.page(study.connection, study.key, latest, None, _RECENT)
    return {
        name: [limit for limit in (metric.min, metric.max) if limit is not None]
        + [trial.metrics[name] for trial in recent if trial.metrics and not trial.excluded]
        for name, metric in study.definition.outcomes.items()
    }


def by_number(study: StudyContext, numbers: Sequence[int]) -> dict[int, TrialRow]:
    return {trial.number: trial for trial in trials.get_many(study.connection, study.key, numbers)}


def numbered(study: StudyContext, drafts: Sequence[TrialRow]) -> list[TrialRow]:
    """Trials that were drafted before the study was locked, with the next numbers and the time."""
    first, now = study.row.next_number, study.now
    study.row.next_number += len(drafts)
    return [
        trial._replace(number=number, created_at=now, finished_at=trial.finished_at and now)
        for number, trial in enumerate(drafts, first)
    ]


def store(study: StudyContext, changes: Sequence[Change], imported: Imported) -> None:
    ledger.record(study, changes)
    if imported.rows:
        remember(study, [imported])
        if not study.compiled.bandit:
            schedule.call_for_fit(study)  # the next list keeps away from queued points
