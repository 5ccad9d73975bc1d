"""Studies."""

from typing import Annotated, Any

from fastapi import Query, Request, Response

from app.api import examples
from app.api.answers import Json
from app.api.routing import Cursor, PageSize, StudyPath, errors, new_router, rules
from app.api.runtime import StudyCall, grant_of, runtime_of
from app.api.schemas.studies import Study, StudyPage
from app.domain.access import Scope
from app.domain.base import Label
from app.domain.definition import NewStudy
from app.domain.limits import MAX_TAGS
from app.studies import lifecycle, update
from app.studies.queries import listing

router = new_router("Studies")


@router.post(
    "/studies",
    status_code=201,
    response_model=Study,
    responses={200: {"model": Study, "description": "It existed."}, **errors(409)},
)
async def create_study(request: Request, definition: Annotated[NewStudy, examples.STUDY]) -> Json:
    """Create a study, or join the one that has this name and this definition."""
    runtime = runtime_of(request)
    study, is_new = await runtime.run(
        lifecycle.create, runtime.database, definition, grant_of(request)
    )
    return Json(study, 201 if is_new else 200, {"Location": f"/studies/{study['id']}"})


@router.get("/studies", response_model=StudyPage)
async def list_studies(
    request: Request,
    search: Annotated[
        str, Query(max_length=200, pattern=r"^[^\x00]*$", description="Part of a name, or an id.")
    ] = "",
    tag: Annotated[
        list[Label] | None,
        Query(max_length=MAX_TAGS, description="May be repeated: all must hold."),
    ] = None,
    deleted: Annotated[bool, Query(description="List deleted studies instead.")] = False,
    limit: PageSize = 100,
    cursor: Cursor = None,
) -> Json:
    """Newest first, and without their descriptors."""
    runtime = runtime_of(request)
    page = await runtime.run(
        listing.list_studies,
        runtime.database,
        grant_of(request),
        search=search,
        tags=tag or (),
        deleted=deleted,
        limit=limit,
        cursor=cursor,
    )
    return Json(page)


@router.get("/studies/{study}", response_model=Study)
async def read_study(
    request: Request,
    study: StudyPath,
    descriptors: Annotated[bool, Query(description="False leaves them out, for polling.")] = True,
) -> Json:
    return Json(await StudyCall(request, study).read(lifecycle.read, descriptors=descriptors))


@router.patch(
    "/studies/{study}",
    response_model=Study,
    openapi_extra=rules(Scope.WRITE, upload=True, walks=True),
)
async def change_study(
    request: Request, study: StudyPath, patch: Annotated[dict[str, Any], examples.STUDY_PATCH]
) -> Json:
    """A JSON merge patch of `state`, the notes and the definition, less its name, goals and seed.

    A new parameter takes a `backfill`: the value that past trials were run with.
    """
    return Json(await StudyCall(request, study).write(update.amend, patch))


@router.delete("/studies/{study}", status_code=204, openapi_extra=rules(Scope.ADMIN, walks=True))
async def delete_study(
    request: Request,
    study: StudyPath,
    purge: Annotated[bool, Query(description="Remove its data for good.")] = False,
) -> Response:
    """Hide the study and free its name."""
    await StudyCall(request, study).write(lifecycle.delete, purge=purge)
    return Response(status_code=204)


@router.post(
    "/studies/{study}/undelete",
    response_model=Study,
    responses=errors(409),
    openapi_extra=rules(Scope.ADMIN),
)
async def undelete_study(request: Request, study: StudyPath) -> Json:
    """Bring a deleted study back, by its id."""
    return Json(await StudyCall(request, study).write(lifecycle.undelete))
