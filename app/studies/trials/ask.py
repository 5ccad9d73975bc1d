"""Handing out trials: the client's own first, then queued ones, then new ones."""

from dataclasses import dataclass

from app.domain.errors import BudgetExhausted, QuantilerError, SpaceExhausted, StudyPaused
from app.domain.trials import TrialState
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.idempotency import IdempotencyKey
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import writing
from app.studies.trials import candidate_source, lease, ledger
from app.studies.trials.changes import Change
from app.studies.views import Document, trial_view


@dataclass(frozen=True)
class Ask:
    count: int = 1
    client_id: str | None = None
    lease_seconds: float | None = None
    idempotency_key: str | None = None


def suggest(ref: StudyRef, ask: Ask, wait_budget: WaitBudget) -> list[Document] | Wait:
    receipt = IdempotencyKey(
        ask.idempotency_key, ["suggest", ask.count, ask.client_id, ask.lease_seconds]
    )
    with writing(ref) as study:
        if answer := receipt.earlier_answer(study):
            given = trials.get_many(study.connection, study.key, answer["numbers"])
            return _views(given, answer["resumed"])
        resumed = _resume(study, ask)
        others = _hand_out(study, ask, ask.count - len(resumed), wait_budget)
        if isinstance(others, Wait):
            return others
        given = resumed + others
        if not given:
            raise _refusal(study)
        receipt.keep(study, {"numbers": [each.number for each in given], "resumed": len(resumed)})
        return _views(given, len(resumed))


def _resume(study: StudyContext, ask: Ask) -> list[TrialRow]:
    resumed: list[TrialRow] = []
    is_active = study.row.state == "active"
    for trial in (
        trials.of_client(study.connection, study.key, ask.client_id) if ask.client_id else []
    ):
        if trial.state == TrialState.RUNNING or (is_active and lease.may_revive(study, trial)):
            renewed = lease.running(study, trial, ask.lease_seconds)
            resumed.append(ledger.record_one(study, trial, renewed))
            if len(resumed) == ask.count:
                break
    return resumed


def _hand_out(
    study: StudyContext, ask: Ask, count: int, wait_budget: WaitBudget
) -> list[TrialRow] | Wait:
    count = int(min(count, lease.budget_left(study)))
    if not count or study.row.state != "active":
        return []
    queued = trials.queued(study.connection, study.key, count) if study.row.queued else []
    new = (
        candidate_source.new_trials(study, count - len(queued), wait_budget)
        if count > len(queued)
        else []
    )
    if isinstance(new, Wait):
        return new
    seconds = ask.lease_seconds or study.definition.lease_seconds

    def started(trial: TrialRow) -> TrialRow:
        return lease.running(study, trial._replace(client_id=ask.client_id), seconds)

    changes: list[Change] = [(trial, started(trial)) for trial in queued]
    changes += [(None, started(trial)) for trial in new]
    study.row.last_asked_at = study.now
    return ledger.record(study, changes)


def _refusal(study: StudyContext) -> QuantilerError:
    if study.row.state != "active":
        return StudyPaused('The study is paused. PATCH it with {"state": "active"} to go on.')
    retry_after = lease.seconds_until_a_place_may_free(study)
    if not lease.budget_left(study):
        return BudgetExhausted(
            f"All {study.definition.max_trials} trials of the budget have been handed out. "
            "PATCH max_trials to go on.",
            retry_after=retry_after,
        )
    return SpaceExhausted(
        "No valid point is left untried. Widen a parameter, or PATCH noisy to allow repeats.",
        retry_after=retry_after,
    )


def _views(given: list[TrialRow], resumed: int) -> list[Document]:
    return [trial_view(trial, resumed=index < resumed) for index, trial in enumerate(given)]
