"""Trials and their results."""

from datetime import UTC, datetime
from functools import partial
from typing import Annotated

from fastapi import Body, Query, Request, Response

from app.api import examples
from app.api.answers import Json, LongJson
from app.api.bodies import json_body, parse_body
from app.api.requests import CancelRequest, NewTrials
from app.api.routing import (
    Cursor,
    IdempotencyKey,
    PageSize,
    StudyPath,
    TrialPath,
    body_schema,
    errors,
    new_router,
    rules,
)
from app.api.runtime import StudyCall, runtime_of
from app.api.schemas.trials import (
    AddedTrials,
    Curve,
    ReportedTrial,
    ReportedTrials,
    Trial,
    TrialPage,
    Trials,
    Verdict,
)
from app.domain.access import Scope
from app.domain.errors import Invalid
from app.domain.trials import Progress, Result, Results, TrialPatch, TrialState
from app.storage.trial_pages import Selection, Sort
from app.studies.context import StudyRef
from app.studies.queries import listing
from app.studies.trials import additions, progress, report

router = new_router("Trials")

_TRIAL = "/studies/{study}/trials/{number}"


@router.put(_TRIAL + "/result", response_model=ReportedTrial, responses=errors(409))
async def report_result(
    request: Request,
    study: StudyPath,
    number: TrialPath,
    result: Annotated[Result, Body(openapi_examples=examples.RESULT)],
    overwrite: Annotated[bool, Query(description="Correct an earlier result.")] = False,
) -> Json:
    """Report a result. It is answered only once it is stored, and is safe to send again."""
    store = partial(report.report, number=number, result=result, overwrite=overwrite)
    return Json(await StudyCall(request, study).grouped_write(store, number))


@router.put(
    "/studies/{study}/results",
    response_model=ReportedTrials,
    responses=errors(409),
    openapi_extra=rules(Scope.WRITE, upload=True) | body_schema(Results, examples.RESULTS),
)
async def report_results(request: Request, study: StudyPath) -> Response:
    """Report many results, all or none. A conflict names its `trials`. It is safe to send again."""
    return await StudyCall(request, study).bulk(_report_many, await json_body(request))


def _report_many(ref: StudyRef, body: bytes) -> Json:
    return LongJson(report.report_many(ref, parse_body(Results, body).results))


@router.post(_TRIAL + "/heartbeat", response_model=Verdict)
async def renew_lease(request: Request, study: StudyPath, number: TrialPath) -> Json:
    """Renew the lease. An expired trial runs again, unless its place or its point is taken."""
    renew = partial(progress.heartbeat, number=number)
    return Json(await StudyCall(request, study).grouped_write(renew, number))


@router.post(_TRIAL + "/progress", response_model=Verdict)
async def report_progress(
    request: Request,
    study: StudyPath,
    number: TrialPath,
    report: Annotated[Progress, Body(openapi_examples=examples.PROGRESS)],
) -> Json:
    """Report an intermediate value, renew the lease, and learn whether to stop."""
    store = partial(progress.report_progress, number=number, report=report)
    return Json(await StudyCall(request, study).grouped_write(store, number))


@router.get(_TRIAL + "/progress", response_model=Curve)
async def read_progress(request: Request, study: StudyPath, number: TrialPath) -> Json:
    """Return the trial's progress reports, by step."""
    return Json({"progress": await StudyCall(request, study).read(progress.curve, number)})


@router.post(_TRIAL + "/cancel", response_model=Trial, responses=errors(409))
async def cancel_trial(request: Request, study: StudyPath, number: TrialPath) -> Json:
    """Hand the trial back. Its point and its place in the budget are free again."""
    (trial,) = await StudyCall(request, study).write(report.cancel, [number])
    return Json(trial)


@router.post("/studies/{study}/cancel", response_model=Trials, responses=errors(409))
async def cancel_trials(
    request: Request,
    study: StudyPath,
    body: Annotated[CancelRequest, Body(openapi_examples=examples.CANCEL)],
) -> Json:
    """Hand many trials back, all or none. A conflict names the `trials` that have results."""
    cancelled = await StudyCall(request, study).write(report.cancel, body.numbers)
    return await runtime_of(request).run(LongJson, {"trials": cancelled})


@router.get(_TRIAL, response_model=Trial)
async def read_trial(request: Request, study: StudyPath, number: TrialPath) -> Json:
    """Return one trial."""
    return Json(await StudyCall(request, study).read(listing.read_trial, number))


@router.patch(_TRIAL, response_model=Trial, responses=errors(409))
async def change_trial(
    request: Request,
    study: StudyPath,
    number: TrialPath,
    patch: Annotated[TrialPatch, Body(openapi_examples=examples.TRIAL_PATCH)],
) -> Json:
    """Change a trial's metadata or block, exclude its result, or confirm its scale."""
    return Json(await StudyCall(request, study).write(report.edit, number, patch))


@router.post(
    "/studies/{study}/trials",
    status_code=201,
    response_model=AddedTrials,
    openapi_extra=rules(Scope.WRITE, upload=True) | body_schema(NewTrials, examples.NEW_TRIALS),
)
async def add_trials(
    request: Request, study: StudyPath, idempotency_key: IdempotencyKey = None
) -> Response:
    """Add past results, or queue points to be suggested first."""
    return await StudyCall(request, study).bulk(_add, await json_body(request), idempotency_key)


def _add(ref: StudyRef, body: bytes, idempotency_key: str | None) -> Json:
    given = parse_body(NewTrials, body).trials
    return LongJson(additions.add_trials(ref, given, idempotency_key), 201)


@router.get("/studies/{study}/trials", response_model=TrialPage)
async def list_trials(
    request: Request,
    study: StudyPath,
    state: Annotated[list[TrialState] | None, Query(description="May be repeated.")] = None,
    sort: Annotated[Sort, Query(description="A leading `-` reverses the order.")] = "number",
    updated_since: Annotated[
        datetime | None, Query(description="Only trials changed after this; UTC unless it says.")
    ] = None,
    missing: Annotated[
        bool, Query(description="Only completed trials that lack a metric.")
    ] = False,
    unconfirmed: Annotated[
        bool, Query(description="Only trials whose results wait for confirmation.")
    ] = False,
    limit: PageSize = 100,
    cursor: Cursor = None,
) -> Json:
    """List trials, a page at a time."""
    since = updated_since and _in_utc(updated_since)
    selection = Selection(tuple(state or ()), since, sort, missing, unconfirmed)
    return Json(await StudyCall(request, study).read(listing.list_trials, selection, limit, cursor))


def _in_utc(moment: datetime) -> datetime:
    try:
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except OverflowError:
        raise Invalid("updated_since: lies outside the years 1 to 9999") from None
