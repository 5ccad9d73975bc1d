"""One run of one method on one task."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from threadpoolctl import threadpool_limits

from app.domain.base import Params
from benchmarks.cache import cached, release_of
from benchmarks.suite.objective import Objective
from benchmarks.suite.optimizers import InProcess, Optimizer, OverHttp, Suggestion
from benchmarks.suite.peers import PEERS
from benchmarks.suite.tasks import objective_of

HTTP_SUFFIX = "@http"


class Step(NamedTuple):
    params: Params
    value: float
    regret: float
    seconds: float
    """This process's CPU time for the suggestion, and for the reports that followed it."""
    covered: bool | None
    """Whether the result fell in the 80% band of the suggestion, if it had one."""


def steps(
    optimizer: Optimizer, objective: Objective, pending: int = 1, batched: bool = False
) -> Iterator[Step]:
    """Trials without end. Once `pending` are running the oldest reports, or in a batch all do."""
    running: deque[tuple[Suggestion, float]] = deque()
    while True:
        started = time.process_time()
        suggestion = optimizer.ask()
        asking = time.process_time() - started
        value, regret = objective.evaluate(suggestion.params)
        running.append((suggestion, value))
        started = time.process_time()
        if len(running) == pending:
            for _ in range(pending if batched else 1):
                oldest, result = running.popleft()
                oldest.report(result)
        band = suggestion.band
        covered = None if band is None else bool(band[0] <= value <= band[-1])
        yield Step(
            suggestion.params, value, regret, asking + time.process_time() - started, covered
        )


@dataclass(frozen=True)
class Run:
    """The steps' fields, in the order in which the trials were suggested."""

    regrets: list[float]
    seconds: list[float]
    covered: list[bool | None]


@dataclass(frozen=True)
class Bench:
    """The conditions that all methods share."""

    trials: int
    pending: int
    cache: Path
    tables: Path | None = None
    url: str | None = None
    batched: bool = False

    def run(self, method: str, task: str, seed: int) -> Run:
        setting = f"{self.trials}-trials-{self.pending}-{'a-batch' if self.batched else 'at-once'}"
        path = self.cache / setting / f"{method}-{release_of(method)}" / task / f"{seed}.json"
        return Run(**cached(path, lambda: asdict(self._drive(method, task, seed))))

    def _drive(self, method: str, task: str, seed: int) -> Run:
        objective = objective_of(task, seed, self.tables)
        with closing(self._optimizer(method, objective, seed)) as optimizer, threadpool_limits(1):
            run = list(islice(steps(optimizer, objective, self.pending, self.batched), self.trials))
        return Run([s.regret for s in run], [s.seconds for s in run], [s.covered for s in run])

    def _optimizer(self, method: str, objective: Objective, seed: int) -> Optimizer:
        if method in PEERS:
            return PEERS[method](objective, seed)
        if not method.endswith(HTTP_SUFFIX):
            return InProcess(objective, method, seed, bands=True)
        if not self.url:
            raise ValueError(f"{method} needs the --url of a running server")
        return OverHttp(objective, method.removesuffix(HTTP_SUFFIX), seed, self.url)
