"""Running the API and the dashboard under uvicorn."""

import asyncio
import gc
import logging
import socket
import sys
from collections.abc import Callable

import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from app import dashboard
from app.api.application import create_app
from app.api.bodies import RequestTimeout
from app.api.guards import is_loopback
from app.api.problems import problem_for
from app.api.runtime import Runtime
from app.cli.startup import end_within
from app.domain.limits import MAX_HEAD_BYTES
from app.portable import allow_many_connections
from app.tokens import Keyring

log = logging.getLogger("quantiler.api")

_GRACE_SECONDS = 8
# While one request computes, others wait so long after each query. Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002


class _BoundedHeads(HttpToolsProtocol):
    """Ends a connection whose request head stalls, or has no end.

    uvicorn has no setting for the first, and one for the second only with its slower parser. This
    overrides only the documented callbacks of `asyncio.Protocol` and of httptools.
    """

    stall_seconds: float
    _deadline: asyncio.TimerHandle | None = None
    _is_in_head = False
    _unparsed = 0
    """Bytes received since the parser last handed over a head or a part of a body."""

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._socket = transport
        self._set_deadline()

    def data_received(self, data: bytes) -> None:
        self._unparsed += len(data)
        super().data_received(data)
        # Well above our own limit, so that a head which is merely too long gets an answer.
        if self._unparsed > 4 * MAX_HEAD_BYTES:
            self._socket.close()
        elif self._unparsed and self._deadline is None:
            self._set_deadline()

    def on_message_begin(self) -> None:
        self._is_in_head = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        self._note_progress()
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._note_progress()
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._note_progress()
        super().on_message_complete()

    def _set_deadline(self) -> None:
        self._deadline = asyncio.get_running_loop().call_later(self.stall_seconds, self._time_out)

    def _note_progress(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        self._unparsed, self._deadline, self._is_in_head = 0, None, False

    def _time_out(self) -> None:
        if self._is_in_head and not self._socket.is_closing():
            answer = problem_for(RequestTimeout(self.stall_seconds))
            lines = [b"HTTP/1.1 408 Request Timeout", *map(b": ".join, answer.raw_headers)]
            self._socket.write(b"\r\n".join([*lines, b"", answer.body]))
        self._socket.close()


class _Server(uvicorn.Server):
    runtime: Runtime

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        end_within(2 * _GRACE_SECONDS)
        self.runtime.waiters.close()
        await super().shutdown(sockets)


def run_api(
    runtime: Runtime,
    listener: socket.socket,
    middleware: Callable[[ASGIApp], ASGIApp] = lambda app: app,
) -> None:
    """Serve on the listening socket until a signal ends the process."""
    settings, database = runtime.settings, runtime.database
    host, port = listener.getsockname()[:2]
    if not is_loopback(host) and Keyring(database).is_open:
        log.warning(
            "this server has no token and listens beyond loopback, so whoever reaches it can read "
            "and delete every study; run `quantiler-server token create NAME`"
        )
    allow_many_connections()
    _BoundedHeads.stall_seconds = settings.stall_seconds
    config = uvicorn.Config(
        middleware(create_app(runtime, dashboard.ROUTERS)),
        http=_BoundedHeads,
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        # Longer than the 5 s for which common clients reuse a connection, or the two would race.
        timeout_keep_alive=75,
        timeout_graceful_shutdown=_GRACE_SECONDS,
    )
    server = _Server(config)
    server.runtime = runtime
    gc.freeze()  # else every full collection walks all imported modules, and stalls requests
    sys.setswitchinterval(_SWITCH_SECONDS)
    address = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    log.info(f"listening on {address}", extra={"database": database.location})
    server.run(sockets=[listener])
