"""Asking what to try next."""

from typing import Annotated, Any, Literal

from fastapi import Body, Query, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import ValidationError

from app.api import examples
from app.api.answers import NO_STORE, Json, LongJson, shell_lines
from app.api.routing import IdempotencyKey, StudyPath, errors, new_router, rules
from app.api.runtime import StudyCall, runtime_of
from app.api.schemas.trials import Trial, Trials
from app.domain.access import Scope
from app.domain.errors import Invalid
from app.domain.trials import Ask, parse_fixed
from app.domain.validation import explain
from app.studies import lifecycle
from app.studies.trials.ask import check_fixed, suggest
from app.studies.views import Document

router = new_router("Suggestions")

# A larger batch would hold up the writes that share its commit.
_GROUPED_UP_TO = 100


def _in_query(*without: str) -> dict[str, Any]:
    """Return the `openapi_extra` that documents the fields of `Ask` as query options.

    They are not declared to FastAPI, which takes about 25 µs for each, given or not.
    """
    schemas = Ask.model_json_schema()["properties"]
    schemas["fixed"] = {"type": "string", "description": "Values that hold, as a JSON object."}
    options = [
        {"name": name, "in": "query", "description": schema["description"], "schema": schema}
        for name, schema in schemas.items()
        if name not in without
    ]
    return {"parameters": options}


@router.get(
    "/studies/{study}/suggest",
    response_model=Trial,
    responses={
        200: {"content": {"text/plain": {"example": "param_lr=0.01\ntrial=0"}}},
        **errors(409),
    },
    openapi_extra=rules(Scope.WRITE) | _in_query("count", "same", "max_repeats"),
)
async def suggest_one(
    request: Request,
    study: StudyPath,
    format: Annotated[
        Literal["json", "env"], Query(description="`env` gives lines for `eval`.")
    ] = "json",
    idempotency_key: IdempotencyKey = None,
) -> Response:
    """Start one new trial."""
    (trial,) = await _ask(request, study, None, idempotency_key)
    if format == "json":
        return Json(trial, headers=NO_STORE)
    # The variables' names depend on all parameters, so that they hold from trial to trial.
    names = (await StudyCall(request, study).read(lifecycle.read))["parameters"]
    return PlainTextResponse(shell_lines(trial, list(names)), headers=NO_STORE)


@router.head("/studies/{study}/suggest")
async def probe_suggest(request: Request, study: StudyPath) -> Response:
    """Say whether the study exists, and start nothing."""
    await StudyCall(request, study).read(lifecycle.read)
    return Response(headers=NO_STORE)


@router.post(
    "/studies/{study}/suggestions",
    response_model=Trials,
    responses=errors(409),
    openapi_extra=_in_query(),
)
async def suggest_batch(
    request: Request,
    study: StudyPath,
    body: Annotated[Ask | None, Body(openapi_examples=examples.BATCH)] = None,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """Start several trials, spread out as a batch."""
    trials = await _ask(request, study, body, idempotency_key)
    return await runtime_of(request).run(LongJson, {"trials": trials}, headers=NO_STORE)


async def _ask(request: Request, study: str, body: Ask | None, key: str | None) -> list[Document]:
    call, ask = StudyCall(request, study), _options(request, body)
    if ask.fixed:
        await call.read(check_fixed, ask, key)
    write = call.grouped_write if ask.count <= _GROUPED_UP_TO else call.write
    trials: list[Document] = await call.until_ready(
        lambda budget: write(lambda ref: suggest(ref, ask, budget, key)), ask.wait
    )
    runtime_of(request).metrics.count_suggestions(trials)
    return trials


def _options(request: Request, body: Ask | None) -> Ask:
    """Return the options of the query, joined with those of the body."""
    query = request.query_params
    given: dict[str, Any] = {name: text for name, text in query.items() if name != "format"}
    given |= {
        "fixed": parse_fixed(query.get("fixed")) or None,
        "same": query.getlist("same") or None,
    }
    try:
        ask = Ask.model_validate(given, strict=False)
    except ValidationError as error:
        raise explain(error.errors()) from None
    in_body = {name: getattr(body, name) for name in body.model_fields_set} if body else {}
    for name in in_body.keys() & ask.model_fields_set:
        if in_body[name] != getattr(ask, name):
            raise Invalid(f"{name}: differs between the query and the body; give it once")
    return ask.model_copy(update=in_body) if in_body else ask
