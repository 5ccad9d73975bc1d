"""Request bodies, read within limits and parsed strictly."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

from fastapi import Request
from pydantic import TypeAdapter, ValidationError
from pydantic_core import from_json

from app.domain.errors import Invalid, QuantilerError, TooLarge, Unavailable
from app.domain.limits import MAX_CONTAINERS, MAX_JSON_VALUES
from app.domain.validation import explain
from app.settings import Settings

Body = TypeVar("Body")

_SMALL_BYTES = 2**20
_PROGRESS_BYTES = 64 * 1024


class RequestTimeout(QuantilerError):
    """The request stopped arriving."""

    status, code = 408, "request_timeout"

    def __init__(self, seconds: float) -> None:
        super().__init__(
            f"The request stalled for {seconds:g} s (QUANTILER_STALL_SECONDS), and changed "
            "nothing. Send it again."
        )


class ReadRequest(Request):
    """A request whose body has been read and, if FastAPI is to validate it, parsed."""

    content = b""
    parsed: Any = None

    async def body(self) -> bytes:
        return self.content

    async def json(self) -> Any:
        return self.parsed


class BodyReader:
    """Reads one process's bodies, bounded in size, in pace, and by what other requests hold."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._held = settings, 0

    @asynccontextmanager
    async def read(self, request: Request, most: int, setting: str) -> AsyncIterator[ReadRequest]:
        """Yield the request with its body, of at most so many bytes, which `setting` raises."""
        stall, size = self._settings.stall_seconds, 0
        declared = request.headers.get("content-length", "")
        too_large = f"The body is over the limit of {most} bytes ({setting})."
        if declared.isdecimal() and int(declared) > most:
            raise TooLarge(too_large)
        try:
            chunks, size_at_deadline = [], 0
            try:
                async with asyncio.timeout(stall) as deadline:
                    async for chunk in request.stream():
                        size, self._held = size + len(chunk), self._held + len(chunk)
                        if size > most:
                            raise TooLarge(too_large)
                        self._check_share(size)
                        chunks.append(chunk)
                        if size - size_at_deadline >= _PROGRESS_BYTES:
                            size_at_deadline = size
                            deadline.reschedule(asyncio.get_running_loop().time() + stall)
            except TimeoutError:
                raise RequestTimeout(stall) from None
            whole = ReadRequest(request.scope, request.receive)
            whole.content, chunks = b"".join(chunks), []
            yield whole
        finally:
            self._held -= size

    def _check_share(self, size: int) -> None:
        # A small body, such as a result, is never refused for others and keeps no other out.
        is_large = min(size, self._held - size) > _SMALL_BYTES
        if is_large and self._held > self._settings.max_upload_bytes:
            raise Unavailable(
                "Other large requests are under way. Send this one again.", retry_after=5
            )


async def json_body(request: Request) -> bytes:
    """Return the body unparsed. Raises `Invalid` if there is one that is not declared as JSON."""
    body = await request.body()
    media_type = request.headers.get("content-type", "").partition(";")[0].strip().lower()
    if body and not media_type.endswith(("/json", "+json")):
        raise Invalid("Content-Type: must be application/json for this route's body")
    return body


def parse_body(kind: type[Body], body: bytes) -> Body:
    """Parse and validate a JSON body, with the errors that a route's declared body would get."""
    if not body:
        raise explain([{"loc": ("body",), "type": "missing", "msg": "Field required"}])
    try:
        return _adapter(kind).validate_python(parse_json(body))  # type: ignore[arg-type]
    except ValidationError as error:
        raise refusal({**x, "loc": ("body", *x["loc"])} for x in error.errors()) from None


def refusal(findings: Iterable[Mapping[str, Any]]) -> QuantilerError:
    """Turn Pydantic's findings into one error. Each location starts with body, query or path."""

    def field(finding: Mapping[str, Any]) -> tuple[object, ...]:
        # A validator of the whole body names its own fields.
        return finding["loc"][1:] or (() if finding["type"] == "value_error" else finding["loc"])

    return explain([{**each, "loc": field(each)} for each in findings])


def parse_json(body: bytes) -> Any:
    """Parse JSON. NaN and Infinity pass, so that the field that holds one can say what to do."""
    # Two bytes of `[]` take some sixty once parsed, so the size alone does not bound memory.
    if body.count(b"[") + body.count(b"{") > MAX_CONTAINERS or body.count(b",") > MAX_JSON_VALUES:
        raise TooLarge(
            f"The body holds over {MAX_JSON_VALUES} values or {MAX_CONTAINERS} objects and arrays. "
            "Send it in parts."
        )
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        if "recursion limit" in str(error):
            raise TooLarge("The body is nested too deeply.") from None
        raise Invalid(f"The body is not valid JSON: {error}.") from None


@cache
def _adapter(kind: type[Body]) -> TypeAdapter[Body]:
    return TypeAdapter(kind)
