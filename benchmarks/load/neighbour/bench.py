"""What the cases are measured with."""

import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from statistics import fmean, median
from typing import Any, TypeVar

from benchmarks.load.neighbour.loop import neighbour
from benchmarks.load.ours import Caller, Quantiler
from benchmarks.load.workload import NAMES, Pair, definition, results, show

T = TypeVar("T")

_RECOVERY_SECONDS = 120
_HEADER = ["Beside", "For, s", "Pairs", "Fallbacks", "Pair, mean ms", "÷ alone", "Slowest, ms"]


class Bench:
    """Sets up heavy studies on a server, and times the neighbour beside them."""

    def __init__(self, server: Quantiler, seconds: float, scale: float) -> None:
        self.server, self.seconds, self._scale = server, seconds, scale
        self.notes: list[str] = []
        self._studies: list[str] = []
        self._alone: float | None = None
        with neighbour(server.port):
            time.sleep(0.5)  # the first fits load libraries
        with self.beside("nothing"):
            time.sleep(seconds)

    @staticmethod
    def show_header() -> None:
        show(*_HEADER)
        show(*["---"] * len(_HEADER))

    def size(self, full: int) -> int:
        return max(2, round(full * self._scale))

    def call(self, method: str, path: str, body: object = None) -> Any:
        return Caller(self.server.port).call(method, "/studies" + path, body)

    def create(self, names: list[str] = NAMES, trials: object = None, **fields: Any) -> str:
        """Create a study with those trials, and return its id."""
        study: str = self.call("POST", "", definition(names, **fields))["id"]
        self._studies.append(study)
        if trials:
            self.call("POST", f"/{study}/trials", {"trials": trials})
        return study

    def delete_studies(self) -> None:
        """Delete the studies, so that no work is left over for the next case."""
        while self._studies:
            self.call("DELETE", "/" + self._studies.pop())

    def purge(self, study: str) -> None:
        self._studies.remove(study)
        self.call("DELETE", f"/{study}?purge=true")

    def repeat(self, action: Callable[[], T]) -> list[T]:
        deadline, outcomes = time.monotonic() + self.seconds, []
        while time.monotonic() < deadline:
            outcomes.append(action())
        return outcomes

    def await_model(self, study: str, after: str) -> None:
        """Ask until a trial comes from the model, and note how long that took."""
        started = time.monotonic()
        while self.call("GET", f"/{study}/suggest?wait=60")["source"] != "model":
            if time.monotonic() - started > _RECOVERY_SECONDS:
                raise SystemExit(f"After {after}, the study did not recover.")
            time.sleep(0.5)
        took, effort = time.monotonic() - started, self.model(study)["effort"]
        self.notes.append(f"After {after}, the model served in {took:.1f} s, at effort {effort:g}.")

    def model(self, study: str) -> dict[str, Any]:
        return self.call("GET", "/" + study)["model"]

    @contextmanager
    def beside(self, name: str) -> Iterator[None]:
        """Print a row on how the neighbour fared during the block."""
        with neighbour(self.server.port) as pairs:
            started = time.monotonic()
            yield
            took = time.monotonic() - started
        mean = fmean(pair.seconds for pair in pairs)
        self._alone = self._alone or mean
        fallbacks = sum(not pair.from_model for pair in pairs)
        slowest = max(pair.slowest_request_seconds for pair in pairs)
        figures = f"{1000 * mean:.0f}", f"{mean / self._alone:.1f}", f"{1000 * slowest:.0f}"
        show(name, f"{took:.1f}", len(pairs), fallbacks, *figures)

    @contextmanager
    def beside_write(self, name: str) -> Iterator[None]:
        """As `beside`, and notes the slowest of ten reads a second, which must not wait."""
        path, stopping = f"/studies/{self.create(trials=results(30))}/best", threading.Event()

        def slowest_read() -> float:
            caller, slowest = Caller(self.server.port), 0.0
            while not stopping.wait(0.1):
                began = time.perf_counter()
                caller.call("GET", path)
                slowest = max(slowest, time.perf_counter() - began)
            return slowest

        with self.beside(name), ThreadPoolExecutor() as threads:
            reader = threads.submit(slowest_read)
            try:
                yield
            finally:
                stopping.set()
        self.notes.append(f"Beside {name}, the slowest read took {1000 * reader.result():.0f} ms.")

    def compare(self, name: str, study: str, plain: str) -> None:
        """Time asking in that study and in a plain one, in turn, with nothing else running."""
        caller = Caller(self.server.port)
        for how, query in [("Waiting for the model", "?wait=60"), ("With wait=0", "?wait=0")]:
            turns: list[list[Pair]] = []
            deadline = time.monotonic() + self.seconds / 2
            while time.monotonic() < deadline:
                turns.append([caller.pair(each, query) for each in (study, plain)])
            ours, theirs = (
                median(1000 * pair.ask_seconds for pair in each)
                for each in zip(*turns, strict=True)
            )
            self.notes.append(
                f"{how}, the median ask takes {ours:.1f} ms with {name} and {theirs:.1f} ms "
                f"without: {ours / theirs:.1f} × ({len(turns)} asks each)."
            )
