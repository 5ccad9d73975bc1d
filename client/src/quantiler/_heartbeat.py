"""Background threads that renew the leases of a study's unfinished trials."""

import math
import os
import threading
import time
from collections.abc import Callable
from typing import Any
from weakref import WeakMethod, ref

Beat = Callable[[], bool]
"""A trial's bound method that sends one heartbeat, and returns whether it needs more."""

# The holder of a week-long lease should still learn soon that its trial was cancelled.
_MAX_INTERVAL = 30.0


class Heartbeats:
    """Calls the registered methods at intervals, with one thread for each length of interval."""

    def __init__(self) -> None:
        # By process too, since a fork copies no thread. The references are weak: a trial that the
        # program has dropped can never finish, so its lease should expire.
        self._beats: dict[tuple[int, float], set[WeakMethod[Beat]]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Heartbeats, ()

    def add(self, beat: Beat, lease_seconds: float) -> None:
        """Call `beat` at least three times in each lease, so that two heartbeats may be lost."""
        # A power of two, so that leases of many lengths share a few threads.
        interval = min(2.0 ** math.floor(math.log2(lease_seconds / 3)), _MAX_INTERVAL)
        new: set[WeakMethod[Beat]] = set()
        beats = self._beats.setdefault((os.getpid(), interval), new)
        beats.add(WeakMethod(beat))
        if beats is new:
            arguments = ref(self), beats, interval
            threading.Thread(None, _repeat, "quantiler-heartbeat", arguments, daemon=True).start()


def _repeat(owner: ref[Heartbeats], beats: set[WeakMethod[Beat]], interval: float) -> None:
    while owner():
        time.sleep(interval)
        beats -= {each for each in list(beats) if not _send(each())}


def _send(beat: Beat | None) -> bool:
    return beat is not None and beat()
