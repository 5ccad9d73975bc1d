"""Taking points from the list that suits a request, or calling for it and waiting."""

from dataclasses import asdict, replace

from app.domain.trials import Source
from app.storage import candidates, request_lists
from app.storage.candidates import Candidate, RankedList
from app.storage.model_status import ListStatus
from app.storage.request_lists import RequestList
from app.studies.context import StudyContext
from app.studies.model import lists, schedule
from app.studies.model.requests import PLAIN, PointRequest
from app.studies.model.suggesters.base import Pick
from app.studies.model.suggesters.batch import Batch
from app.studies.model.waiting import Wait, WaitBudget


def take(study: StudyContext, batch: Batch, count: int, budget: WaitBudget) -> list[Pick] | Wait:
    """Fewer than `count` if the list is short and waiting cannot help."""
    request = batch.request(count)
    if request == PLAIN:
        return _take_plain(study, batch, count, budget)
    picks = _take_particular(study, batch, count, budget, request)
    if isinstance(picks, list) and not picks and replace(request, is_large=False) == PLAIN:
        return _take_plain(study, batch, count, WaitBudget(0))
    return picks


def _take_plain(
    study: StudyContext, batch: Batch, count: int, budget: WaitBudget
) -> list[Pick] | Wait:
    picks = _take(study, lists.plain_list(study), batch, count, budget)
    if isinstance(picks, Wait):
        study.row.wanted += count
    else:
        study.row.demand += count
    if isinstance(picks, Wait) or lists.is_low(study.row):
        schedule.call_for_fit(study)
    return picks


def _take_particular(
    study: StudyContext, batch: Batch, count: int, budget: WaitBudget, request: PointRequest
) -> list[Pick] | Wait:
    row, digest = study.row, request.digest
    found = request_lists.find(study.connection, row, digest)
    status = found or RequestList(digest=digest, request=asdict(request), asked_at=study.now)
    picks = _take(study, RankedList(study.key, digest, status), batch, count, budget)
    if isinstance(picks, Wait):
        status.wanted += count
        status.wanted_version = max(status.wanted_version, budget.data_version or 0)
    else:
        _note_handed_out(study, status, count, is_short=len(picks) < count)
        if request.same:  # what is left shares this batch's values
            status.list_next, status.list_is_whole = status.list_end, False
    if isinstance(picks, Wait) or lists.is_expected(status, row):
        schedule.call_for_fit(study)
    (request_lists.save if found else request_lists.add)(study.connection, row, status)
    return picks


def _note_handed_out(
    study: StudyContext, status: RequestList, count: int, *, is_short: bool
) -> None:
    row = study.row
    # Most such requests come once. A list is kept ready for one that repeats, or does not wait.
    is_repeat = status.asked_at == row.last_asked_at
    if is_repeat or is_short or status.model_version < row.data_version:
        status.demand += count
    status.asked_at = study.now
    if not study.definition.contexts:
        row.list_is_outdated = True
        schedule.call_for_fit(study, at_leisure=True)


def _take(
    study: StudyContext, listed: RankedList, batch: Batch, count: int, budget: WaitBudget
) -> list[Pick] | Wait:
    status = listed.status
    is_short = status.left < count and not status.list_is_whole
    if (_is_too_stale(study, status, budget) or is_short) and (wait := _wait(study, budget)):
        return wait
    found: list[Candidate] = []
    passed = free = 0
    size, repeats = min(count, study.slice), study.compiled.noisy
    for each in study.in_turns(candidates.untaken(study.connection, listed, size, repeats=repeats)):
        passed, free = passed + 1, free + (each is not None)
        if each and batch.admit(each.params, each.point_key):
            found.append(each)
            if len(found) == count:
                break
    # A noisy list starts over once each point has stood `max_repeats` times. Twice the count
    # thus holds a whole round, and more of it would bring nothing new.
    may_grow = not status.list_is_whole and free < 2 * count
    if len(found) < count and may_grow and (wait := _wait(study, budget)):
        return wait
    status.list_next += passed
    lag = study.row.data_version - status.model_version
    return [Pick(each, Source.MODEL, lag) for each in found]


def _wait(study: StudyContext, budget: WaitBudget) -> Wait | None:
    return None if study.row.fit_failures else budget.wait(study)


def _is_too_stale(study: StudyContext, status: ListStatus, budget: WaitBudget) -> bool:
    row = study.row
    is_stale = budget.is_ahead_of(study, status.model_version)
    is_alone = not (row.running or budget.has_company)
    if budget.asked is None and schedule.is_quick_crowd(row) and not is_alone:
        # Even a crowd gains by waiting when the model has seen less than half of the results.
        lag = row.data_version - status.model_version
        is_stale = is_stale and lag > row.results - lag
    return is_stale
