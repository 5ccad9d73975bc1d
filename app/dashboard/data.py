"""What the pages read beyond the public API. Every change they make goes through that API."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from app.api.answers import NO_STORE, Json
from app.api.routing import Cursor, GuardedRoute
from app.api.runtime import StudyCall, grant_of, runtime_of
from app.domain.limits import MAX_INTEGER
from app.studies.queries.overview import bands, curves, failures, findings, rows, sample, status

router = APIRouter(prefix="/ui/studies", route_class=GuardedRoute, include_in_schema=False)

_MOST_BANDS = 12
_MOST_NUMBERS = 200

_Words = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
_Number = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


@router.get("")
async def list_summaries(
    request: Request,
    search: _Words = "",
    tag: _Words = "",
    deleted: bool = False,
    cursor: Cursor = None,
) -> Json:
    runtime, grant = runtime_of(request), grant_of(request)
    filters = search, [tag] if tag else [], deleted, cursor
    return _fresh(await runtime.run(status.summaries, runtime.database, grant, *filters))


@router.get("/{study}")
async def read_status(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(status.status))


@router.get("/{study}/pulse")
async def read_pulse(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(status.pulse))


@router.get("/{study}/trials")
async def read_trials(
    request: Request,
    study: str,
    number: Annotated[list[_Number] | None, Query(max_length=_MOST_NUMBERS)] = None,
) -> Json:
    return _fresh(await StudyCall(request, study).read(rows.numbered, number or []))


@router.get("/{study}/waiting")
async def read_waiting(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(rows.waiting))


@router.get("/{study}/sample")
async def read_sample(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(sample.sample))


@router.get("/{study}/findings")
async def read_findings(request: Request, study: str, metric: str) -> Json:
    return _fresh(await StudyCall(request, study).read(findings.findings, metric))


@router.get("/{study}/bands")
async def read_bands(
    request: Request,
    study: str,
    metric: str,
    parameter: Annotated[list[str], Query(max_length=_MOST_BANDS)],
) -> Json:
    return _fresh(await StudyCall(request, study).read(bands.bands, metric, parameter))


@router.get("/{study}/curves")
async def read_curves(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(curves.curves))


@router.get("/{study}/failures")
async def read_failures(request: Request, study: str) -> Json:
    return _fresh(await StudyCall(request, study).read(failures.failures))


def _fresh(document: object) -> Json:
    return Json(document, headers=NO_STORE)
