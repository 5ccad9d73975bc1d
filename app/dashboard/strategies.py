"""The strategies and their options, so that the forms need no list of their own."""

from functools import cache
from typing import Any

from fastapi import APIRouter

from app.api.answers import NO_STORE, Json
from app.api.routing import GuardedRoute
from app.search.strategies.registry import STRATEGIES

router = APIRouter(route_class=GuardedRoute, include_in_schema=False)


@router.get("/ui/strategies")
def list_strategies() -> Json:
    return Json({name: _options(name) for name in STRATEGIES}, headers=NO_STORE)


@cache
def _options(strategy: str) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "about": schema.get("description", "").replace("`", ""),
            "preset": schema.get("default"),
            "choices": [True, False] if schema.get("type") == "boolean" else schema.get("enum"),
        }
        for name, schema in STRATEGIES[strategy].model_json_schema()["properties"].items()
        if name != "name"
    ]
