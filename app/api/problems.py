"""Every error as an RFC 9457 problem document."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.routing import Match

from app.api.answers import Json
from app.api.bodies import RequestTimeout, refusal
from app.domain.errors import QuantilerError, Unauthorized
from app.storage.database import DatabaseDown

log = logging.getLogger("quantiler.api")

MEDIA_TYPE = "application/problem+json"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE")


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, **extra: Any
) -> Json:
    """Build a problem document. `extra` joins its fields."""
    document = {"type": "about:blank", "title": HTTPStatus(status).phrase, "status": status}
    printable = detail.encode(errors="replace").decode()
    return Json(document | {"code": code, "detail": printable} | extra, status, headers, MEDIA_TYPE)


def problem_for(error: QuantilerError) -> Json:
    """Build the problem document for an error, with the headers that it calls for."""
    headers = {"Cache-Control": "no-store"}
    if error.retry_after is not None:
        headers["Retry-After"] = str(error.retry_after)
    if isinstance(error, Unauthorized):
        headers["WWW-Authenticate"] = "Bearer"
    if isinstance(error, RequestTimeout):
        headers["Connection"] = "close"
    if isinstance(error, DatabaseDown):
        log.warning("the database is not available", extra={"cause": error.cause})
    return problem(error.status, error.code, error.detail, headers, **error.extra)


async def _handle(request: Request, error: Exception) -> Json:
    if isinstance(error, RequestValidationError):
        return problem_for(refusal(error.errors()))
    if isinstance(error, HTTPException):
        return _routing_problem(request, error)
    assert isinstance(error, QuantilerError)
    return problem_for(error)


def _routing_problem(request: Request, error: HTTPException) -> Json:
    status = HTTPStatus(error.status_code)
    if status == HTTPStatus.METHOD_NOT_ALLOWED:
        allowed = ", ".join(method for method in METHODS if _has_route(request, method))
        detail = f"This route takes {allowed}, not {request.method}."
        return problem(status, "method_not_allowed", detail, {"Allow": allowed})
    is_unknown = status == HTTPStatus.NOT_FOUND
    detail = "There is no such route; /docs lists them." if is_unknown else str(error.detail)
    return problem(status, status.name.lower(), detail, error.headers)


def _has_route(request: Request, method: str) -> bool:
    scope = {**request.scope, "method": method}
    return any(route.matches(scope)[0] == Match.FULL for route in request.app.routes)


def handle_errors(app: FastAPI) -> None:
    """Make the application answer our errors, and those of its router, as problem documents."""
    for kind in (QuantilerError, RequestValidationError, HTTPException):
        app.add_exception_handler(kind, _handle)
