"""Request bodies, read within limits and parsed strictly."""

from typing import Any

from fastapi import Request
from pydantic_core import from_json
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.domain.errors import Invalid, TooLarge, Unavailable
from app.domain.limits import MAX_CONTAINERS, MAX_JSON_VALUES

_NEVER_PUT_OFF_BYTES = 2**20


class BoundedRequest(Request):
    max_bytes = 0
    setting = ""
    """The variable that raises the limit."""

    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            declared = self.headers.get("content-length", "")
            self._check_size(int(declared) if declared.isdecimal() else 0)
            chunks, size = [], 0
            async for chunk in self.stream():
                size += len(chunk)
                self._check_size(size)
                chunks.append(chunk)
            self._body = b"".join(filter(None, chunks))  # a lone chunk is not copied
        return self._body

    async def json(self) -> Any:
        return parse_json(await self.body())

    @property
    def is_json(self) -> bool:
        media_type = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        return media_type.endswith(("/json", "+json"))

    def _check_size(self, size: int) -> None:
        if size > self.max_bytes:
            raise TooLarge(
                f"The body is over the limit of {self.max_bytes} bytes ({self.setting})."
            )


class BodyBudget:
    """Bounds the large bodies held at once. A result is small, so no upload keeps one out."""

    def __init__(self, app: ASGIApp, total_bytes: int) -> None:
        self._app, self._total, self._held = app, total_bytes, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        own = 0

        async def counting() -> Message:
            nonlocal own
            message = await receive()
            size = len(message.get("body", b""))
            own += size
            self._held += size
            others = self._held - own
            is_over = self._held > self._total and others > _NEVER_PUT_OFF_BYTES
            if size and is_over and own > _NEVER_PUT_OFF_BYTES:
                self._held, own = others, 0
                raise Unavailable(
                    "Other large requests are under way. Send this one again.", retry_after=5
                )
            return message

        try:
            await self._app(scope, counting, send)
        finally:
            self._held -= own


def parse_json(body: bytes) -> Any:
    """NaN and Infinity get through, so that the field that holds one can say what to do."""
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
