"""Early stopping: the training steps that it takes to reach what a study without it reaches."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from app.search.arrays import Floats
from benchmarks.features.bench import Bench
from benchmarks.features.trainings import Training, boosting, network, recorded
from benchmarks.features.tuners import OURS, tuner_of
from benchmarks.formatting import markdown, mean_and_error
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


def run(training: Training, method: str, seed: int) -> list[float]:
    """After each step, the loss of the best completed trial. A stopped one does not count."""
    sampler, rule = METHODS[method]
    definition: dict[str, Any] = {"parameters": training.parameters, "direction": "minimize"}
    if rule:
        # Only successive halving is told the last step.
        longest = {"max_step": training.longest} if rule == "asha" else {}
        definition["early_stopping"] = {"name": rule, **longest}
    tuner, best, bests = tuner_of(sampler, definition, seed), training.worst, list[float]()
    while len(bests) < training.budget:
        try:
            curve = training.losses(tuner.ask())
        except LookupError:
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
