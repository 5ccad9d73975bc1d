"""Handing out trials: the client's own first, then confirmations, the queue, and new ones."""

from itertools import chain, islice, takewhile

from app.domain.errors import SpaceExhausted
from app.domain.trials import Ask, TrialState
from app.search.requests import check_request
from app.storage import trials
from app.storage.rows import Change, TrialRow
from app.studies import baseline, sources
from app.studies.accounting import budget, lease, ledger
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition
from app.studies.idempotency import IdempotencyKey
from app.studies.model import hooks, picking
from app.studies.model.batch import Batch, Pick
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading, writing
from app.studies.views import Document, TrialViewer


def check_fixed(ref: StudyRef, ask: Ask, idempotency_key: str | None) -> None:
    """Check the fixed values without the study's lock, as looking for a valid point can be slow.

    The search remembers what it has found, so `suggest` does not look again.
    """
    with reading(ref) as study:
        compiled, is_retry = study.compiled, _key(ask, idempotency_key).earlier_answer(study)
    if not is_retry:  # which may have been answered under an earlier definition
        _new_batch(compiled, ask)


def suggest(
    ref: StudyRef, ask: Ask, wait_budget: WaitBudget, idempotency_key: str | None = None
) -> list[Document] | Wait:
    """Start at least one trial and at most `count`, or ask the caller to wait for a model."""
    key = _key(ask, idempotency_key)
    with writing(ref) as study:
        sources.check_model_access(study, ref.grant)
        if answer := key.earlier_answer(study):
            given = study.trials(answer["numbers"])
        else:
            batch = _new_batch(study.compiled, ask)
            resumed = _resume(study, ask, batch)
            allowance = budget.Allowance(study)
            batch.reserve_cost = allowance.take
            others = _hand_out(study, ask, batch, ask.count - len(resumed), allowance, wait_budget)
            if isinstance(others, Wait):
                return others
            if not (given := resumed + others):
                refusal = allowance.refusal(counts_trials=not ask.confirmation)
                raise refusal or _exhausted(study, ask)
            answer = {"numbers": [each.number for each in given], "resumed": len(resumed)}
            key.keep(study, answer)
        view = TrialViewer(study, ref.grant)
    return view.many(given, resumed=answer["resumed"])


def _key(ask: Ask, text: str | None) -> IdempotencyKey:
    """A retry must repeat all options but `wait`."""
    options = [sorted(ask.fixed.items()), sorted(ask.same), ask.max_repeats, ask.block]
    content = ["suggest", ask.count, ask.client_id, ask.lease_seconds, *options, ask.confirmation]
    return IdempotencyKey(text, content)


def _new_batch(compiled: CompiledDefinition, ask: Ask) -> Batch:
    fixed = compiled.read_fixed(ask.fixed)
    if not ask.confirmation:  # whose points are settled, contexts included
        check_request(compiled.definition, compiled.space, fixed, ask.same)
    return Batch(compiled, fixed, ask.same, ask.max_repeats, ask.block)


def _resume(study: StudyContext, ask: Ask, batch: Batch) -> list[TrialRow]:
    """Return the client's running and expired trials that suit the request, with new leases."""
    resumed: list[TrialRow] = []
    own = trials.of_client(study.connection, study.key, ask.client_id) if ask.client_id else []
    for trial in (each for each in own if each.confirmation or not ask.confirmation):
        if trial.state != TrialState.RUNNING:
            may_run = study.row.state == "active" and lease.may_revive(study, trial)
        elif not (may_run := bool(trial.suggested_params) or study.compiled.allows(trial.params)):
            # The definition has since forbidden it. Expired, it frees its place in the budget,
            # and still takes a result.
            ledger.record_one(study, trial, trial._replace(state=TrialState.EXPIRED))
        if may_run and batch.admit_trial(trial.params, trial.point_key):
            renewed = lease.running(study, _in_block(trial, ask), ask.lease_seconds)
            resumed.append(ledger.record_one(study, trial, renewed))
            if len(resumed) == ask.count:
                break
    return resumed


def _hand_out(
    study: StudyContext,
    ask: Ask,
    batch: Batch,
    count: int,
    allowance: budget.Allowance,
    wait_budget: WaitBudget,
) -> list[TrialRow] | Wait:
    if not count or study.row.state != "active":
        return []
    counters = study.row.counters
    confirming = _confirmations(study, batch, int(min(count, allowance.affordable)))
    count = 0 if ask.confirmation else int(min(count - len(confirming), allowance.places))
    if count:
        baseline.retry(study)
    has_queue = count and counters.queued > counters.queued_confirmations
    queued = _queued(study, batch, count) if has_queue else []
    missing, batch.over_budget = count - len(queued), 0
    picks = picking.pick(study, batch, missing, wait_budget) if missing else []
    if isinstance(picks, Wait):
        return picks
    seconds = ask.lease_seconds or study.definition.lease_seconds

    def started(trial: TrialRow) -> TrialRow:
        return lease.running(
            study, _in_block(trial, ask)._replace(client_id=ask.client_id), seconds
        )

    changes: list[Change] = [(trial, started(trial)) for trial in confirming + queued]
    changes += [(None, started(_new_trial(study, pick))) for pick in picks]
    if changes:
        hooks.trials_handed_out(study)
    return ledger.record(study, changes)


def _in_block(trial: TrialRow, ask: Ask) -> TrialRow:
    return trial._replace(block=ask.block) if ask.block else trial


def _confirmations(study: StudyContext, batch: Batch, count: int) -> list[TrialRow]:
    """Return the next runs of confirmations, in their order. Repeating is what they are for."""
    if not study.row.counters.queued_confirmations:
        return []
    queue = trials.queued_confirmations(study.connection, study.key)
    # Passing over a run that is too expensive would spend the budget on runs with no partner.
    runs = takewhile(lambda _: not batch.over_budget, queue)
    return list(islice((x for x in runs if batch.admit_repeat(x.params, x.point_key)), count))


def _queued(study: StudyContext, batch: Batch, count: int) -> list[TrialRow]:
    """Return the first queued trials that suit the request, the definition and the budget."""
    size = trials.BATCH if batch.fixed or batch.unsettled else count
    pages = trials.in_batches(study.connection, study.key, TrialState.QUEUED, size)
    queue = takewhile(lambda _: not batch.is_closed, chain.from_iterable(pages))
    others = (x for x in queue if not x.confirmation)
    matching = (x for x in others if batch.matches(x.params) and study.compiled.allows(x.params))
    return list(islice((x for x in matching if batch.admit_trial(x.params, x.point_key)), count))


def _new_trial(study: StudyContext, pick: Pick) -> TrialRow:
    params, key, rule, prediction = pick.candidate
    trial = ledger.new_trial(study, params, pick.source, key)
    return trial._replace(model_lag=pick.lag, rule=rule, prediction=prediction)


def _exhausted(study: StudyContext, ask: Ask) -> SpaceExhausted:
    those = " with the fixed values" if ask.fixed else ""
    if ask.confirmation:
        detail = f"No run of a confirmation{those} is queued."
    elif study.definition.strategy.name == "grid" and not study.definition.catalogue:
        detail = f"Every point of the grid{those} has been handed out. To go on, widen a parameter."
    elif not study.definition.catalogue:
        detail = (
            f"No valid point{those} is left untried. Widen a parameter, or set noisy to allow "
            "repeats."
        )
    elif study.row.counters.catalogue_size:
        detail = f"The catalogue has no valid point{those} left untried. Add points to it."
    else:
        detail = "The catalogue is empty. Add the points that may be suggested."
    return SpaceExhausted(detail, retry_after=budget.seconds_until_a_place_may_free(study))
