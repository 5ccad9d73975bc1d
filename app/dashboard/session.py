"""Signing in: the token goes into a cookie that neither scripts nor other sites can use."""

from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from app.api.answers import NO_STORE, Json
from app.api.routing import TOKEN_COOKIE, GuardedRoute, rules
from app.api.runtime import grant_of, runtime_of
from app.domain.base import StrictModel

router = APIRouter(prefix="/ui/session", route_class=GuardedRoute, include_in_schema=False)

# The page says where a proxy has put it, so that other applications on that host get no token.
_PagePath = Annotated[str | None, Query(max_length=500, pattern=r"^/[!-:<-~]*$")]


class Login(StrictModel):
    token: Annotated[str, Field(max_length=1000)]


@router.get("")
async def read_session(request: Request) -> Json:
    grant = grant_of(request)
    facts = {"scope": grant.scope, "prefix": grant.prefix, "token_name": grant.token_name}
    return Json(facts, headers=NO_STORE)


@router.post("", openapi_extra=rules("public"))
async def sign_in(request: Request, login: Login, path: _PagePath = None) -> Response:
    keyring, secret = await runtime_of(request).keyring(), login.token.strip()
    response = Response(status_code=204, headers=NO_STORE)
    if not keyring.is_open:
        keyring.grant_for(secret)
        response.set_cookie(TOKEN_COOKIE, secret, **_attributes(request, path))
    return response


@router.delete("", openapi_extra=rules("public"))
async def sign_out(request: Request, path: _PagePath = None) -> Response:
    response = Response(status_code=204, headers=NO_STORE)
    response.delete_cookie(TOKEN_COOKIE, **_attributes(request, path))
    return response


def _attributes(request: Request, path: str | None) -> dict[str, Any]:
    path = (path or request.scope["root_path"]).rstrip("/") or "/"
    return {"path": path, "secure": _is_https(request), "httponly": True, "samesite": "strict"}


def _is_https(request: Request) -> bool:
    """Behind a proxy that ends TLS, the page's origin tells what the browser used."""
    origin = request.headers.get("origin", "")
    return request.url.scheme == "https" or origin.startswith("https://")
