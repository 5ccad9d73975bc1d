"""What a study has found."""

from typing import Annotated

from fastapi import Request

from app.api import examples
from app.api.answers import Json
from app.api.requests import PredictRequest
from app.api.routing import StudyPath, WaitQuery, errors, new_router, rules
from app.api.runtime import StudyCall
from app.api.schemas.model import Arms, Importance, Predictions
from app.api.schemas.trials import Best
from app.domain.access import Scope
from app.studies.queries import predictions
from app.studies.queries.best import best

router = new_router("Findings")


@router.get("/studies/{study}/best", response_model=Best)
async def read_best(request: Request, study: StudyPath, wait: WaitQuery = None) -> Json:
    """The best feasible trial, the Pareto front, or nothing. Only a noisy study waits."""
    call = StudyCall(request, study)
    return Json({"trials": await call.patiently(lambda p: call.read(best, p), wait)})


@router.post(
    "/studies/{study}/predict",
    response_model=Predictions,
    responses=errors(409),
    openapi_extra=rules(Scope.READ),
)
async def predict(
    request: Request,
    study: StudyPath,
    body: Annotated[PredictRequest, examples.PREDICT],
    wait: WaitQuery = None,
) -> Json:
    """Calibrated quantiles of every declared metric."""
    call, asked = StudyCall(request, study), (body.points, body.quantiles)
    return Json(await call.patiently(lambda p: call.read(predictions.predict, *asked, p), wait))


@router.get("/studies/{study}/importance", response_model=Importance, responses=errors(409))
async def read_importance(request: Request, study: StudyPath, wait: WaitQuery = None) -> Json:
    """Each parameter's share in what the model has learned."""
    call = StudyCall(request, study)
    return Json(await call.patiently(lambda p: call.read(predictions.importance, p), wait))


@router.get("/studies/{study}/arms", response_model=Arms)
async def list_arms(request: Request, study: StudyPath) -> Json:
    """For bandit studies."""
    return Json(await StudyCall(request, study).read(predictions.list_arms))
