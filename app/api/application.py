"""The FastAPI application."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version

from fastapi import APIRouter, FastAPI

from app.api.openapi import openapi_document
from app.api.problems import handle_errors
from app.api.routes import (
    best,
    catalogue,
    files,
    predictions,
    service,
    studies,
    suggestions,
    trials,
)
from app.api.runtime import Runtime

# Matched in order, so the busiest come first.
_ROUTERS = (
    suggestions.router,
    trials.router,
    studies.router,
    best.router,
    predictions.router,
    catalogue.router,
    files.router,
    service.router,
)


def create_app(runtime: Runtime, more_routers: Sequence[APIRouter] = ()) -> FastAPI:
    app = FastAPI(
        title="Quantiler",
        summary="Create a study, ask what to try next, and report the result.",
        version=version("quantiler-server"),
        lifespan=lambda _: runtime.running(),
        openapi_url=None,  # served by a route of ours, behind the tokens
    )
    app.state.runtime = runtime
    app.openapi = cache(lambda: openapi_document(app))  # type: ignore[method-assign]
    # `include_router` would build each route a second time, and add a layer to every request.
    app.router.routes += [route for each in (*_ROUTERS, *more_routers) for route in each.routes]
    handle_errors(app)
    return app
