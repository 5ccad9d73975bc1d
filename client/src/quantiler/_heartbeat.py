"""Background threads that renew the leases of a study's unfinished trials."""

import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakMethod

Beat = Callable[[], bool]
"""A trial's bound method that sends one heartbeat, and returns whether it needs more."""

# The holder of a week-long lease should still learn soon that its trial was cancelled.
_MAX_INTERVAL = 30.0


class Heartbeats:
    """Calls the registered methods at intervals, with one thread for each length of interval.

    A thread ends with its last trial, so a program may keep any number of finished studies.
    """

    def __init__(self) -> None:
        # By process, since a fork copies no thread, and may copy a lock that is held.
        self._locks: dict[int, threading.Lock] = {}
        # The references are weak: a trial that the program has dropped can never finish, so its
        # lease should expire.
        self._beats: dict[tuple[int, float], set[WeakMethod[Beat]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Heartbeats, ()

    def add(self, beat: Beat, lease_seconds: float) -> None:
        """Call `beat` at least three times in each lease, so that two heartbeats may be lost."""
        # A power of two, so that leases of many lengths share a few threads.
        interval = min(2.0 ** math.floor(math.log2(lease_seconds / 3)), _MAX_INTERVAL)
        key = os.getpid(), interval
        with self._lock():
            if key not in self._beats:
                threading.Thread(
                    target=self._repeat, args=key, name="quantiler-heartbeat", daemon=True
                ).start()
            self._beats.setdefault(key, set()).add(WeakMethod(beat))

    def _lock(self) -> threading.Lock:
        return self._locks.setdefault(os.getpid(), threading.Lock())

    def _repeat(self, pid: int, interval: float) -> None:
        key = pid, interval
        while True:
            time.sleep(interval)
            with self._lock():
                due = list(self._beats[key])
            ended = {each for each in due if not _send(each())}
            with self._lock():
                self._beats[key] -= ended
                if not self._beats[key]:
                    del self._beats[key]
                    return


def _send(beat: Beat | None) -> bool:
    return beat is not None and beat()
