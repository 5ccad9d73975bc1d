"""A study's ranked lists: which of them a turn works on, and how they grow."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.domain.base import Params
from app.domain.limits import MAX_BATCH
from app.storage import candidates, request_lists
from app.storage.candidates import RankedList
from app.storage.model_status import ListStatus
from app.storage.rows import StudyRow
from app.studies.context import StudyContext
from app.studies.model.outcomes import NewPoints
from app.studies.model.requests import PLAIN, PointRequest

_MOST_SPARE = 512
_SPARE_FOR_WAITERS = 64
_REQUEST_LISTS_KEPT = 128


@dataclass(frozen=True)
class Order:
    """Points to be made for one list."""

    request: PointRequest
    status: ListStatus
    count: int
    extends: bool


def plain_list(study: StudyContext) -> RankedList:
    return RankedList(study.key, PLAIN.digest, study.row)


def is_low(status: ListStatus) -> bool:
    """More than half used."""
    return (
        2 * status.left < max(status.list_end - status.list_start, 1) and not status.list_is_whole
    )


def is_expected(status: ListStatus, study: StudyRow) -> bool:
    """Whether a request's list is worth renewing though nobody waits for it."""
    return status.demand > 0 and (is_low(status) or status.model_version < study.data_version)


def due(study: StudyContext) -> list[Order]:
    """Those that are waited for come first, the smallest first."""
    row, orders = study.row, []
    is_stale = row.model_version < row.data_version or row.list_is_outdated
    if study.definition.contexts:
        # Nobody may ask plainly. An empty list still tells how far the model has come.
        orders += [Order(PLAIN, row, 0, extends=False)] if is_stale else []
    elif is_stale or row.wanted or is_low(row):
        # A client with quick trials waits for every candidate, so it gets few spare ones.
        least = 2 if (row.trial_seconds or 1) < 1 else 16
        orders.append(_order(PLAIN, row, least, extends=not is_stale))
    for each in request_lists.in_demand(study.connection, row):
        if each.wanted or is_expected(each, row):
            needed = each.wanted_version if each.wanted else row.data_version
            extends = each.left > 0 and each.model_version >= needed
            orders.append(_order(PointRequest.from_stored(each.request), each, 1, extends=extends))
    return sorted(orders, key=lambda x: (not x.status.wanted, x.count, x.status.model_version))


def _order(request: PointRequest, status: ListStatus, least: int, *, extends: bool) -> Order:
    """Room for what is waited for, or twice what was taken between recent lists."""
    wanted = min(status.wanted, MAX_BATCH)
    spare = min(wanted, _SPARE_FOR_WAITERS)
    expected = min(2 * max(status.demand, status.previous_demand), _MOST_SPARE)
    length = request.count if request.same else max(least, expected, wanted + spare)
    # A list may look long enough while trials hold its points.
    return Order(
        request, status, max(length - status.left, spare, 1) if extends else length, extends
    )


def points_left(study: StudyContext, order: Order) -> list[Params]:
    listed = RankedList(study.key, order.request.digest, order.status)
    left = candidates.untaken(study.connection, listed, order.status.left, repeats=True)
    return [each.params for each in left if each]


def adopt(study: StudyContext, made: Sequence[NewPoints], data_version: int) -> None:
    connection, row = study.connection, study.row
    for new in made:
        if not new.digest:
            _grow(study, plain_list(study), new, data_version)
            row.list_is_outdated &= new.extends
        elif status := request_lists.find(connection, row, new.digest):
            _grow(study, RankedList(study.key, new.digest, status), new, data_version)
            request_lists.save(connection, row, status)
    if row.request_lists > 2 * _REQUEST_LISTS_KEPT:
        request_lists.keep_latest(connection, row, _REQUEST_LISTS_KEPT)


def _grow(study: StudyContext, listed: RankedList, new: NewPoints, data_version: int) -> None:
    status = listed.status
    if new.extends:
        candidates.extend(study.connection, listed, new.candidates)
    else:
        # A list made from the same results as the last begins with the places that were taken
        # meanwhile. Its points for them would be near-copies of trials that are now running.
        is_remake = data_version == status.model_version and not new.is_whole
        overtaken = status.list_next - new.next_rank if is_remake else 0
        candidates.replace(study.connection, listed, new.candidates)
        status.list_next = min(status.list_next + overtaken, status.list_end)
        status.model_version = data_version
    status.list_is_whole = new.is_whole
    status.previous_demand, status.demand = status.demand, 0


def drop_all(study: StudyContext) -> None:
    candidates.replace(study.connection, plain_list(study), [])
    request_lists.keep_latest(study.connection, study.row, 0)
    study.row.list_is_whole = False
