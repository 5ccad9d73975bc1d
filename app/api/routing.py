"""The route class that every route uses: access, guards and limits come before the endpoint."""

from collections.abc import Callable, Coroutine, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Query, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import BaseModel

from app.api.bodies import json_body, parse_json
from app.api.examples import Examples
from app.api.guards import check_host, check_not_a_preview, check_same_site
from app.api.problems import MEDIA_TYPE
from app.api.runtime import runtime_of
from app.domain.access import Grant, Scope
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.limits import MAX_PAGE, MAX_WAIT_SECONDS
from app.settings import Settings

TOKEN_COOKIE = "quantiler_token"
_MAX_PUBLIC_BYTES = 256 * 1024
_MAX_RESTORE_BYTES = 2 * 2**30

StudyPath = Annotated[str, Path(description="The study's id or name.", examples=["tune-mlp"])]
TrialPath = Annotated[int, Path(description="The trial's number.", examples=[0])]
Cursor = Annotated[str | None, Query(max_length=500, description="The last page's `next`.")]
PageSize = Annotated[int, Query(ge=1, le=MAX_PAGE, description="The most to return.")]
WaitQuery = Annotated[
    float | None,
    Query(
        ge=0,
        le=MAX_WAIT_SECONDS,
        description="Seconds to wait for a model that has seen the results reported so far. "
        "By default the server chooses, at most 5.",
    ),
]
IdempotencyKey = Annotated[
    str | None,
    Header(
        max_length=1000, description="For 24 hours, a retry with this key gets the same trials."
    ),
]


BODY_MODELS: list[type[BaseModel]] = []
"""The models that `body_schema` has named, for the OpenAPI document."""


def rules(
    scope: Scope | Literal["public"],
    *,
    upload: bool = False,
    restore: bool = False,
) -> dict[str, Any]:
    """Return a route's `openapi_extra`. Without it, GET needs `read` and all else `write`.

    An `upload` may have a large body, and a `restore` one as large as an export.
    """
    extra: dict[str, Any] = {"x-scope": str(scope)}
    if scope == "public":
        extra["security"] = []
    return extra | {flag: True for flag, on in (("x-upload", upload), ("x-restore", restore)) if on}


def body_schema(kind: type, examples: Examples) -> dict[str, Any]:
    """Return the `openapi_extra` that documents a JSON body which the route parses itself."""
    schema: dict[str, Any] = {"type": "object", "additionalProperties": True}
    if issubclass(kind, BaseModel):
        BODY_MODELS.append(kind)
        schema = {"$ref": f"#/components/schemas/{kind.__name__}"}
    content = {"application/json": {"schema": schema, "examples": examples}}
    return {"requestBody": {"required": True, "content": content}}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """Return a route's `responses` for problem documents with those statuses."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"content": content} for status in statuses}


def new_router(
    tag: str, statuses: Sequence[int] = (401, 403, 404, 413, 422, 429, 503)
) -> APIRouter:
    """Make a router of guarded routes, any of which may answer with those statuses."""
    return APIRouter(
        route_class=GuardedRoute,
        tags=[tag],
        responses=errors(*statuses),
        generate_unique_id_function=lambda route: route.name,
    )


async def authenticate(request: Request) -> Grant:
    """Return the grant of the bearer token or the cookie. An open server checks the host."""
    runtime = runtime_of(request)
    keyring = await runtime.keyring()
    if keyring.is_open:
        check_host(request.headers.get("host", "localhost"), runtime.settings.allowed_hosts)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    is_bearer = scheme.lower() == "bearer"
    return keyring.grant_for(secret.strip() if is_bearer else request.cookies.get(TOKEN_COOKIE))


class GuardedRoute(APIRoute):
    """A route that checks the request's origin, token, rate and options before it reads a body."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        extra = self.openapi_extra or {}
        is_safe = (self.methods or set()) <= {"GET", "HEAD"}
        scope = extra.get("x-scope", Scope.READ if is_safe else Scope.WRITE)
        changes_state = scope in (Scope.WRITE, Scope.ADMIN) or not is_safe

        async def guarded(request: Request) -> Response:
            request.state.route_path = self.path
            if changes_state:
                headers = dict(request.headers.items())  # in Starlette's, each miss is a scan
                check_same_site(headers)
                if is_safe:
                    check_not_a_preview(headers)
            if scope == "public":
                return await answer(request)
            grant = request.state.grant = await authenticate(request)
            grant.check_scope(Scope(scope))
            caller = grant.token_name, request.client and request.client.host
            with runtime_of(request).callers.admitted(caller):
                self._refuse_unknown_options(request)
                return await answer(request)

        async def answer(request: Request) -> Response:
            if is_safe:
                return await handle(request)
            runtime = runtime_of(request)
            async with runtime.bodies.read(request, *_body_limit(runtime.settings, extra)) as whole:
                if "requestBody" in self._operation and (body := await json_body(whole)):
                    whole.parsed = parse_json(body)
                return await handle(whole)

        return guarded

    @cached_property
    def _operation(self) -> dict[str, Any]:
        """The endpoint's options and body, as OpenAPI. The main document lacks hidden routes."""
        bare = APIRoute(self.path, self.endpoint, methods=["POST"], response_model=None)
        (methods,) = get_openapi(title="-", version="-", routes=[bare])["paths"].values()
        declared = (self.openapi_extra or {}).get("parameters", [])
        return methods["post"] | {"parameters": methods["post"].get("parameters", []) + declared}

    def _refuse_unknown_options(self, request: Request) -> None:
        for name in request.query_params:
            known = [x["name"] for x in self._operation["parameters"] if x["in"] == "query"]
            if name not in known:
                raise Invalid(f"unknown query option {brief(name)}. {nearest_hint(name, known)}")


def _body_limit(settings: Settings, extra: dict[str, Any]) -> tuple[int, str]:
    """Return the most bytes that a route's body may have, and the variable that raises that."""
    most, setting = settings.max_body_bytes, "QUANTILER_MAX_BODY_BYTES"
    if "x-upload" in extra or "x-restore" in extra:
        most, setting = settings.max_upload_bytes, "QUANTILER_MAX_UPLOAD_BYTES"
    if "x-restore" in extra and "max_upload_bytes" not in settings.model_fields_set:
        most = _MAX_RESTORE_BYTES
    if extra.get("x-scope") == "public":
        most = min(most, _MAX_PUBLIC_BYTES)
    return most, setting
