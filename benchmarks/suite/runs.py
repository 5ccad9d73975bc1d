"""Runs of methods on tasks."""

import multiprocessing
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from dataclasses import asdict, dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TypeVar

# The search imports these when it first fits, which must not count as a trial's CPU time.
import lightgbm  # noqa: F401
import numpy as np
import scipy.optimize  # noqa: F401
from threadpoolctl import threadpool_limits

from app.domain.base import Params
from benchmarks.cache import cached, release_of, search_digest
from benchmarks.suite.checkout import Checkout, RemoteStudy
from benchmarks.suite.objective import Objective
from benchmarks.suite.optimizers import InProcess, Method, OverHttp, Suggestion, configured
from benchmarks.suite.peers import PEERS
from benchmarks.suite.scores import Regrets
from benchmarks.suite.tasks import objective_of, table_of, trials_of

T = TypeVar("T")

HTTP_SUFFIX = "@http"
CHECKOUT = "checkout"


class Step(NamedTuple):
    params: Params
    value: float
    regret: float
    seconds: float
    """The CPU time for the suggestion, and for the reports that followed it."""
    covered: bool | None
    """Whether the result fell in the suggestion's 80% prediction interval, if it had one."""


def steps(
    method: Method, objective: Objective, pending: int = 1, batched: bool = False
) -> Iterator[Step]:
    """Yield trials without end. Once `pending` run, the oldest reports, or in a batch all do."""
    running: deque[tuple[Suggestion, float]] = deque()
    while True:
        started = _cpu_seconds()
        suggestion = method.ask()
        asking = _cpu_seconds() - started
        value, regret = objective.evaluate(suggestion.params)
        running.append((suggestion, value))
        started = _cpu_seconds()
        if len(running) == pending:
            for _ in range(pending if batched else 1):
                oldest, result = running.popleft()
                oldest.report(result)
        interval = suggestion.interval
        covered = None if interval is None else bool(interval[0] <= value <= interval[-1])
        yield Step(suggestion.params, value, regret, asking + _cpu_seconds() - started, covered)


def _cpu_seconds() -> float:
    return time.process_time() + RemoteStudy.seconds


@dataclass(frozen=True)
class Run:
    """The steps' fields, in the order in which the trials were suggested."""

    regrets: list[float]
    seconds: list[float]
    covered: list[bool | None]


Results = Mapping[str, Mapping[str, Sequence[Run]]]
"""By method, then task, then seed."""


def regrets_of(tasks: Mapping[str, Sequence[Run]]) -> Regrets:
    return {task: np.array([run.regrets for run in runs]) for task, runs in tasks.items()}


@dataclass(frozen=True)
class Bench:
    """The conditions that all methods share."""

    trials: int
    pending: int
    cache: Path
    tables: Path | None = None
    url: str | None = None
    batched: bool = False
    checkout: Path | None = None
    scores_only: bool = False
    """Save the time of prediction intervals, and of all trials after the optimum is found."""

    def run_all(self, seeds: Mapping[str, int], tasks: Sequence[str], jobs: int = 1) -> Results:
        """Return each method's runs, for its number of seeds."""
        keys = [(x, task, seed) for x in seeds for seed in range(seeds[x]) for task in tasks]
        missing = [key for key in keys if not self._path(*key).exists()]
        for task in {task for _, task, _ in missing}:
            table_of(task, self.tables)  # once, before the processes fork
        in_parallel(self.run, sorted(missing, key=lambda key: key[2]), jobs)
        return {
            method: {task: [self.run(method, task, s) for s in range(count)] for task in tasks}
            for method, count in seeds.items()
        }

    def run(self, method: str, task: str, seed: int) -> Run:
        path = self._path(method, task, seed)
        return Run(**cached(path, lambda: asdict(self._drive(method, task, seed))))

    def _path(self, method: str, task: str, seed: int) -> Path:
        setting = f"{self.trials}-trials-{self.pending}-{'a-batch' if self.batched else 'at-once'}"
        setting += "-scores-only" * self.scores_only
        if method == CHECKOUT and self.checkout:
            method += f"#{search_digest(self.checkout)}"
        folder = method if "#" in method else f"{method}#{release_of(method)}"
        return self.cache / setting / folder / task / f"{seed}.json"

    def _drive(self, name: str, task: str, seed: int) -> Run:
        objective = objective_of(task, seed, self.tables)
        trials = trials_of(task, self.tables, self.trials)
        with closing(self._method(name, objective, seed)) as method, threadpool_limits(1):
            run: list[Step] = []
            for step in islice(steps(method, objective, self.pending, self.batched), trials):
                run.append(step)
                if self.scores_only and not step.regret:
                    run += [step] * (trials - len(run))
                    break
        return Run([s.regret for s in run], [s.seconds for s in run], [s.covered for s in run])

    def _method(self, name: str, objective: Objective, seed: int) -> Method:
        if "#" in name:
            raise ValueError(f"the cache lacks a run of {name}, an earlier version")
        if name in PEERS:
            return PEERS[name](objective, seed)
        if name == CHECKOUT and self.checkout:
            return Checkout(objective, seed, self.checkout)
        if name.endswith(HTTP_SUFFIX) and self.url:
            return OverHttp(objective, name.removesuffix(HTTP_SUFFIX), seed, self.url)
        strategy, _, variant = name.partition("+")
        with configured(variant):
            return InProcess(objective, strategy, seed, intervals=not self.scores_only)


def in_parallel(
    function: Callable[..., T], calls: Sequence[Sequence[object]], jobs: int
) -> list[T]:
    """Return the function's result for each list of arguments, from so many processes."""
    if jobs == 1 or not calls:
        return [function(*each) for each in calls]
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("fork")) as pool:
        return list(pool.map(function, *zip(*calls, strict=True)))
