"""Planning a study: sample points, the runs that designs need, and the effects that they show."""

from typing import Annotated, Any

from fastapi import Query, Request, Response
from pydantic import model_validator

from app.api import examples
from app.api.answers import Json
from app.api.bodies import json_body, parse_body
from app.api.routing import StudyPath, body_schema, errors, new_router, rules
from app.api.runtime import StudyCall, runtime_of
from app.api.schemas.designs import Designs, Effects, Samples
from app.domain.access import Scope
from app.domain.base import Params
from app.domain.definition import NewStudy
from app.domain.designs import DesignModel
from app.domain.limits import MAX_BATCH, MAX_NAME_LENGTH
from app.domain.trials import parse_fixed
from app.search.arrays import generator
from app.search.requests import allowed_space
from app.studies import designs
from app.studies.context import StudyRef
from app.studies.definitions import compile_definition
from app.studies.queries import effects

router = new_router("Designs")


class DraftStudy(NewStudy):
    """A study's definition, which need have no goal yet."""

    @model_validator(mode="before")
    @classmethod
    def _with_a_goal(cls, data: Any) -> Any:
        has_none = isinstance(data, dict) and not data.get("metrics") and not data.get("direction")
        return data | {"direction": "minimize", "metrics": None} if has_none else data


@router.post(
    "/designs",
    response_model=Designs,
    openapi_extra=rules(Scope.READ) | body_schema(DraftStudy, examples.STUDY),
)
async def size_designs(request: Request) -> Response:
    """How many runs each kind of design needs for a definition. Nothing is stored."""
    return await runtime_of(request).bulk(_size, await json_body(request))


def _size(body: bytes) -> Json:
    return Json(designs.options_for(compile_definition(parse_body(DraftStudy, body).definition)))


@router.post(
    "/samples",
    response_model=Samples,
    openapi_extra=rules(Scope.READ) | body_schema(DraftStudy, examples.STUDY),
)
async def sample_definition(
    request: Request,
    count: Annotated[int, Query(ge=0, le=MAX_BATCH, description="With 0, only check.")] = 10,
    fixed: Annotated[str | None, Query(description="Values for every point, as JSON.")] = None,
) -> Response:
    """Check a definition, and draw random points that keep its constraints. Nothing is stored."""
    body = await json_body(request)
    return await runtime_of(request).bulk(_sample, body, count, parse_fixed(fixed))


def _sample(body: bytes, count: int, given: Params) -> Json:
    compiled = compile_definition(parse_body(DraftStudy, body).definition)
    space = allowed_space(compiled.space, compiled.read_fixed(given))
    return Json({"points": list(map(space.decode, space.sample(count, generator(0))))})


@router.get("/studies/{study}/designs", response_model=Designs)
async def list_designs(request: Request, study: StudyPath) -> Response:
    """How many runs each kind of design would add, and what is left of the study's own."""
    return await StudyCall(request, study).bulk(_list, whole_study=True)


def _list(ref: StudyRef) -> Json:
    return Json(designs.options_of(ref))


@router.get("/studies/{study}/effects", response_model=Effects, responses=errors(409))
async def read_effects(
    request: Request,
    study: StudyPath,
    metric: Annotated[
        str | None, Query(max_length=MAX_NAME_LENGTH, description="By default, the first goal.")
    ] = None,
    model: Annotated[
        DesignModel | None, Query(description="By default the initial design's, or `linear`.")
    ] = None,
) -> Response:
    """The factors' effects on a metric, by least squares. The trials need not be a design."""
    return await StudyCall(request, study).bulk(_effects, metric, model, whole_study=True)


def _effects(ref: StudyRef, metric: str | None, model: DesignModel | None) -> Json:
    return Json(effects.read_effects(ref, metric, model))
