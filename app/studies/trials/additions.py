"""Trials that callers bring: history with results, and points to be run first."""

from collections.abc import Iterator, Sequence

from app.domain.base import Params
from app.domain.errors import Invalid
from app.domain.points import read_point
from app.domain.trials import NewTrial, Source
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies import earlier_plans
from app.studies.context import StudyContext, StudyRef
from app.studies.idempotency import IdempotencyKey
from app.studies.transactions import writing
from app.studies.trials import ledger
from app.studies.trials.results import with_result
from app.studies.views import Document, trial_views

_WARNINGS_SHOWN = 100


def add_trials(ref: StudyRef, given: Sequence[NewTrial], idempotency_key: str | None) -> Document:
    """All or nothing."""
    request = ["add", *map(_as_text, given)] if idempotency_key else None
    receipt = IdempotencyKey(idempotency_key, request)
    with writing(ref, long=True) as study:
        compiled = study.compiled  # it may need the connection
        if answer := receipt.earlier_answer(study):
            added, warnings = study.trials(range(*answer["range"])), answer["warnings"]
        else:
            first = study.row.next_number
            with study.unlocked(len(given)):
                drafts = list(_drafts(study, given))
            added = ledger.record(study, [(None, trial) for trial, _ in drafts])
            warnings = shortened([warning for _, some in drafts for warning in some])
            receipt.keep(study, {"range": [first, first + len(added)], "warnings": warnings})
    return {"trials": trial_views(added, compiled), "warnings": warnings}


def draft(study: StudyContext, given: NewTrial) -> tuple[TrialRow, list[str]]:
    """The trial with the next number, ready for `ledger.record`, and warnings about it."""
    return _draft(study, given, *study.compiled.read_point(given.params), where="")


def _drafts(study: StudyContext, given: Sequence[NewTrial]) -> Iterator[tuple[TrialRow, list[str]]]:
    """Constraints are checked for many points at once, which is far quicker."""
    definition, was_listed = study.definition, earlier_plans.listed_values(study)
    for batch in trials.batches(enumerate(given)):
        points = [
            read_point(definition, each.params, f"trials.{index}.params", was_listed=was_listed)
            for index, each in batch
        ]
        broken = study.compiled.broken_constraints([params for params, _ in points])
        for (index, each), (params, warnings), texts in zip(batch, points, broken, strict=True):
            warnings += [f"trials.{index}.params: {text}" for text in texts]
            yield _draft(study, each, params, warnings, where=f"trials.{index}.")


def _draft(
    study: StudyContext, given: NewTrial, params: Params, warnings: list[str], *, where: str
) -> tuple[TrialRow, list[str]]:
    if warnings and not given.is_given:
        raise Invalid(f"{warnings[0]}. A point to be run must be valid; only history may stray.")
    first = study.row.next_number
    trial = ledger.new_trial(study, params, Source.USER)
    if not given.is_given:
        return trial._replace(metadata=given.metadata), warnings
    try:
        result = given.model_copy(update={"params": None})
        ended, about_result = with_result(study, trial, result, where=where)
        return ended, warnings + about_result
    except BaseException:
        study.row.next_number = first  # a caller may skip this trial and go on
        raise


def _as_text(given: NewTrial) -> str:
    """A stored receipt may be from before there were partial results."""
    return given.model_dump_json(exclude=None if given.partial else {"partial"})


def shortened(warnings: list[str]) -> list[str]:
    rest = len(warnings) - _WARNINGS_SHOWN
    return warnings if rest <= 0 else [*warnings[:_WARNINGS_SHOWN], f"and {rest} more"]
