"""Writes to one study, taken in turn by one thread.

The study's lock makes them serial anyway. Queued here they fill neither the pool nor the threads,
and those that have piled up can share a transaction, which spares each a lock and a commit.
"""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from app.studies.group_commit import Outcome, Write, run_together

_MOST_TOGETHER = 16


class _Queued(NamedTuple):
    write: Write
    shares: bool
    done: asyncio.Future[Outcome]


class WriteQueues:
    def __init__(self, run_in_thread: Callable[..., Awaitable[list[Outcome]]]) -> None:
        self._run_in_thread = run_in_thread
        self._queues: dict[str, tuple[deque[_Queued], asyncio.Task[None]]] = {}

    def is_busy(self, study: str) -> bool:
        return study in self._queues

    async def run(self, write: Write, *, shares: bool) -> Any:
        """A write that `shares` must consist of a single `writing` block."""
        study, done = write.ref.text, asyncio.get_running_loop().create_future()
        if study not in self._queues:
            self._queues[study] = deque(), asyncio.create_task(self._drain(study))
        self._queues[study][0].append(_Queued(write, shares, done))
        outcome = await done
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    async def _drain(self, study: str) -> None:
        queue = self._queues[study][0]
        try:
            while queue:
                group = [queue.popleft()]
                while queue and group[0].shares and queue[0].shares and len(group) < _MOST_TOGETHER:
                    group.append(queue.popleft())
                outcomes = await self._run_in_thread(run_together, [each.write for each in group])
                for each, outcome in zip(group, outcomes, strict=True):
                    if not each.done.cancelled():
                        each.done.set_result(outcome)
        finally:
            del self._queues[study]
