"""What the OpenAPI document needs beyond what FastAPI reads off the routes."""

from typing import Any

from fastapi import FastAPI
from fastapi.openapi.utils import get_openapi
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from app.api.schemas.base import Problem
from app.search.strategies.registry import STRATEGIES

_REF = "#/components/schemas/{model}"
_RETRY_AFTER = {
    "description": "Seconds after which to send the request again.",
    "required": True,
    "schema": {"type": "integer"},
}


def openapi_document(app: FastAPI) -> dict[str, Any]:
    document = get_openapi(
        title=app.title, version=app.version, summary=app.summary, routes=app.routes
    )
    components = document["components"]
    schemas = components["schemas"]
    models: list[type[BaseModel]] = [Problem, *STRATEGIES.values()]
    references, found = models_json_schema(
        [(model, "validation") for model in models], ref_template=_REF
    )
    schemas.update(found["$defs"])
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
