"""Trials that callers bring: history with results, and points to be run first."""

from collections.abc import Sequence

from app.domain.errors import Invalid
from app.domain.trials import NewTrial, Source
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.idempotency import IdempotencyKey
from app.studies.model import schedule
from app.studies.transactions import writing
from app.studies.trials import ledger
from app.studies.trials.report import with_result
from app.studies.views import Document, trial_view

_WARNINGS_SHOWN = 100


def add_trials(ref: StudyRef, given: Sequence[NewTrial], idempotency_key: str | None) -> Document:
    """All or nothing."""
    request = ["add", *(each.model_dump_json() for each in given)] if idempotency_key else None
    receipt = IdempotencyKey(idempotency_key, request)
    with writing(ref) as study:
        if answer := receipt.earlier_answer(study):
            added = trials.get_many(study.connection, study.key, range(*answer["range"]))
            warnings = answer["warnings"]
        else:
            first = study.row.next_number
            drafts = [draft(study, each, f"trials.{index}.") for index, each in enumerate(given)]
            added = ledger.record(study, [(None, trial) for trial, _ in drafts])
            warnings = shortened([warning for _, some in drafts for warning in some])
            receipt.keep(study, {"range": [first, first + len(added)], "warnings": warnings})
            if not study.compiled.bandit:
                schedule.call_for_fit(study)  # the next list keeps away from queued points
    return {"trials": [trial_view(trial) for trial in added], "warnings": warnings}


def draft(study: StudyContext, given: NewTrial, where: str = "") -> tuple[TrialRow, list[str]]:
    """The trial with the next number, ready for `ledger.record`, and warnings about its point."""
    params, warnings = study.compiled.read_point(given.params, where + "params")
    if warnings and not given.is_given:
        raise Invalid(f"{warnings[0]}. A point to be run must be valid; only history may stray.")
    first = study.row.next_number
    trial = ledger.new_trial(study, params, Source.USER)
    if not given.is_given:
        return trial._replace(metadata=given.metadata), warnings
    try:
        result = given.model_copy(update={"params": None})
        return with_result(study, trial, result, where=where)[0], warnings
    except BaseException:
        study.row.next_number = first  # a caller may skip this trial and go on
        raise


def shortened(warnings: list[str]) -> list[str]:
    rest = len(warnings) - _WARNINGS_SHOWN
    return warnings if rest <= 0 else [*warnings[:_WARNINGS_SHOWN], f"and {rest} more"]
