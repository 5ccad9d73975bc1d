"""What the pages read beyond the public API. Every change they make goes through that API."""

from functools import cache
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request
from pydantic import Field

from app.api.answers import NO_STORE, Json
from app.api.routing import Cursor, GuardedRoute
from app.api.runtime import StudyCall, grant_of, runtime_of
from app.domain.limits import MAX_INTEGER
from app.search.strategies.registry import RULES, STRATEGIES
from app.studies import overview

router = APIRouter(prefix="/ui", route_class=GuardedRoute, include_in_schema=False)

_MOST_NUMBERS = 200

_Words = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
_Number = Annotated[int, Field(ge=0, le=MAX_INTEGER)]


@router.get("/studies")
async def list_summaries(
    request: Request,
    search: _Words = "",
    tag: _Words = "",
    deleted: bool = False,
    cursor: Cursor = None,
) -> Json:
    runtime, grant = runtime_of(request), grant_of(request)
    filters = search, [tag] if tag else [], deleted, cursor
    return _uncached(await runtime.run(overview.summaries, runtime.database, grant, *filters))


@router.get("/studies/{study}")
async def read_status(request: Request, study: str) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.status))


@router.get("/studies/{study}/pulse")
async def read_pulse(request: Request, study: str) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.pulse))


@router.get("/studies/{study}/trials")
async def read_trials(
    request: Request,
    study: str,
    number: Annotated[list[_Number] | None, Query(max_length=_MOST_NUMBERS)] = None,
) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.numbered, number or []))


@router.get("/studies/{study}/waiting")
async def read_waiting(request: Request, study: str) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.waiting))


@router.get("/studies/{study}/findings")
async def read_findings(request: Request, study: str, metric: str) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.findings, metric))


@router.get("/studies/{study}/failures")
async def read_failures(request: Request, study: str) -> Json:
    return _uncached(await StudyCall(request, study).read(overview.failures))


@router.get("/strategies")
def list_strategies() -> Json:
    """Lists the strategies with their options, so that the forms need no list of their own."""
    return _uncached({name: _options(name) for name in STRATEGIES})


@router.get("/rules")
async def list_rules() -> Json:
    """Explains each rule that can pick a trial, by its name."""
    return _uncached(RULES)


@cache
def _options(strategy: str) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "about": schema.get("description", "").replace("`", ""),
            "preset": schema.get("default"),
            "choices": [True, False] if schema.get("type") == "boolean" else schema.get("enum"),
        }
        for name, schema in STRATEGIES[strategy].model_json_schema()["properties"].items()
        if name != "name"
    ]


def _uncached(document: object) -> Json:
    return Json(document, headers=NO_STORE)
