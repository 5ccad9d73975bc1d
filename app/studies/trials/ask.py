"""Handing out trials: the client's own first, then queued ones, then new ones."""

from dataclasses import dataclass, field, replace
from itertools import chain, islice

from app.domain.base import Params
from app.domain.errors import Invalid, SpaceExhausted
from app.domain.trials import TrialState
from app.storage import trials
from app.storage.rows import TrialRow
from app.studies.context import StudyContext, StudyRef
from app.studies.definitions import CompiledDefinition
from app.studies.idempotency import IdempotencyKey
from app.studies.model.suggesters import suggester_of
from app.studies.model.suggesters.base import Pick
from app.studies.model.suggesters.batch import Batch
from app.studies.model.waiting import Wait, WaitBudget
from app.studies.transactions import reading, writing
from app.studies.trials import budget, lease, ledger
from app.studies.trials.changes import Change
from app.studies.views import Document, trial_views

_QUICK_TO_SCAN = 5_000


@dataclass(frozen=True)
class Ask:
    count: int = 1
    client_id: str | None = None
    lease_seconds: float | None = None
    idempotency_key: str | None = None
    fixed: Params = field(default_factory=dict)
    same: tuple[str, ...] = ()
    max_repeats: int | None = None
    refusal: Invalid | None = None
    """It does not hold for a retry of a request that was answered under an earlier plan."""
    is_long: bool = False
    """Whether other studies must get turns while it is answered."""

    @property
    def content(self) -> list[object]:
        """What a retry must repeat. Without the later options, as earlier releases stored it."""
        options = [sorted(self.fixed.items()), sorted(self.same), self.max_repeats]
        plain = ["suggest", self.count, self.client_id, self.lease_seconds]
        return [*plain, *(options if any(options) else ())]


def prepared(ref: StudyRef, ask: Ask) -> Ask:
    """Looking for a valid point with the fixed values can take a while, so it is done unlocked.

    The searcher remembers what it has found.
    """
    with reading(ref) as study:
        compiled = study.compiled
    may_scan = bool(ask.fixed) and study.row.catalogue_size > _QUICK_TO_SCAN
    # What a write does to a bandit's arms cannot be undone.
    ask = replace(ask, is_long=(may_scan or ask.count > study.slice) and not compiled.bandit)
    try:
        _new_batch(compiled, ask)
    except Invalid as refusal:
        return replace(ask, refusal=refusal)
    return ask


def suggest(ref: StudyRef, ask: Ask, wait_budget: WaitBudget) -> list[Document] | Wait:
    receipt = IdempotencyKey(ask.idempotency_key, ask.content)
    with writing(ref, long=ask.is_long) as study:
        compiled = study.compiled  # it may need the connection
        if answer := receipt.earlier_answer(study):
            given = study.trials(answer["numbers"])
        else:
            if ask.refusal:
                raise ask.refusal
            batch = _new_batch(compiled, ask)
            resumed = _resume(study, ask, batch)
            others = _hand_out(study, ask, batch, ask.count - len(resumed), wait_budget)
            if isinstance(others, Wait):
                return others
            if not (given := resumed + others):
                raise budget.refusal(study) or _exhausted(study, ask)
            answer = {"numbers": [each.number for each in given], "resumed": len(resumed)}
            receipt.keep(study, answer)
    return trial_views(given, compiled, resumed=answer["resumed"])


def _new_batch(compiled: CompiledDefinition, ask: Ask) -> Batch:
    fixed = compiled.read_fixed(ask.fixed)
    compiled.searcher.check_request(fixed, ask.same)
    return Batch(compiled, fixed, ask.same, ask.max_repeats)


def _resume(study: StudyContext, ask: Ask, batch: Batch) -> list[TrialRow]:
    resumed: list[TrialRow] = []
    is_active = study.row.state == "active"
    for trial in (
        trials.of_client(study.connection, study.key, ask.client_id) if ask.client_id else []
    ):
        may_run = trial.state == TrialState.RUNNING or (
            is_active and lease.may_revive(study, trial)
        )
        if may_run and batch.admit_trial(trial.params, trial.point_key):
            renewed = lease.running(study, trial, ask.lease_seconds)
            resumed.append(ledger.record_one(study, trial, renewed))
            if len(resumed) == ask.count:
                break
    return resumed


def _hand_out(
    study: StudyContext, ask: Ask, batch: Batch, count: int, wait_budget: WaitBudget
) -> list[TrialRow] | Wait:
    count = int(min(count, budget.budget_left(study)))
    if not count or study.row.state != "active":
        return []
    queued = _queued(study, batch, count) if study.row.queued else []
    missing = count - len(queued)
    picks = suggester_of(study).pick(batch, missing, wait_budget) if missing else []
    if isinstance(picks, Wait):
        return picks
    seconds = ask.lease_seconds or study.definition.lease_seconds

    def started(trial: TrialRow) -> TrialRow:
        return lease.running(study, trial._replace(client_id=ask.client_id), seconds)

    changes: list[Change] = [(trial, started(trial)) for trial in queued]
    changes += [(None, started(_new_trial(study, pick))) for pick in picks]
    study.row.last_asked_at = study.now
    return ledger.record(study, changes)


def _queued(study: StudyContext, batch: Batch, count: int) -> list[TrialRow]:
    """The first of those that fit the request."""
    size = study.slice if batch.fixed or batch.unsettled else min(count, study.slice)
    queue = study.in_turns(trials.in_batches(study.connection, study.key, TrialState.QUEUED, size))
    fitting = (x for x in chain.from_iterable(queue) if batch.admit_trial(x.params, x.point_key))
    return list(islice(fitting, count))


def _new_trial(study: StudyContext, pick: Pick) -> TrialRow:
    params, key, prediction = pick.candidate
    trial = ledger.new_trial(study, params, pick.source, key)
    return trial._replace(model_lag=pick.lag, prediction=prediction)


def _exhausted(study: StudyContext, ask: Ask) -> SpaceExhausted:
    those = " with the fixed values" if ask.fixed else ""
    if not study.definition.catalogue:
        detail = (
            f"No valid point{those} is left untried. Widen a parameter, or set noisy to allow "
            "repeats."
        )
    elif study.row.catalogue_size:
        detail = f"The catalogue has no valid point{those} left untried. Add points to it."
    else:
        detail = "The catalogue is empty. Add the points that may be suggested."
    return SpaceExhausted(detail, retry_after=budget.seconds_until_a_place_may_free(study))
