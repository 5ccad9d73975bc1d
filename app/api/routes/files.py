"""Files: spreadsheets in and out, and whole studies as JSON."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from inspect import Parameter, Signature, signature
from typing import Annotated, Any
from weakref import WeakKeyDictionary

from fastapi import Query, Request, Response
from pydantic import BaseModel, WithJsonSchema

from app.api.answers import NO_STORE, Json
from app.api.routing import StudyPath, errors, new_router, rules
from app.api.runtime import Runtime, StudyCall, grant_of, runtime_of
from app.api.schemas.studies import Study
from app.domain.access import Scope
from app.domain.definition import StudyName
from app.domain.trials import TrialState
from app.domain.validation import Model, parse
from app.exchange.backup import restoring
from app.exchange.backup.format import SavedStudy
from app.exchange.export import download
from app.exchange.export.download import MEDIA_TYPES, Format
from app.exchange.importing import trials
from app.exchange.infer import draft
from app.exchange.options import DecimalMark, ImportOptions, InferOptions
from app.exchange.reports import Draft, ImportReport

router = new_router("Files")

# A large file takes a thread and much memory for seconds; suggestions must still find a thread.
_FILES_AT_ONCE = 2
_turns: WeakKeyDictionary[Runtime, asyncio.Semaphore] = WeakKeyDictionary()

Endpoint = Callable[..., Any]

_BYTES = {"schema": {"type": "string", "format": "binary"}}
_SHEETS = {"text/csv": _BYTES, MEDIA_TYPES["xlsx"]: _BYTES}
_SAVED_STUDY = {"application/json": {"schema": {"$ref": "#/components/schemas/SavedStudy"}}}


def _upload(scope: Scope, content: dict[str, Any]) -> dict[str, Any]:
    return rules(scope, upload=True) | {"requestBody": {"required": True, "content": content}}


def _in_query(model: type[BaseModel]) -> Callable[[Endpoint], Endpoint]:
    """Declares the model's fields as query options, which the endpoint gets as keywords."""

    def declare(endpoint: Endpoint) -> Endpoint:
        *others, _ = signature(endpoint).parameters.values()
        options = [
            Parameter(
                name,
                Parameter.KEYWORD_ONLY,
                default=None,
                annotation=Annotated[
                    str | None, WithJsonSchema(schema), Query(description=schema["description"])
                ],
            )
            for name, schema in model.model_json_schema()["properties"].items()
        ]
        endpoint.__signature__ = Signature([*others, *options])  # type: ignore[attr-defined]
        return endpoint

    return declare


def _options(model: type[Model], given: dict[str, str | None]) -> Model:
    return parse(model, {name: text for name, text in given.items() if text})


@asynccontextmanager
async def _turn(request: Request) -> AsyncIterator[Runtime]:
    runtime = runtime_of(request)
    async with _turns.setdefault(runtime, asyncio.Semaphore(_FILES_AT_ONCE)):
        yield runtime


@router.post(
    "/studies/{study}/import",
    status_code=201,
    response_model=ImportReport,
    responses={200: {"model": ImportReport, "description": "A dry run."}, **errors(409)},
    openapi_extra=_upload(Scope.WRITE, _SHEETS),
)
@_in_query(ImportOptions)
async def import_file(request: Request, study: StudyPath, **given: Any) -> Json:
    """Add the rows of a CSV or xlsx file as trials, or complete the trials that they name.

    Rows that were imported before add nothing, so it is safe to send a file again.
    """
    options = _options(ImportOptions, given)
    data, ref = await request.body(), StudyCall(request, study).ref
    async with _turn(request) as runtime:
        report = await runtime.run(trials.import_file, ref, data, options)
    return Json(report, 200 if options.dry_run else 201)


@router.post("/infer", response_model=Draft, openapi_extra=_upload(Scope.READ, _SHEETS))
@_in_query(InferOptions)
async def infer_definition(request: Request, **given: Any) -> Json:
    """Draft a study's definition from a CSV or xlsx file. Nothing is stored."""
    options, data = _options(InferOptions, given), await request.body()
    async with _turn(request) as runtime:
        return Json(await runtime.run(draft.infer, data, options, grant_of(request)))


@router.get(
    "/studies/{study}/export", response_model=SavedStudy, responses={200: {"content": _SHEETS}}
)
async def export_study(
    request: Request,
    study: StudyPath,
    format: Annotated[Format, Query(description="`json` is the whole study.")] = "csv",
    state: Annotated[list[TrialState] | None, Query(description="May be repeated.")] = None,
    decimal: Annotated[DecimalMark, Query(description="With `,`, CSV has semicolons.")] = ".",
) -> Response:
    """The trials as a sheet, which can be filled in and imported, or the whole study."""
    async with _turn(request):
        file = await StudyCall(request, study).read(download.export, format, state or (), decimal)
    headers = {
        "Content-Disposition": f'attachment; filename="{file.name}"',
        "X-Content-Type-Options": "nosniff",
    }
    return Response(file.content, headers=NO_STORE | headers, media_type=MEDIA_TYPES[format])


@router.post(
    "/studies/restore",
    status_code=201,
    response_model=Study,
    responses=errors(409),
    openapi_extra=_upload(Scope.WRITE, _SAVED_STUDY),
)
async def restore_study(
    request: Request,
    name: Annotated[StudyName | None, Query(description="In place of the exported name.")] = None,
) -> Json:
    """Load a JSON export as a new study. It keeps its id, unless this server has that id."""
    data = await request.body()
    async with _turn(request) as runtime:
        study = await runtime.run(
            restoring.restore, runtime.database, data, grant_of(request), name
        )
    return Json(study, 201, {"Location": f"/studies/{study['id']}"})
