"""The best that has been tried."""

from typing import Annotated

from fastapi import Query, Request

from app.api.answers import Json, LongJson
from app.api.routing import Cursor, StudyPath, WaitQuery, new_router
from app.api.runtime import StudyCall, runtime_of
from app.api.schemas.trials import Best
from app.domain.limits import MAX_PAGE
from app.domain.trials import parse_fixed
from app.studies.queries.best import BestQuery, best_page
from app.studies.views import Document

router = new_router("Findings")


@router.get("/studies/{study}/best", response_model=Best)
async def read_best(
    request: Request,
    study: StudyPath,
    wait: WaitQuery = None,
    fixed: Annotated[
        str | None, Query(description="Only among trials with these values, as a JSON object.")
    ] = None,
    within_plan: Annotated[bool, Query(description="Leave out all with `violations`.")] = False,
    limit: Annotated[int | None, Query(ge=1, le=MAX_PAGE, description="By default, all.")] = None,
    cursor: Cursor = None,
) -> Json:
    """The best feasible trial, the Pareto front, or nothing. Only a noisy study waits.

    Trials that break a constraint are left out, unless no other has a result.
    """
    call = StudyCall(request, study)
    query = BestQuery(parse_fixed(fixed), within_plan, limit, cursor)
    page: Document = await call.patiently(lambda budget: call.read(best_page, query, budget), wait)
    return await runtime_of(request).run(LongJson, page)
