"""Files: spreadsheets in and out, and whole studies as JSON."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any

from fastapi import Query, Request, Response

from app.api.answers import NO_STORE, Json
from app.api.routing import StudyPath, errors, new_router, rules
from app.api.runtime import StudyCall, grant_of, runtime_of
from app.api.schemas.studies import Study
from app.domain.access import Grant, Scope
from app.domain.definition import StudyName
from app.domain.errors import Invalid
from app.domain.limits import MAX_WAIT_SECONDS
from app.domain.trials import TrialState
from app.exchange.backup import SavedStudy
from app.exchange.descriptors import read_descriptors, update_descriptors
from app.exchange.draft import infer
from app.exchange.export import MEDIA_TYPES, Format, export
from app.exchange.importing import import_trials
from app.exchange.options import (
    DecimalMark,
    DecimalOption,
    DescriptorOptions,
    DescriptorUpdateOptions,
    ImportOptions,
    InferOptions,
)
from app.exchange.reports import DescriptorTable, DescriptorUpdate, Draft, ImportReport
from app.exchange.restore import restore
from app.storage.database import Database
from app.studies.context import StudyRef
from app.studies.freshness import wait_for_leaders

router = new_router("Files")

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_SHEETS = {"text/csv": _BYTES, MEDIA_TYPES["xlsx"]: _BYTES}
# Generators of clients skip a route whose body has only types that they do not know.
_ANY_SHEET = {"application/octet-stream": _BYTES} | _SHEETS
_SAVED_STUDY = {"application/json": {"schema": {"$ref": "#/components/schemas/SavedStudy"}}}


class RestoredStudy(Study):
    warnings: list[str]
    """What could not be carried over, such as sources that this server lacks."""


def _body(content: dict[str, Any]) -> dict[str, Any]:
    return {"requestBody": {"required": True, "content": content}}


def _upload(scope: Scope) -> dict[str, Any]:
    return rules(scope, upload=True) | _body(_ANY_SHEET)


def _as_json(function: Callable[..., object], status: int, *arguments: Any) -> Json:
    """Answer with the function's result. The process pool can pickle a `partial` of this."""
    return Json(function(*arguments), status)


@router.post(
    "/studies/{study}/import",
    status_code=201,
    response_model=ImportReport,
    responses={200: {"model": ImportReport, "description": "A dry run."}, **errors(409)},
    openapi_extra=_upload(Scope.WRITE),
)
async def import_file(
    request: Request, study: StudyPath, options: Annotated[ImportOptions, Query()]
) -> Response:
    """Add the rows of a CSV or xlsx file as trials or to the catalogue, or complete trials.

    Rows that were imported before add nothing, so it is safe to send a file again.
    """
    data = await request.body()
    work = partial(_as_json, import_trials, 200 if options.dry_run else 201)
    return await StudyCall(request, study).bulk(work, data, options, whole_study=True)


@router.post("/infer", response_model=Draft, openapi_extra=_upload(Scope.READ))
async def infer_definition(request: Request, options: Annotated[InferOptions, Query()]) -> Response:
    """Draft a study's definition from a CSV or xlsx file. Nothing is stored."""
    work, data = partial(_as_json, infer, 200), await request.body()
    return await runtime_of(request).bulk(work, data, options, grant_of(request))


@router.post("/descriptors", response_model=DescriptorTable, openapi_extra=_upload(Scope.READ))
async def read_descriptor_file(
    request: Request, options: Annotated[DescriptorOptions, Query()]
) -> Response:
    """Read a table with a row for each choice, for use in a definition. Nothing is stored."""
    work, data = partial(_as_json, read_descriptors, 200), await request.body()
    return await runtime_of(request).bulk(work, data, options)


@router.post(
    "/studies/{study}/descriptors",
    response_model=DescriptorUpdate,
    openapi_extra=_upload(Scope.WRITE),
)
async def import_descriptors(
    request: Request, study: StudyPath, options: Annotated[DescriptorUpdateOptions, Query()]
) -> Response:
    """Give a categorical parameter the descriptors in a table with a row for each choice."""
    work, data = partial(_as_json, update_descriptors, 200), await request.body()
    return await StudyCall(request, study).bulk(work, data, options, whole_study=True)


@router.get(
    "/studies/{study}/export",
    response_model=SavedStudy,
    responses={200: {"content": _SHEETS | {"text/html": _BYTES}}},
    openapi_extra=rules(Scope.READ),
)
async def export_study(
    request: Request,
    study: StudyPath,
    format: Annotated[
        Format, Query(description="`json` is the whole study, and `html` a report.")
    ] = "csv",
    state: Annotated[list[TrialState] | None, Query(description="May be repeated.")] = None,
    decimal: Annotated[DecimalOption, Query(description="With `,`, CSV has semicolons.")] = ".",
    wait: Annotated[
        float,
        Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds that a report waits for the model."),
    ] = 20,
) -> Response:
    """The trials as a sheet to fill in and import, the whole study, or a report in one file."""
    if state and format in ("json", "html"):
        raise Invalid(f"state: goes with csv and xlsx; {format} is always of the whole study")
    call = StudyCall(request, study)
    if format == "html":
        await call.read_fresh(wait_for_leaders, wait=wait)
    return await call.bulk(_export, format, state or [], decimal, whole_study=True)


def _export(
    ref: StudyRef, kind: Format, states: list[TrialState], decimal: DecimalMark
) -> Response:
    if kind == "html":
        # Plotly and Jinja take a while to load, and most processes never write a report.
        from app.report.page import write_report

        file = write_report(ref)
    else:
        file = export(ref, kind, states, decimal)
    headers = {
        "Content-Disposition": f'attachment; filename="{file.name}"',
        "X-Content-Type-Options": "nosniff",
    }
    return Response(file.content, headers=NO_STORE | headers, media_type=MEDIA_TYPES[kind])


@router.post(
    "/studies/restore",
    status_code=201,
    response_model=RestoredStudy,
    responses=errors(409),
    openapi_extra=rules(Scope.WRITE, restore=True) | _body(_SAVED_STUDY),
)
async def restore_study(
    request: Request,
    name: Annotated[StudyName | None, Query(description="In place of the exported name.")] = None,
) -> Response:
    """Load a JSON export as a new study. It keeps its id, unless this server has that id."""
    runtime, data = runtime_of(request), await request.body()
    return await runtime.bulk(_restore, runtime.database, data, grant_of(request), name)


def _restore(database: Database, data: bytes, grant: Grant, name: str | None) -> Json:
    study = restore(database, data, grant, name)
    return Json(study, 201, {"Location": f"/studies/{study['id']}"})
