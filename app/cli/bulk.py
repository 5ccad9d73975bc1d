"""A process for large requests: the same application, asked over a pipe, one request at a time."""

import asyncio
import os
import pickle
import sys
import traceback
from contextlib import suppress

from starlette.types import ASGIApp, Message

from app import dashboard
from app.api.application import create_app
from app.api.bulk import Answer, Question
from app.api.runtime import Runtime
from app.children import pipe_to_parent


async def answer_parent(runtime: Runtime) -> None:
    """Until the parent ends, however it does."""
    app = create_app(runtime, dashboard.ROUTERS)
    async with runtime.running():
        with suppress(EOFError, OSError), os.fdopen(pipe_to_parent(), "wb") as pipe:
            while True:
                pickle.dump(await _answer(app, pickle.load(sys.stdin.buffer)), pipe)
                pipe.flush()


async def _answer(app: ASGIApp, question: Question) -> Answer:
    received: asyncio.Queue[Message] = asyncio.Queue()
    received.put_nowait({"type": "http.request", "body": question.body})
    sent: list[Message] = []

    async def send(message: Message) -> None:
        sent.append(message)

    try:
        await app(question.scope, received.get, send)
    except Exception:
        return Answer(500, [], b"", traceback.format_exc())
    start, *parts = sent
    return Answer(start["status"], start["headers"], b"".join(part["body"] for part in parts))
