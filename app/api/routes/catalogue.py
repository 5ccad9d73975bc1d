"""The only points that a study may suggest."""

from typing import Annotated

from fastapi import Request

from app.api import examples
from app.api.answers import Json
from app.api.routing import Cursor, PageSize, StudyPath, new_router, rules
from app.api.runtime import StudyCall
from app.api.schemas.catalogue import CatalogueAdded, CataloguePage, CatalogueRemoved
from app.domain.access import Scope
from app.domain.catalogue import CataloguePoints, Withdrawal
from app.studies import catalogue

router = new_router("Catalogue")

_CATALOGUE = "/studies/{study}/catalogue"


@router.post(
    _CATALOGUE,
    status_code=201,
    response_model=CatalogueAdded,
    openapi_extra=rules(Scope.WRITE, upload=True),
)
async def add_to_catalogue(
    request: Request, study: StudyPath, body: Annotated[CataloguePoints, examples.CATALOGUE]
) -> Json:
    """All or nothing. Points that are listed already stay as they are."""
    return Json(await StudyCall(request, study).write(catalogue.add, body.points), 201)


@router.get(_CATALOGUE, response_model=CataloguePage)
async def read_catalogue(
    request: Request, study: StudyPath, limit: PageSize = 100, cursor: Cursor = None
) -> Json:
    """In the order that they were added, tried or not."""
    return Json(await StudyCall(request, study).read(catalogue.page, limit, cursor))


@router.post(
    _CATALOGUE + "/remove",
    response_model=CatalogueRemoved,
    openapi_extra=rules(Scope.WRITE, upload=True),
)
async def remove_from_catalogue(
    request: Request, study: StudyPath, body: Annotated[Withdrawal, examples.CATALOGUE]
) -> Json:
    """The points are no longer suggested. Their trials stay."""
    return Json(await StudyCall(request, study).write(catalogue.remove, body.points))
