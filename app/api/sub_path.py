"""Serving behind a proxy that puts a path, such as /tools/quantiler, before ours."""

import re

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import ROOT_PATH_SHAPE

_SHAPE = re.compile(ROOT_PATH_SHAPE)


class UnderSubPath:
    """The proxy may pass the sub-path on, or strip it. `X-Forwarded-Prefix` comes first."""

    def __init__(self, app: ASGIApp, default: str) -> None:
        self._app, self._default = app, default

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        given = Headers(scope=scope).get("x-forwarded-prefix")
        root = (given if given and _SHAPE.fullmatch(given) else self._default).rstrip("/")
        if not root:
            return await self._app(scope, receive, send)
        scope["root_path"] = root
        if not (scope["path"] + "/").startswith(root + "/"):
            scope["path"] = root + scope["path"]

        async def send_with_root(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("location", "").startswith("/"):
                    headers["location"] = root + headers["location"]
            await send(message)

        return await self._app(scope, receive, send_with_root)
