"""Trials that callers bring: history with results, and points to be run first."""

from collections.abc import Iterator, Sequence

from app.domain.base import Params
from app.domain.errors import Invalid
from app.domain.points import read_point
from app.domain.trials import NewTrial, Result, Source, TrialState, point_key
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies import definition_history
from app.studies.accounting import ledger, scales
from app.studies.context import StudyContext, StudyRef
from app.studies.idempotency import IdempotencyKey
from app.studies.transactions import writing_prepared
from app.studies.trials.results import with_result
from app.studies.views import Document, TrialViewer

_WARNINGS_SHOWN = 100

Draft = tuple[TrialRow, list[str]]
"""A trial that has no number yet, and the warnings about it."""


def add_trials(ref: StudyRef, given: Sequence[NewTrial], idempotency_key: str | None) -> Document:
    """Add the trials, all or none, and return them with the warnings about them."""
    texts = (each.model_dump_json(exclude_defaults=True) for each in given)
    key = IdempotencyKey(idempotency_key, ["add", *texts] if idempotency_key else None)

    def prepare(study: StudyContext) -> list[Draft]:
        return [] if key.earlier_answer(study) else list(_drafts(study, given))

    with writing_prepared(ref, prepare) as (study, drafts):
        viewer = TrialViewer(study, ref.grant)
        if answer := key.earlier_answer(study):
            added, warnings = study.trials(range(*answer["range"])), answer["warnings"]
        else:
            # There are no drafts only if the key has expired since.
            added, warnings = _added(study, given, drafts or list(_drafts(study, given)))
            span = [added[0].number, added[-1].number + 1]
            key.keep(study, {"range": span, "warnings": warnings})
    return {"trials": viewer.many(added), "warnings": warnings}


def numbered(study: StudyContext, drafts: Sequence[TrialRow]) -> list[TrialRow]:
    """Give drafts the next numbers and the time of this write, ready for `ledger.record`."""
    first, now = study.row.counters.next_number, study.now
    study.row.counters.next_number += len(drafts)
    return [
        trial._replace(number=number, created_at=now, finished_at=trial.finished_at and now)
        for number, trial in enumerate(drafts, first)
    ]


def _added(
    study: StudyContext, given: Sequence[NewTrial], drafts: Sequence[Draft]
) -> tuple[list[TrialRow], list[str]]:
    new = [(None, trial) for trial in numbered(study, [trial for trial, _ in drafts])]
    changes, about_scales = scales.check(study, new, [each.unusual_scale for each in given])
    warnings = [f"trials.{i}.{text}" for i, some in enumerate(about_scales) for text in some]
    warnings += [text for _, some in drafts for text in some]
    if (rest := len(warnings) - _WARNINGS_SHOWN) > 0:
        warnings = [*warnings[:_WARNINGS_SHOWN], f"and {rest} more"]
    return ledger.record(study, changes), warnings


def _drafts(study: StudyContext, given: Sequence[NewTrial]) -> Iterator[Draft]:
    """Draft many trials. Constraints are checked for many points at once, which is far quicker."""
    definition, was_listed = study.definition, definition_history.listed_values(study)
    for batch in trials.batches(enumerate(given)):
        points = [
            read_point(definition, each.params, f"trials.{index}.params", was_listed=was_listed)
            for index, each in batch
        ]
        broken = study.compiled.broken_constraints([params for params, _ in points])
        for (index, each), (params, warnings), texts in zip(batch, points, broken, strict=True):
            warnings += [f"trials.{index}.params: {text}" for text in texts]
            yield new_trial(study, each, params, warnings, where=f"trials.{index}.")


def new_trial(
    study: StudyContext, given: Result, params: Params, warnings: list[str], where: str = ""
) -> Draft:
    """Draft a trial at a point that has been read, with those warnings. It stores nothing."""
    if warnings and not given.is_given:
        raise Invalid(f"{warnings[0]}. A point to be run must be valid; only history may stray.")
    key, now = point_key(params), study.now
    trial = TrialRow(study.key, -1, TrialState.QUEUED, Source.USER, params, key, now, now)
    if not given.is_given:
        return trial._replace(metadata=given.metadata, block=given.block), warnings
    result = given.model_copy(update={"params": None})
    ended, about_result = with_result(study, trial, result, where=where)
    return ended, warnings + about_result
