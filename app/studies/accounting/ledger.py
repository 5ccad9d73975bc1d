"""The one way that trials are written, so that the counters, the costs and the model follow."""

from collections.abc import Iterable, Iterator, Sequence

from app.domain.base import Params
from app.domain.errors import TooLarge, brief
from app.domain.limits import MAX_BLOCKS
from app.domain.trials import HANDED_BACK, PENDING, Source, TrialState, point_key
from app.storage import statistics, trials
from app.storage.rows import Change, TrialRow, observation
from app.studies.accounting import budget, scales
from app.studies.accounting.derived import with_derived
from app.studies.context import StudyContext
from app.studies.model import hooks


def new_trial(
    study: StudyContext, params: Params, source: Source, key: str | None = None
) -> TrialRow:
    """Return a queued trial with the next number. It exists once it has been through `record`."""
    number = study.row.counters.next_number
    study.row.counters.next_number += 1
    key = key or point_key(params)
    return TrialRow(study.key, number, TrialState.QUEUED, source, params, key, study.now, study.now)


def record(study: StudyContext, changes: Sequence[Change]) -> list[TrialRow]:
    """Store the changes, tell the model, and return the trials as stored."""
    stored = list(_write_with_consequences(study, changes))
    if stored:
        hooks.trials_changed(study, stored)
    latest = {after.number: after for _, after in stored}
    return [latest[after.number] for _, after in changes]


def record_one(study: StudyContext, before: TrialRow, after: TrialRow) -> TrialRow:
    """Store one change to an existing trial, as `record` does."""
    return record(study, [(before, after)])[0]


def rewrite(study: StudyContext, changes: Iterable[Change]) -> None:
    """Store what a new definition does to the trials. The caller must reset the model."""
    for batch in trials.batches(changes):
        _write(study, batch)
    for batch in trials.batches(budget.recount(study)):
        budget.follow(study, _write(study, batch))
    scales.recount(study)


def is_edited(before: TrialRow, after: TrialRow) -> bool:
    """Whether a person who edits the trial must know of this change. A hand-out is none."""

    def editable(trial: TrialRow) -> tuple[object, ...]:
        is_open = trial.state in PENDING or trial.state == TrialState.EXPIRED
        result = trial.metrics, trial.sem, trial.censored, trial.reason
        notes = trial.excluded, trial.unconfirmed, trial.block, trial.metadata or {}
        return None if is_open else trial.state, trial.point_key, result, notes

    return editable(before) != editable(after)


def _write_with_consequences(study: StudyContext, changes: Sequence[Change]) -> Iterator[Change]:
    """Write the changes, and then the costs that they let be estimated and the holds they end."""
    for batch in trials.batches(changes):
        written = _write(study, batch)
        yield from written
        if study.definition.is_costed:
            yield from _write_with_consequences(study, budget.follow(study, written))
        if any(after.metrics or (before and before.metrics) for before, after in written):
            yield from _write_with_consequences(study, scales.follow(study, written))


def _write(study: StudyContext, changes: Sequence[Change]) -> list[Change]:
    study.row.updated_at, counters = study.now, study.row.counters
    written = [(before, _completed(study, before, after)) for before, after in changes]
    _check_blocks(study, written)
    study.write_trials(written)
    new = [after for before, after in written if before is None]
    if len(new) == trials.BATCH:  # a small write leaves this to the worker
        statistics.follow_trials(study.connection, new[0].number, new[-1].number + 1)
    for before, after in written:
        if before:
            _count(study, before, -1)
        _count(study, after, +1)
        if expiry := after.lease_expires_at:
            counters.next_expiry_at = min(counters.next_expiry_at or expiry, expiry)
    return written


def _check_blocks(study: StudyContext, changes: Sequence[Change]) -> None:
    named = {new.block for old, new in changes if new.block and (old and old.block) != new.block}
    if all(trials.has_block(study.connection, study.key, block) for block in named):
        return
    if len((known := trials.blocks(study.connection, study.key)) | named) > MAX_BLOCKS:
        raise TooLarge(
            f"block: {brief(min(named - known))} is new, and a study has at most {MAX_BLOCKS} "
            "blocks. A block is what several trials share, such as a day or a plate."
        )


def _completed(study: StudyContext, before: TrialRow | None, trial: TrialRow) -> TrialRow:
    """Return the trial with its derived fields and its times."""
    return with_derived(study.compiled, trial)._replace(
        lease_expires_at=trial.lease_expires_at if trial.state == TrialState.RUNNING else None,
        updated_at=study.now,
        changed_at=study.now if before and is_edited(before, trial) else trial.changed_at,
    )


def _count(study: StudyContext, trial: TrialRow, step: int) -> None:
    counters = study.row.counters
    setattr(counters, trial.state, getattr(counters, trial.state) + step)
    if trial.source == Source.CONFIRMATION:
        counters.queued_confirmations += step * (trial.state == TrialState.QUEUED)
    elif trial.started_at and trial.state not in HANDED_BACK and not trial.excluded:
        counters.budget_used += step
    if (trial.block or any((trial.sem or {}).values())) and observation(trial):
        counters.declared_noisy += step
    if not trial.excluded:
        counters.unconfirmed += step * bool(trial.unconfirmed)
        counters.costed += step * (trial.cost is not None)
