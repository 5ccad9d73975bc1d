"""A queue of writes for each study.

The study's lock makes its writes serial anyway. Queued here they fill neither the connection pool
nor the threads, and those that have piled up share a commit.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from itertools import islice, takewhile
from typing import Any

from app.studies.group_commit import Write, commit_together

_LARGEST_GROUP = 16


class WriteQueues:
    """Runs each study's writes in their order of arrival, on one thread at a time."""

    def __init__(self, run_in_thread: Callable[..., Awaitable[list[object]]]) -> None:
        self._run_in_thread = run_in_thread
        self._queues: dict[str, deque[tuple[Write, asyncio.Future[object]]]] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}

    def is_busy(self, study: str) -> bool:
        """Whether a write to the study is queued or running."""
        return study in self._queues

    async def run(self, write: Write) -> Any:
        """Return the write's result once it is committed, or raise its error."""
        study, done = write.ref.text, asyncio.get_running_loop().create_future()
        if study not in self._queues:
            self._queues[study] = deque()
            self._tasks[study] = asyncio.create_task(self._drain(study))
        self._queues[study].append((write, done))
        if isinstance(outcome := await done, Exception):
            raise outcome
        return outcome

    async def _drain(self, study: str) -> None:
        queue = self._queues[study]
        try:
            while queue:
                head = takewhile(lambda each: each[0].may_group, islice(queue, _LARGEST_GROUP))
                group = [queue.popleft() for _ in range(len(list(head)) or 1)]
                try:
                    outcomes = await self._run_in_thread(commit_together, [x for x, _ in group])
                except RuntimeError as error:  # no thread could be started
                    outcomes = [error] * len(group)
                for (_, done), outcome in zip(group, outcomes, strict=True):
                    if not done.cancelled():
                        done.set_result(outcome)
        finally:
            del self._queues[study], self._tasks[study]
