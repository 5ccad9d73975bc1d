"""Large requests, each answered by a process of its own.

In a thread, their Python would hold the interpreter's lock, and every other request would wait
5 ms for it after each query and each read of a socket.
"""

import asyncio
import logging
import pickle
from typing import Any, NamedTuple

from fastapi import Request, Response

from app.children import Child, start_child
from app.domain.errors import Unavailable
from app.portable import kill_tree

log = logging.getLogger("quantiler.api")

LARGE_BODY_BYTES = 256 * 1024
LARGE_STUDY_ROWS = 5_000
_AT_ONCE = 2
_IDLE_SECONDS = 120
_SCOPE_KEYS = ("type", "method", "scheme", "root_path", "path", "query_string", "headers")


class Question(NamedTuple):
    scope: dict[str, Any]
    body: bytes


class Answer(NamedTuple):
    status: int
    headers: list[tuple[bytes, bytes]]
    body: bytes
    traceback: str | None = None


class BulkProcesses:
    """They start when needed and end when idle, which also gives their memory back."""

    def __init__(self) -> None:
        self._turns = asyncio.Semaphore(_AT_ONCE)
        self._idle: dict[Child, asyncio.TimerHandle] = {}

    async def answer(self, request: Request) -> Response:
        question = Question({key: request.scope[key] for key in _SCOPE_KEYS}, await request.body())
        async with self._turns:
            answer = await self._ask(question)
        if answer.traceback:
            raise RuntimeError("in the process for large requests:\n" + answer.traceback)
        response = Response(answer.body, answer.status)
        response.raw_headers = answer.headers
        return response

    def close(self) -> None:
        for child in list(self._idle):
            self._end(child)

    async def _ask(self, question: Question) -> Answer:
        child = self._take()
        try:
            answer = await asyncio.to_thread(_exchange, child, question)
        except BaseException as error:
            kill_tree(child)
            if not isinstance(error, OSError | EOFError | pickle.UnpicklingError):
                raise
            log.warning("a large request's process ended", extra={"status": child.returncode})
            raise Unavailable(
                "The process that served this request ended, perhaps for want of memory. "
                "Send the request again, or in parts.",
                retry_after=5,
            ) from None
        self._idle[child] = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._end, child)
        return answer

    def _take(self) -> Child:
        while self._idle:
            child, timer = self._idle.popitem()
            timer.cancel()
            if child.poll() is None:
                return child
        return start_child("bulk")

    def _end(self, child: Child) -> None:
        self._idle.pop(child).cancel()
        asyncio.get_running_loop().run_in_executor(None, child.communicate)  # ends its input


def _exchange(child: Child, question: Question) -> Answer:
    assert child.stdin and child.stdout
    pickle.dump(question, child.stdin)
    child.stdin.flush()
    return pickle.load(child.stdout)
