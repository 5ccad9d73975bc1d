"""Compares methods by regret + ε, as the suite does, at the checkpoints that a measure names."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice

import numpy as np

from app.domain.base import Params
from app.search.arrays import Floats
from benchmarks.features.bench import Bench
from benchmarks.features.tuners import OURS
from benchmarks.formatting import markdown
from benchmarks.suite.objective import Objective
from benchmarks.suite.optimizers import InProcess, Method
from benchmarks.suite.peers import BASELINE, PEERS, Optuna
from benchmarks.suite.runs import steps
from benchmarks.suite.scores import Estimate, Yardstick, geometric_mean, ratio_of

Curves = Mapping[str, Floats]
"""For each task, ln(best regret so far + ε) less random search's, by seed and trial."""


def optimizer_of(
    method: str, objective: Objective, seed: int, queued: Iterable[Params] = ()
) -> Method:
    """What follows the name of a peer after a `+`, or ours, only tells runs apart."""
    ours, peer = method.startswith(OURS), method.partition("+")[0]
    optimizer = InProcess(objective, OURS, seed) if ours else PEERS[peer](objective, seed)
    for params in queued:
        assert isinstance(optimizer, InProcess | Optuna)
        optimizer.enqueue(params)
    return optimizer


def regrets_of(optimizer: Method, objective: Objective, trials: int) -> list[float]:
    return [step.regret for step in islice(steps(optimizer, objective), trials)]


def log_shares(runs: Floats, random: Floats, checkpoints: Sequence[int]) -> Floats:
    return Yardstick({"": random}, checkpoints).log_shares({"": runs}, "")


@dataclass(frozen=True)
class Comparison:
    curves: Mapping[str, Curves]
    """By method."""
    checkpoints: Sequence[int]
    reference: str
    """Our search without the feature that is measured."""

    def logs(self, method: str, checkpoints: Sequence[int] = ()) -> list[Floats]:
        columns = np.array(checkpoints or self.checkpoints) - 1
        return [each[:, columns].mean(axis=1) for each in self.curves[method].values()]

    def ratio(self, method: str, other: str, checkpoints: Sequence[int] = ()) -> Estimate | str:
        if method == other or not {method, other} <= self.curves.keys():
            return ""
        return ratio_of(self.logs(method, checkpoints), self.logs(other, checkpoints))

    def match(self, method: str) -> int | str:
        """The first trial at which a method has what the reference ends with."""
        if self.reference not in self.curves:
            return ""
        own, goal = (
            np.mean([*self.curves[each].values()], axis=(0, 1)) for each in (method, self.reference)
        )
        reached = np.flatnonzero(own <= goal[-1])
        return int(reached[0]) + 1 if len(reached) else "never"

    def markdown(self, title: str, columns: Mapping[str, Callable[[str], object]] = {}) -> str:
        """`columns` adds to the summary: each gives a method's cell."""
        cells: dict[str, Callable[[str], object]] = {
            "Seeds": lambda method: len(self.logs(method)[0]),
            "Score": lambda method: geometric_mean(self.logs(method)),
            f"÷ {self.reference}": lambda method: self.ratio(method, self.reference),
            f"{OURS} ÷ this": partial(self.ratio, OURS),
            **columns,
        }
        rows = [[method, *(cell(method) for cell in cells.values())] for method in self.curves]
        return "\n\n".join([f"### {title}", markdown(["Method", *cells], rows), *self._by_task()])

    def _by_task(self) -> Iterable[str]:
        tasks = next(iter(self.curves.values()), {})
        if len(tasks) < 2:
            return
        rows, others = [], [x for x in self.curves if x.startswith(OURS) and x != OURS]
        for task in tasks:
            curves = {method: {task: each[task]} for method, each in self.curves.items()}
            one = Comparison(curves, self.checkpoints, self.reference)
            scores = [geometric_mean(one.logs(method)) for method in curves]
            rows.append([task, *scores, *(one.ratio(OURS, each) for each in others)])
        yield markdown(["Score on", *self.curves, *(f"{OURS} ÷ {x}" for x in others)], rows)


def compare(
    bench: Bench,
    methods: Iterable[str],
    tasks: Iterable[str],
    runs: Callable[[str, str], Floats],
    checkpoints: Sequence[int],
    reference: str,
) -> Comparison:
    """`runs(task, method)` gives regrets by seed and trial, for random search too."""
    random = {task: runs(task, BASELINE) for task in tasks}
    curves = {
        method: {task: log_shares(runs(task, method), random[task], checkpoints) for task in random}
        for method in bench.methods(methods)
    }
    return Comparison(curves, checkpoints, reference)
