"""Early stopping: the training steps that it takes to reach what a study without it reaches."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import SpaceExhausted
from app.domain.stopping import EarlyStopping
from app.search.arrays import Floats
from app.search.stopping import CompletedTrial, Curve, Record, should_stop
from benchmarks.features.bench import Bench
from benchmarks.features.trainings import Training, boosting, late_bloomers, network, recorded
from benchmarks.features.tuners import OURS, Optuna
from benchmarks.formatting import markdown, mean_and_error
from benchmarks.suite.optimizers import new_optimizer
from benchmarks.suite.tables import load_table

METHODS = {
    OURS: (OURS, None),
    f"{OURS}+auto": (OURS, "auto"),
    f"{OURS}+median": (OURS, "median"),
    f"{OURS}+asha": (OURS, "asha"),
    "optuna-tpe": ("optuna-tpe", None),
    "optuna-tpe+median": ("optuna-tpe", "median"),
    "optuna-tpe+hyperband": ("optuna-tpe", "asha"),
}
_SHARES = (0.25, 0.5, 1)


class LocalRungs:
    """Early stopping without a database, for one trial at a time."""

    def __init__(self, options: EarlyStopping, is_noisy: bool = False) -> None:
        self.options, self.is_noisy = options, is_noisy
        self.steps: list[int] = []
        self.params: Params = {}
        self._losses: list[Sequence[float]] = []
        self._number = 0
        self._rungs: dict[int, dict[int, Record]] = defaultdict(dict)
        self._finished: dict[int, CompletedTrial] = {}

    def begin(self, params: Params) -> None:
        """Start the next trial."""
        self._number, self.params, self.steps, self._losses = self._number + 1, params, [], []

    def stops(self, step: int, losses: Sequence[float]) -> bool:
        self.steps.append(step)
        self._losses.append(losses)
        return should_stop(self.options, self)

    def finish(self, losses: list[float]) -> None:
        if self.steps:
            self._finished[self._number] = CompletedTrial(
                None, self.steps[-1], losses, True, self.params
            )

    def curve(self) -> Curve:
        return Curve(np.array(self.steps, dtype=float), np.array(self._losses, dtype=float))

    def put(self, rung: int, record: Record) -> None:
        self._rungs[rung][self._number] = record

    def others(self, rung: int, count: int) -> list[Record]:
        records = self._rungs[rung].items()
        return [record for number, record in records if number != self._number][-count:]

    def completed(self, rung: int, count: int) -> list[CompletedTrial]:
        numbers = list(self._finished)
        best = sorted(numbers, key=lambda number: self._finished[number].losses)[:count]
        return [
            self._finished[number]._replace(record=self._rungs[rung].get(number))
            for number in sorted({*numbers[-count:], *best})
        ]


class _Ours:
    """The default strategy with the definition's stopping rule, minimizing one value."""

    def __init__(self, definition: StudyDefinition) -> None:
        self._study = new_optimizer(definition, intervals=False)
        self._rungs = definition.early_stopping and LocalRungs(definition.early_stopping)

    def ask(self) -> Params:
        self._trial = self._study.ask()
        if self._rungs:
            self._rungs.begin(self._trial.params)
        return self._trial.params

    def tell(self, metrics: dict[str, float]) -> None:
        self._study.tell(self._trial, metrics)
        if self._rungs:
            self._rungs.finish([metrics["value"]])

    def stops(self, step: int, value: float) -> bool:
        if stop := bool(self._rungs and self._rungs.stops(step, [value])):
            self._study.tell(self._trial, value, stopped_at=step)
        return stop


def run(training: Training, method: str, seed: int) -> list[float]:
    """After each step, the loss of the best completed trial. A stopped one does not count."""
    sampler, rule = METHODS[method]
    definition: dict[str, Any] = {"parameters": training.parameters, "direction": "minimize"}
    if rule:
        # Only successive halving is told the last step.
        longest = {"max_step": training.longest} if rule == "asha" else {}
        definition["early_stopping"] = {"name": rule, **longest}
    parsed = StudyDefinition.model_validate(definition | {"seed": seed})
    tuner = _Ours(parsed) if sampler == OURS else Optuna("TPESampler", parsed)
    best, bests = training.worst, list[float]()
    while len(bests) < training.budget:
        try:
            curve = training.losses(tuner.ask())
        except SpaceExhausted:
            break
        losses = [next(curve)]
        # A step is reported only if another follows, so that no rule throws away a finished run.
        for following in curve:
            if tuner.stops(len(losses), losses[-1]):
                bests += [best] * len(losses)
                break
            losses.append(following)
        else:
            tuner.tell({"value": (result := training.result(losses))})
            bests += [best] * (len(losses) - 1) + [best := min(best, result)]
    return (bests + [best] * training.budget)[: training.budget]


def share_of_steps(bests: Floats, plain: Floats, budget: int) -> str:
    """Of `budget`, until the mean over seeds is as good as that of `plain` at its end."""
    reached = np.flatnonzero(bests.mean(axis=0) <= plain.mean(axis=0)[budget - 1] + 1e-9)
    return f"{(reached[0] + 1) / budget:.0%}" if len(reached) else "never"


def report(bench: Bench) -> str:
    llm = "curve_llm_fr_en"
    tasks: dict[str, Callable[[], Training]] = {
        llm: lambda: recorded(load_table(bench.tables, llm), 600),
        "lightgbm": boosting,
        "network": network,
        "late_bloomers": late_bloomers,
    }
    methods, rows = bench.methods(METHODS), []
    for name in bench.tasks(tasks):
        training = tasks[name]()
        label = f"stopping/{name}-{training.budget}"
        runs = {each: bench.repeat(label, each, partial(run, training, each)) for each in methods}
        budgets = [round(share * training.budget) for share in _SHARES]
        for budget in budgets:
            losses = (mean_and_error(each[:, budget - 1], 4) for each in runs.values())
            rows.append([name, f"Loss after {budget} steps", *losses])
        for budget in budgets[1:] if OURS in runs else ():
            shares = (share_of_steps(each, runs[OURS], budget) for each in runs.values())
            rows.append([name, f"Steps to match {budget} without stopping", *shares])
    return markdown(["Task", "", *methods], rows)
