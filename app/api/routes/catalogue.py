"""The only points that a study may suggest."""

from typing import Annotated, Self

from fastapi import Request, Response
from pydantic import Field, model_validator

from app.api import examples
from app.api.answers import Json
from app.api.bodies import json_body, parse_body
from app.api.routing import Cursor, PageSize, StudyPath, body_schema, new_router, rules
from app.api.runtime import StudyCall
from app.api.schemas.base import Answer
from app.domain.access import Scope
from app.domain.base import Flag, GivenParams, Params, StrictModel
from app.domain.limits import MAX_CATALOGUE
from app.studies import catalogue
from app.studies.context import StudyRef

router = new_router("Catalogue")

_CATALOGUE = "/studies/{study}/catalogue"
_Points = Annotated[list[GivenParams], Field(max_length=MAX_CATALOGUE, fail_fast=True)]


class CataloguePoints(StrictModel):
    """Points to add to a catalogue."""

    points: _Points
    """Each must be valid. One that leaves out a context holds for any value of it."""


class Withdrawal(StrictModel):
    """Points to take out of a catalogue."""

    points: _Points | None = None
    """As they are listed."""
    all: Flag = False
    """Empty the catalogue instead."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.all == (self.points is not None):
            raise ValueError("give points, or all: true, and not both")
        return self


class _Sized(Answer):
    size: int
    """How many points the catalogue now lists."""


class CataloguePage(_Sized):
    """A page of a catalogue's points."""

    points: list[Params]
    next: str | None
    """The cursor of the next page."""


class CatalogueAdded(_Sized):
    """What adding points did."""

    added: int
    unchanged: int
    """Points that were listed already, or given twice."""


class CatalogueRemoved(_Sized):
    """What withdrawing points did."""

    removed: int
    unchanged: int
    """Points that were not listed."""


@router.post(
    _CATALOGUE,
    status_code=201,
    response_model=CatalogueAdded,
    openapi_extra=rules(Scope.WRITE, upload=True)
    | body_schema(CataloguePoints, examples.CATALOGUE),
)
async def add_to_catalogue(request: Request, study: StudyPath) -> Response:
    """Add points, all or none. Those that are listed already stay as they are."""
    return await StudyCall(request, study).bulk(_add, await json_body(request))


def _add(ref: StudyRef, body: bytes) -> Json:
    return Json(catalogue.add(ref, parse_body(CataloguePoints, body).points), 201)


@router.get(_CATALOGUE, response_model=CataloguePage)
async def read_catalogue(
    request: Request, study: StudyPath, limit: PageSize = 100, cursor: Cursor = None
) -> Json:
    """List the points in the order that they were added, tried or not."""
    return Json(await StudyCall(request, study).read(catalogue.page, limit, cursor))


@router.post(
    _CATALOGUE + "/remove",
    response_model=CatalogueRemoved,
    openapi_extra=rules(Scope.WRITE, upload=True) | body_schema(Withdrawal, examples.CATALOGUE),
)
async def remove_from_catalogue(request: Request, study: StudyPath) -> Response:
    """Withdraw points, so that they are no longer suggested. Their trials stay."""
    return await StudyCall(request, study).bulk(_remove, await json_body(request))


def _remove(ref: StudyRef, body: bytes) -> Json:
    return Json(catalogue.remove(ref, parse_body(Withdrawal, body).points))
