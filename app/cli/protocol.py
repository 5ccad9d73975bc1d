"""Bounds on a request's head and on a sender's pace, which uvicorn does not have.

This stands before uvicorn's protocol and reads the same bytes with a parser of its own, so that
it relies on nothing but `asyncio.Protocol`.
"""

import asyncio
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

import httptools
from uvicorn.protocols.http.auto import AutoHTTPProtocol

from app.api.problems import problem
from app.domain.limits import MAX_HEAD_BYTES

_PROGRESS_BYTES = 64 * 1024


class BoundedProtocol(asyncio.Protocol):
    """A head, and then each 64 KiB of a body, must arrive within `stall_seconds`."""

    stall_seconds: float

    def __init__(self, **options: Any) -> None:
        self._http = AutoHTTPProtocol(**options)
        self._parser = httptools.HttpRequestParser(self)
        self._parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn does
        self._timer: asyncio.TimerHandle | None = None
        self._is_in_request = self._is_head_too_large = False
        self._head_bytes = self._body_bytes = 0
        self._held = 0
        """Bytes received since the parser last handed something over."""

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._http.connection_made(transport)
        self._start_timer()

    def data_received(self, data: bytes) -> None:
        self._held += len(data)
        try:
            with suppress(httptools.HttpParserUpgrade):
                self._parser.feed_data(data)
        except httptools.HttpParserError:
            return self._refuse(400, "bad_request", "The request is not valid HTTP.")
        if self._is_head_too_large or self._held > MAX_HEAD_BYTES:
            detail = f"The URL and the headers are over the limit of {MAX_HEAD_BYTES} bytes."
            return self._refuse(431, "too_large", detail)
        if self._timer is None and (self._is_in_request or self._held):
            self._start_timer()
        return self._http.data_received(data)

    def eof_received(self) -> bool | None:
        return self._http.eof_received()

    def connection_lost(self, exc: Exception | None) -> None:
        self._stop_timer()
        del self._parser  # it refers to this object
        self._http.connection_lost(exc)

    def pause_writing(self) -> None:
        self._http.pause_writing()

    def resume_writing(self) -> None:
        self._http.resume_writing()

    def on_message_begin(self) -> None:
        self._is_in_request, self._head_bytes, self._body_bytes = True, 0, 0

    def on_url(self, url: bytes) -> None:
        self.on_header(url, b"")

    def on_header(self, name: bytes, value: bytes) -> None:
        self._head_bytes += len(name) + len(value)
        self._is_head_too_large |= self._head_bytes > MAX_HEAD_BYTES

    def on_headers_complete(self) -> None:
        self._held = 0
        self._stop_timer()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        self._body_bytes += len(body)
        if self._body_bytes >= _PROGRESS_BYTES:
            self._body_bytes = 0
            self._stop_timer()

    def on_message_complete(self) -> None:
        self._is_in_request, self._held = False, 0
        self._stop_timer()

    def _start_timer(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(self.stall_seconds, self._time_out)

    def _stop_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = None

    def _time_out(self) -> None:
        if self._transport.is_closing():
            return
        if not self._transport.is_reading():
            self._start_timer()  # it is the server that is behind
        elif self._is_in_request:
            detail = (
                f"The request stalled for {self.stall_seconds:g} s (QUANTILER_STALL_SECONDS), "
                "and changed nothing. Send it again."
            )
            self._refuse(408, "request_timeout", detail)
        else:
            self._transport.close()

    def _refuse(self, status: int, code: str, detail: str) -> None:
        answer = problem(status, code, detail, {"Connection": "close"})
        first = f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()
        lines = [first, *map(b": ".join, answer.raw_headers), b"", answer.body]
        self._transport.write(b"\r\n".join(lines))
        self._transport.close()
