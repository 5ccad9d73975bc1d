"""What a study has found: its best trials, their confirmation, and what its model says."""

from typing import Annotated

from fastapi import Body, Query, Request

from app.api import examples
from app.api.answers import Json, LongJson
from app.api.requests import PredictRequest, RecommendRequest
from app.api.routing import Cursor, IdempotencyKey, StudyPath, WaitQuery, errors, new_router, rules
from app.api.runtime import StudyCall, runtime_of
from app.api.schemas.best import Best
from app.api.schemas.comparison import Comparison, Confirmation
from app.api.schemas.model import Arms, Importance, Outlook, Predictions, Recommendations, Sources
from app.domain.access import Scope
from app.domain.base import Params
from app.domain.errors import Invalid
from app.domain.limits import MAX_OUTLOOK_TRIALS, MAX_PAGE
from app.domain.trials import parse_fixed
from app.studies import confirmation
from app.studies.queries import arms, predictions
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
    page: Document = await call.read_fresh(best_page, query, wait=wait)
    return await runtime_of(request).run(LongJson, page)


@router.post("/studies/{study}/confirm", response_model=Confirmation)
async def confirm(
    request: Request,
    study: StudyPath,
    body: Annotated[confirmation.ConfirmRequest | None, Body()] = None,
    wait: WaitQuery = None,
    idempotency_key: IdempotencyKey = None,
) -> Json:
    """Queue fresh runs of a candidate and of the baseline, in random order within pairs.

    They are handed out before all other trials, even when `max_trials` or the space is used up.
    """
    call, asked = StudyCall(request, study), body or confirmation.ConfirmRequest()
    key = asked.key(idempotency_key)
    best: Params = await call.read_fresh(confirmation.candidate_of, asked, key, wait=wait)
    return Json(await call.write(confirmation.confirm, asked, key, best))


@router.get("/studies/{study}/comparison", response_model=Comparison)
async def read_comparison(request: Request, study: StudyPath) -> Json:
    """The verdict on the latest confirmation, from its runs alone."""
    return Json(await StudyCall(request, study).read(confirmation.read_comparison))


@router.post(
    "/studies/{study}/predict",
    response_model=Predictions,
    responses=errors(409),
    openapi_extra=rules(Scope.READ),
)
async def predict(
    request: Request,
    study: StudyPath,
    body: Annotated[PredictRequest, Body(openapi_examples=examples.PREDICT)],
    wait: WaitQuery = None,
) -> Json:
    """Calibrated quantiles of every declared metric."""
    call = StudyCall(request, study)
    return Json(await call.read_fresh(predictions.predict, body.points, body.quantiles, wait=wait))


@router.post(
    "/studies/{study}/recommend",
    response_model=Recommendations,
    responses=errors(409),
    openapi_extra=rules(Scope.READ),
)
async def recommend(
    request: Request,
    study: StudyPath,
    body: Annotated[RecommendRequest | None, Body()] = None,
    wait: WaitQuery = None,
) -> Json:
    """The valid settings that the model expects to be best, tried or not. Starts no trial."""
    call, body = StudyCall(request, study), body or RecommendRequest()
    if None not in (wait, body.wait) and wait != body.wait:
        raise Invalid("wait: differs between the query and the body; give it once")
    asked, wait = (body.fixed or {}, body.count), body.wait if wait is None else wait
    return Json(await call.read_fresh(predictions.recommend, *asked, wait=wait))


@router.get("/studies/{study}/importance", response_model=Importance, responses=errors(409))
async def read_importance(request: Request, study: StudyPath, wait: WaitQuery = None) -> Json:
    """Each parameter's share in what the model has learned."""
    call = StudyCall(request, study)
    return Json(await call.read_fresh(predictions.importance, wait=wait))


@router.get("/studies/{study}/outlook", response_model=Outlook, responses=errors(409))
async def read_outlook(
    request: Request,
    study: StudyPath,
    trials: Annotated[int, Query(ge=1, le=MAX_OUTLOOK_TRIALS, description="How many more.")] = 20,
    min_gain: Annotated[
        float | None,
        Query(
            ge=0,
            allow_inf_nan=False,
            description="The least that counts as an improvement. By default a small share of "
            "what the search has gained since its first eight results.",
        ),
    ] = None,
    wait: WaitQuery = None,
) -> Json:
    """What more trials are expected to add to the best."""
    call = StudyCall(request, study)
    return Json(await call.read_fresh(predictions.outlook, trials, min_gain, wait=wait))


@router.get("/studies/{study}/sources", response_model=Sources)
async def list_sources(request: Request, study: StudyPath, wait: WaitQuery = None) -> Json:
    """The earlier studies that this one learns from, among those that the caller may read."""
    call = StudyCall(request, study)
    return Json(await call.read_fresh(predictions.list_sources, wait=wait))


@router.get("/studies/{study}/arms", response_model=Arms)
async def list_arms(request: Request, study: StudyPath) -> Json:
    """For bandit studies."""
    return Json(await StudyCall(request, study).read(arms.list_arms))
