"""The FastAPI application and its OpenAPI document."""

from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.api.middleware import AccessLog, SubPath
from app.api.problems import handle_errors
from app.api.routes import (
    catalogue,
    designs,
    figures,
    files,
    predictions,
    service,
    studies,
    suggestions,
    trials,
)
from app.api.routing import BODY_MODELS
from app.api.runtime import Runtime
from app.api.schemas.base import Problem
from app.search.strategies.registry import STRATEGIES

# Matched in order, so the busiest come first.
_ROUTERS = (
    suggestions.router,
    trials.router,
    studies.router,
    predictions.router,
    designs.router,
    catalogue.router,
    figures.router,
    files.router,
    service.router,
)
_REF = "#/components/schemas/{model}"
_RETRY_AFTER = {
    "description": "Seconds after which to send the request again.",
    "required": True,
    "schema": {"type": "integer"},
}


def create_app(runtime: Runtime, more_routers: Sequence[APIRouter] = ()) -> FastAPI:
    """Build the application from the API's routers, followed by `more_routers`."""
    app = FastAPI(
        title="Quantiler",
        summary="Create a study, ask what to try next, and report the result.",
        version=version("quantiler-server"),
        lifespan=lambda _: runtime.running(),
        openapi_url=None,  # served by a route of ours, behind the tokens
    )
    for router in (*_ROUTERS, *more_routers):
        app.include_router(router)
    app.state.runtime = runtime
    app.openapi = cache(lambda: _openapi_document(app))  # type: ignore[method-assign]
    handle_errors(app)
    app.add_middleware(SubPath, default=runtime.settings.root_path)
    app.add_middleware(AccessLog, metrics=runtime.metrics)
    return app


def _openapi_document(app: FastAPI) -> dict[str, Any]:
    """Return the document, with what FastAPI cannot read off the routes."""
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    components = document["components"]
    schemas = components["schemas"]
    models: list[type[BaseModel]] = [Problem, *STRATEGIES.values(), *BODY_MODELS]
    references, found = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REF
    )
    for name, schema in found["$defs"].items():
        schemas.setdefault(name, schema)
    # The domain knows a strategy only as a name with options; their types live with the strategies.
    schemas["StrategySpec"] = {
        "anyOf": [
            {"type": "string", "enum": list(STRATEGIES)},
            *(references[model, "validation"] for model in STRATEGIES.values()),
        ]
    }
    components["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["security"] = [{"token": []}, {}]
    for methods in document["paths"].values():
        for method, operation in methods.items():
            for status, response in operation["responses"].items():
                if status in ("429", "503"):
                    response["headers"] = {"Retry-After": _RETRY_AFTER}
                if method == "head":
                    response.pop("content", None)
    return document
