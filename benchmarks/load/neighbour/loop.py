"""The neighbour: a study of three floats and 30 to 60 results, in a process of its own."""

import multiprocessing
import time
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.synchronize import Event

from benchmarks.load.ours import Caller
from benchmarks.load.workload import NAMES, Pair, definition, results

_FORK = multiprocessing.get_context("fork")
_NAMES, _RESULTS = NAMES[:3], 30


@contextmanager
def neighbour(port: int) -> Iterator[list[Pair]]:
    """It asks and reports throughout the block. The list is filled on leaving."""
    started, stopping = _FORK.Event(), _FORK.Event()
    receiver, sender = _FORK.Pipe(duplex=False)
    process = _FORK.Process(
        target=lambda: sender.send(list(_pairs(Caller(port), started, stopping))), daemon=True
    )
    process.start()
    sender.close()
    pairs: list[Pair] = []
    try:
        started.wait(60)
        yield pairs
    finally:
        stopping.set()
        pairs += receiver.recv()
        process.join()


def _pairs(caller: Caller, started: Event, stopping: Event) -> Iterator[Pair]:
    """The study is replaced once it has doubled. A slow replacement counts against the next ask."""
    while True:
        began = time.perf_counter()
        study = caller.call("POST", "/studies", definition(_NAMES))["id"]
        created = time.perf_counter()
        caller.call("POST", f"/studies/{study}/trials", {"trials": results(_RESULTS, _NAMES)})
        slowest = max(created - began, time.perf_counter() - created)
        started.set()
        for _ in range(_RESULTS):
            yield caller.pair(study)._replace(other_seconds=slowest)
            if stopping.is_set():
                return
