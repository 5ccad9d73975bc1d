"""Trying out a definition before there is a study."""

from typing import Annotated

import numpy as np
from fastapi import Query, Request, Response

from app.api import examples
from app.api.answers import Json
from app.api.bodies import json_body, parse_body
from app.api.routes.designs import DraftStudy
from app.api.routing import body_schema, new_router, rules
from app.api.runtime import runtime_of
from app.api.schemas.base import Answer
from app.domain.access import Scope
from app.domain.base import Params
from app.domain.limits import MAX_BATCH
from app.domain.trials import parse_fixed
from app.studies.definitions import compile_definition

router = new_router("Studies")


class Samples(Answer):
    """Valid points, which may repeat."""

    points: list[Params]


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
    space, contexts = compiled.space, compiled.definition.contexts
    if fixed := compiled.read_fixed(given):
        space = space.fixing(fixed, [name for name in fixed if name not in contexts])
    return Json({"points": list(map(space.decode, space.sample(count, np.random.default_rng(0))))})
