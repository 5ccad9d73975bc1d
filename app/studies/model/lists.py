"""A study's candidate lists: taking from them, deciding which need points, and storing those.

There is a list for each kind of request. The default list, for requests with no options, is always
kept ready. Any other is kept filled while requests wait for it or keep coming.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from app.domain.limits import MAX_BATCH
from app.domain.trials import Source
from app.search.designs.sizes import optimal_size
from app.storage import candidates
from app.storage.candidates import Candidate
from app.storage.rows import CandidateList
from app.studies.context import StudyContext
from app.studies.model import status
from app.studies.model.batch import Batch, ListRequest, Pick
from app.studies.model.waiting import JUST_FITTED_SECONDS, Wait, WaitBudget, has_just_fitted

_DEFAULT = ListRequest()

_MOST_SPARE = 512
_SPARE_FOR_WAITERS = 64
_LISTS_KEPT = 128
# A budget that covers none of so many candidates counts as spent.
_MOST_OVER_BUDGET = 24


class Refill(NamedTuple):
    """Points that a worker is to make for one list."""

    listed: CandidateList
    size: int
    extends: bool
    """They follow what is left of the list. Otherwise they take its place."""


class NewCandidates(NamedTuple):
    """What a worker made for a `Refill`."""

    refill: Refill
    candidates: list[Candidate]
    is_complete: bool


def take(study: StudyContext, batch: Batch, count: int, budget: WaitBudget) -> list[Pick] | Wait:
    """Take points from the list that suits the batch; fewer if waiting cannot bring more."""
    model, request = study.row.model, batch.request(count)
    # A refit always gives the default list a point, so a lone client can wait without a write.
    is_single = request == _DEFAULT and count == 1 and not model.is_awaited
    is_refitting = is_single and _is_too_stale(study, model.model_version, budget)
    if is_refitting and has_just_fitted(study) and (waiting := _wait(study, budget)):
        status.request_fit(study)
        return waiting._replace(at_most=JUST_FITTED_SECONDS)
    picks = _take_from(study, list_for(study, request), batch, count, budget)
    if picks == [] and request == replace(_DEFAULT, is_large=True):
        return _take_from(study, study.row.default_list, batch, count, WaitBudget(0))
    return picks


def _take_from(
    study: StudyContext, listed: CandidateList, batch: Batch, count: int, budget: WaitBudget
) -> list[Pick] | Wait:
    picks = _next_points(study, listed, batch, count, budget)
    if isinstance(picks, Wait):
        listed.wanted_version = max(listed.wanted_version, budget.data_version or 0)
        want(study, listed, _MOST_OVER_BUDGET if batch.over_budget else count)
    else:
        _note_taken(study, listed, count, is_short=len(picks) < count)
    return picks


def list_for(study: StudyContext, request: ListRequest) -> CandidateList:
    """Return the request's list, which may be new."""
    if request == _DEFAULT:
        return study.row.default_list
    if listed := candidates.find_list(study.connection, study.key, request.digest):
        return listed
    drop_idle(study, keep=_LISTS_KEPT)
    return CandidateList(request.digest, asdict(request), study.now.timestamp())


def save(study: StudyContext, listed: CandidateList) -> None:
    """Store a list that has changed. The default list is saved with the study's row."""
    if not listed.is_default:
        study.row.model.has_lists_in_demand |= bool(listed.wanted or listed.demand)
        candidates.save_list(study.connection, study.key, listed)


def want(study: StudyContext, listed: CandidateList, count: int) -> None:
    """Tell the workers that a request waits for so many of the list's points."""
    listed.wanted += count
    save(study, listed)
    study.row.model.is_awaited = True
    status.request_fit(study)


def _wait(study: StudyContext, budget: WaitBudget) -> Wait | None:
    return None if study.row.model.fit_failures else budget.wait(study)


def design_runs_left(study: StudyContext) -> int:
    """Return how many trials the study's optimal design still lacks."""
    size = optimal_size(study.definition, study.compiled.space)
    return max(size - study.row.counters.runs, 0)


def _next_points(
    study: StudyContext, listed: CandidateList, batch: Batch, count: int, budget: WaitBudget
) -> list[Pick] | Wait:
    is_short = listed.left < count and not listed.is_complete
    is_stale = _is_too_stale(study, listed.model_version, budget)
    if (is_stale or is_short) and (waiting := _wait(study, budget)):
        return waiting
    found: list[Candidate] = []
    passed = free = 0
    for each in _untaken(study, listed, count):
        passed, free = passed + 1, free + (each is not None)
        if each and batch.admit(each.params, each.point_key):
            found.append(each)
            if len(found) == count:
                break
    # A noisy list starts over once each point has stood `max_repeats` times. Twice the count
    # thus holds a whole round, and more of it would bring nothing new.
    may_grow = free < 2 * count
    if batch.over_budget:
        may_grow = not found and free < _MOST_OVER_BUDGET
    is_worth_waiting = len(found) < count and may_grow and not listed.is_complete
    if is_worth_waiting and (waiting := _wait(study, budget)):
        return waiting
    listed.next_rank += passed
    lag = study.row.model.data_version - listed.model_version
    return [Pick(each, Source.MODEL, lag) for each in found]


def _untaken(study: StudyContext, listed: CandidateList, needed: int) -> Iterator[Candidate | None]:
    start, width = listed.next_rank, needed
    while start < listed.end_rank:
        yield from study.candidates(listed, start, width)
        # Points that trials hold come in runs, so look further ahead after meeting one.
        start, width = start + width, needed + 32


def _is_too_stale(study: StudyContext, model_version: int, budget: WaitBudget) -> bool:
    is_alone = not (study.row.counters.running or budget.has_concurrent_writes)
    tolerated = status.tolerated_lag(study, is_alone=is_alone) if budget.asked is None else 0
    lag = study.row.model.data_version - model_version
    return budget.is_ahead_of(study, model_version) and lag > tolerated


def _note_taken(study: StudyContext, listed: CandidateList, count: int, *, is_short: bool) -> None:
    model = study.row.model
    is_stale = listed.model_version < model.data_version
    is_repeated = model.last_asked_at and model.last_asked_at.timestamp() == listed.asked_at
    # Most requests with options come once. Those that repeat, or do not wait, are prepared for.
    if listed.is_default or is_repeated or is_short or is_stale:
        listed.demand += count
    listed.asked_at = study.now.timestamp()
    if listed.request.get("same"):  # what is left shares this batch's values
        listed.next_rank, listed.is_complete = listed.end_rank, False
    save(study, listed)
    is_low = _is_low(listed) and (is_short or not _is_taken_singly(study, listed))
    if listed.demand and (is_low or is_stale):
        status.request_fit(study, deferred=not is_low)
    if not listed.is_default and not study.definition.contexts:
        outdate_default(study, deferred=True)


def outdate_default(study: StudyContext, *, deferred: bool = False) -> None:
    """Have the default list made again, as trials are pending that it does not keep away from."""
    study.row.default_list.is_outdated = True
    status.request_fit(study, deferred=deferred)


def in_demand(study: StudyContext) -> list[CandidateList]:
    """Return the lists that a worker keeps filled."""
    if not study.compiled.has_lists:
        return []
    has_others = study.row.model.has_lists_in_demand
    others = candidates.lists_in_demand(study.connection, study.key) if has_others else []
    default = study.row.default_list
    # A request without options can lack a context only if that is inactive.
    is_used = not study.definition.contexts or default.asked_at or default.wanted
    return [default, *others] if is_used else others


def refills(study: StudyContext, lists: Sequence[CandidateList]) -> list[Refill]:
    """Return what those lists need: first the ones that are waited for, the smallest first."""
    needed = filter(None, (_refill(study, each) for each in lists))
    return sorted(needed, key=lambda x: (not x.listed.wanted, x.size, x.listed.model_version))


def _refill(study: StudyContext, listed: CandidateList) -> Refill | None:
    model, is_default = study.row.model, listed.is_default
    if listed.request.get("is_design"):
        runs = design_runs_left(study)
        return Refill(listed, runs, extends=False) if listed.wanted and runs else None
    if not status.has_data(study.row):
        return None
    # A long list that is waited for must not start again with every new result.
    version = listed.wanted_version if listed.wanted and not is_default else model.data_version
    is_stale = listed.model_version < version or listed.is_outdated
    if not listed.wanted and not ((is_default or listed.demand) and (is_stale or _is_low(listed))):
        return None
    # Room for what is waited for, or for twice what was taken between recent fits.
    wanted = min(listed.wanted, MAX_BATCH)
    spare = min(wanted, _SPARE_FOR_WAITERS)
    expected = min(2 * max(listed.demand, listed.previous_demand), _MOST_SPARE)
    # A client with quick trials waits for every candidate, so it gets few spare ones.
    least = 1 if not is_default else 2 if (model.trial_seconds or 1) < 1 else 16
    length = max(least, expected, wanted + spare)
    if is_stale and _is_taken_singly(study, listed):
        length = 1
    if listed.request.get("same"):
        length = listed.request["count"]
    if is_stale or not (is_default or listed.left):
        return Refill(listed, length, extends=False)
    # A list may look long enough while trials hold its points.
    return Refill(listed, max(length - listed.left, spare, 1), extends=True)


def _is_taken_singly(study: StudyContext, listed: CandidateList) -> bool:
    """Whether a client takes one point of each list, and reports sooner than more could be made."""
    model = study.row.model
    is_quick = model.trial_seconds is not None and model.trial_seconds < model.fit_seconds
    return is_quick and max(listed.demand, listed.previous_demand, listed.wanted) <= 1


def _is_low(listed: CandidateList) -> bool:
    return 2 * listed.left < max(listed.end_rank - listed.start_rank, 1) and not listed.is_complete


def left(study: StudyContext, listed: CandidateList) -> list[Candidate]:
    """Return all of a list's candidates that are not yet taken."""
    place = study.key, listed.digest, listed.next_rank, listed.left
    return [each for each in candidates.window(study.connection, *place, repeats=True) if each]


def store(
    study: StudyContext, made: Sequence[NewCandidates] = (), data_version: int = 0
) -> list[CandidateList]:
    """Store what a job made from that data, if anything, and return the lists in demand.

    Every waiting request now wakes and says again what it wants, so abandoned work ends.
    """
    model, lists = study.row.model, in_demand(study)
    model.is_awaited = model.has_lists_in_demand = False
    model.publications += 1
    by_digest = {new.refill.listed.digest: new for new in made}
    for listed in lists:
        if new := by_digest.get(listed.digest):
            _grow(study, listed, new, data_version)
        listed.wanted = listed.wanted_version = 0
        save(study, listed)
    return lists


def _grow(study: StudyContext, listed: CandidateList, new: NewCandidates, version: int) -> None:
    overtaken = 0
    if not new.refill.extends:
        # A list made from the same results as the last begins with the places that were taken
        # meanwhile. Its points for them would be near-copies of trials that are now running.
        if version == listed.model_version and not new.is_complete:
            overtaken = listed.next_rank - new.refill.listed.next_rank
        listed.next_rank, listed.model_version, listed.is_outdated = listed.end_rank, version, False
    candidates.extend(study.connection, study.key, listed, new.candidates)
    listed.next_rank = min(listed.next_rank + max(overtaken, 0), listed.end_rank)
    listed.is_complete = new.is_complete
    listed.previous_demand, listed.demand = listed.demand, 0


def drop_idle(study: StudyContext, keep: int = 0) -> None:
    """Delete the lists that nobody waits for, but for the default and the `keep` most recent."""
    if digests := candidates.idle_lists(study.connection, study.key, beyond=keep):
        candidates.drop_lists(study.connection, study.key, digests)


def drop_all(study: StudyContext) -> None:
    """Delete all of the study's candidates."""
    candidates.drop_lists(study.connection, study.key)
    study.row.default_list, study.row.model.is_awaited = CandidateList(), False
