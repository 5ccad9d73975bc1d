"""The route class that every route uses: access, guards and limits come before the endpoint."""

from collections.abc import Callable, Coroutine, Sequence
from functools import cached_property
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Header, Path, Query, Request, Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute

from app.api.bodies import BoundedRequest
from app.api.bulk import LARGE_BODY_BYTES, LARGE_STUDY_ROWS
from app.api.guards import check_host, check_not_a_preview, check_same_site
from app.api.problems import MEDIA_TYPE
from app.api.runtime import runtime_of
from app.domain.access import Grant, Scope
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.limits import MAX_PAGE, MAX_WAIT_SECONDS
from app.storage import studies

TOKEN_COOKIE = "quantiler_token"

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


def rules(
    scope: Scope | Literal["public"], *, upload: bool = False, walks: bool = False
) -> dict[str, Any]:
    """A route's `openapi_extra`. Without it, GET needs `read` and all else `write`.

    An `upload` may have a large body. A route that `walks` may go through a whole study.
    """
    extra: dict[str, Any] = {"x-scope": str(scope)}
    if scope == "public":
        extra["security"] = []
    return extra | {flag: True for flag, on in (("x-upload", upload), ("x-walks", walks)) if on}


def errors(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """A route's `responses`."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"content": content} for status in statuses}


def new_router(
    tag: str, statuses: Sequence[int] = (401, 403, 404, 413, 422, 429, 503)
) -> APIRouter:
    """Any of its routes may answer with those statuses."""
    return APIRouter(
        route_class=GuardedRoute,
        tags=[tag],
        responses=errors(*statuses),
        generate_unique_id_function=lambda route: route.name,
    )


async def authenticate(request: Request) -> Grant:
    """By the bearer token, or the dashboard's cookie. An open server checks the host instead."""
    runtime = runtime_of(request)
    keyring = await runtime.keyring()
    if keyring.is_open:
        check_host(request.headers, runtime.allowed_hosts)
    scheme, _, secret = request.headers.get("authorization", "").partition(" ")
    is_bearer = scheme.lower() == "bearer"
    return keyring.grant_for(secret.strip() if is_bearer else request.cookies.get(TOKEN_COOKIE))


class GuardedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()
        extra = self.openapi_extra or {}
        is_safe = (self.methods or set()) <= {"GET", "HEAD"}
        scope = extra.get("x-scope", Scope.READ if is_safe else Scope.WRITE)
        changes_state = scope in (Scope.WRITE, Scope.ADMIN) or not is_safe
        limit = "max_upload_bytes" if extra.get("x-upload") else "max_body_bytes"

        async def guarded(plain: Request) -> Response:
            request, runtime = BoundedRequest(plain.scope, plain.receive), runtime_of(plain)
            request.max_bytes = getattr(runtime.settings, limit)
            request.setting = f"QUANTILER_{limit.upper()}"
            if changes_state:
                headers = dict(request.headers.items())  # in Starlette's, each miss is a scan
                check_same_site(headers)
                if is_safe:
                    check_not_a_preview(headers)
            if scope == "public":
                request.max_bytes = min(request.max_bytes, LARGE_BODY_BYTES)
                return await answer(request)
            grant = request.state.grant = await authenticate(request)
            grant.check_scope(Scope(scope))
            with runtime.callers.admitted((grant.token_name, plain.client and plain.client.host)):
                self._refuse_unknown_options(request)
                if runtime.bulk and await is_large(request):
                    return await runtime.bulk.answer(request)
                return await answer(request)

        async def is_large(request: Request) -> bool:
            if not is_safe and len(await request.body()) > LARGE_BODY_BYTES:
                return True
            return "x-walks" in extra and await _has_large_study(request)

        async def answer(request: BoundedRequest) -> Response:
            has_other_body = not is_safe and not request.is_json and await request.body()
            if has_other_body and "requestBody" in self._operation:
                raise Invalid("Content-Type: must be application/json for this route's body")
            return await handle(request)

        return guarded

    @cached_property
    def _operation(self) -> dict[str, Any]:
        """What the endpoint takes. FastAPI's reading of a signature is public only as OpenAPI."""
        bare = APIRoute(self.path, self.endpoint, methods=["POST"], response_model=None)
        (methods,) = get_openapi(title="-", version="-", routes=[bare])["paths"].values()
        return methods["post"]

    def _refuse_unknown_options(self, request: Request) -> None:
        for name in request.query_params:
            parameters = self._operation.get("parameters", [])
            known = [each["name"] for each in parameters if each["in"] == "query"]
            if name not in known:
                raise Invalid(f"unknown query option {brief(name)}. {nearest_hint(name, known)}")


async def _has_large_study(request: Request) -> bool:
    runtime = runtime_of(request)

    def count_rows() -> int:
        with runtime.database.read() as connection:
            found = studies.find(connection, request.path_params["study"], lock=False)
        return max(found[0].next_number, found[0].catalogue_size) if found else 0

    return await runtime.run(count_rows) > LARGE_STUDY_ROWS
