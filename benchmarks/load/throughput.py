"""Clients that ask and report as fast as they can, each in a process of its own."""

import multiprocessing
import time
from collections.abc import Callable
from statistics import fmean

import numpy as np
import psutil

from benchmarks.load.workload import Client, Pair, System

_FORK = multiprocessing.get_context("fork")
_ROUNDS = 2


class Measurement:
    """One system's pairs under one load, gathered round by round."""

    def __init__(self, system: System) -> None:
        self.system = system
        self.pairs: list[Pair] = []
        self.seconds = self.cpu_seconds = 0.0
        self.memory = ""

    def add_round(self, clients: int, size: int, seconds: float) -> None:
        """Load a new study until it has doubled, so that "at 100 trials" stays true."""
        connect, cpu_before = self.system.new_study(size), self.system.cpu_seconds()
        pairs, took, megabytes = _round(connect, clients, size, seconds)
        self.pairs += pairs
        self.seconds += took
        self.cpu_seconds += self.system.cpu_seconds() - cpu_before
        self.memory = self.system.megabytes(megabytes)

    @property
    def rate(self) -> float:
        return len(self.pairs) / self.seconds

    def cells(self) -> list[str]:
        """Pairs a second, the ask's median and p99, the model's share and lag, and costs."""
        median, p99 = np.percentile([1000 * pair.ask_seconds for pair in self.pairs], [50, 99])
        lags = [p.model_lag for p in self.pairs if p.from_model and p.model_lag is not None]
        return [
            f"{self.rate:.1f}",
            f"{median:.0f}",
            f"{p99:.0f}",
            f"{fmean(pair.from_model for pair in self.pairs):.1%}" if lags else "",
            f"{np.median(lags):.0f}" if lags else "",
            f"{1000 * self.cpu_seconds / len(self.pairs):.1f}" if self.cpu_seconds else "",
            self.memory,
        ]


def measure(systems: list[System], clients: int, size: int, seconds: float) -> list[Measurement]:
    """The systems alternate in short rounds, so that a machine's drift falls on all alike."""
    found = [Measurement(system) for system in systems]
    while (behind := min(found, key=lambda each: each.seconds)).seconds < seconds:
        behind.add_round(clients, size, seconds / _ROUNDS)
    return found


def _round(
    connect: Callable[[], Client], clients: int, most: int, seconds: float
) -> tuple[list[Pair], float, float]:
    """The pairs, the time that they took, and the largest client's resident megabytes."""
    start, left, results = _FORK.Barrier(clients + 1), _FORK.Semaphore(most), _FORK.Queue()

    def work() -> None:
        client, pairs = connect(), []
        start.wait()
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline and left.acquire(block=False):
            pairs.append(client())
        results.put((pairs, time.monotonic(), psutil.Process().memory_info().rss / 2**20))

    processes = [_FORK.Process(target=work, daemon=True) for _ in range(clients)]
    for process in processes:
        process.start()
    start.wait(timeout=300)
    started = time.monotonic()
    pairs, ends, sizes = zip(*(results.get(timeout=seconds + 300) for _ in processes), strict=True)
    for process in processes:
        process.join()
    return [pair for some in pairs for pair in some], max(ends) - started, max(sizes)
