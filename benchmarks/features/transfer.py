"""Learning from three earlier studies, beside a cold start and beside queueing their best."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from app.search.arrays import Floats, generator
from app.search.optimizer import Optimizer
from benchmarks.cache import cached
from benchmarks.features import sources
from benchmarks.features.bench import Bench
from benchmarks.features.regret import Comparison, log_shares, optimizer_of, regrets_of
from benchmarks.features.tuners import OURS
from benchmarks.suite.functions import own_function
from benchmarks.suite.objective import History, Objective, Outcome
from benchmarks.suite.optimizers import InProcess, configured
from benchmarks.suite.peers import BASELINE
from benchmarks.suite.runs import steps
from benchmarks.suite.syne_tune_peer import SyneTuneCopula
from benchmarks.suite.tasks import objective_of

TRIALS = 40
CHECKPOINTS = (5, 10, 20, 40)
COLD = f"{OURS}-cold"
COPULA = "syne-tune-copula"
METHODS = (OURS, COLD, f"{OURS}+queue", "optuna-tpe+queue", "optuna-gp+queue", COPULA)


def study_of(objective: Objective, history: History) -> Optimizer:
    """Return a study that has these results."""
    study = Optimizer(
        {"parameters": objective.parameters, "direction": objective.direction}, seed=0
    )
    for params, value in history:
        study.tell(study.add(params), value)
    return study


def run(objective: Objective, earlier: Sequence[History], method: str, seed: int) -> list[float]:
    if method == OURS:
        summaries = [study_of(objective, history).summary() for history in earlier]
        return regrets_of(InProcess(objective, OURS, seed, summaries), objective, TRIALS)
    if method == COPULA:
        return regrets_of(SyneTuneCopula(objective, seed, earlier), objective, TRIALS)
    queued = sources.five_best(earlier, objective)
    return regrets_of(optimizer_of(method, objective, seed, queued), objective, TRIALS)


def cold_runs(bench: Bench, task: str, method: str) -> Floats:
    def one(seed: int) -> list[float]:
        return run(objective_of(task, seed, bench.tables), [], method, seed)

    return bench.repeat(f"cold/{task}", method, one)


def _curves(bench: Bench, condition: str, family: str, method: str) -> Floats:
    """Each seed has a target of its own, and is measured against random search on that."""

    def one(seed: int) -> list[float]:
        objective = objective_of(sources.target_of(family, seed), seed, bench.tables)
        if method == COLD:
            return run(objective, [], method, seed)
        related = sources.histories(bench, family, seed)
        return run(objective, sources.CONDITIONS[condition](related, objective, seed), method, seed)

    folder = "cold" if method == COLD else f"{sources.FOLDER}/{condition}"
    runs = bench.repeat(f"{folder}/{family}", method, one)
    randoms = (cold_runs(bench, sources.target_of(family, s), BASELINE) for s in range(len(runs)))
    return np.vstack(
        list(map(partial(log_shares, checkpoints=CHECKPOINTS), runs[:, None], randoms))
    )


def comparison(bench: Bench, condition: str) -> Comparison:
    families = bench.tasks(sources.FAMILIES)
    curves = {
        method: {family: _curves(bench, condition, family, method) for family in families}
        for method in bench.methods(METHODS)
    }
    return Comparison(curves, CHECKPOINTS, COLD)


def _with_shifted_sources(bench: Bench, task: str, seed: int) -> list[float]:
    """Each source is 30 trials on the function itself, moved by about a tenth of each range."""
    objective, rng = own_function(task, seed), generator(seed, *b"shifted")

    def history(source_seed: int) -> History:
        shifts = {name: rng.normal(0, 0.1) for name in objective.parameters}

        def evaluate(params: Any) -> Outcome:
            return objective.evaluate({name: params[name] + shifts[name] for name in params})

        moved = replace(objective, evaluate=evaluate)
        with configured(""):
            trials = steps(InProcess(moved, OURS, source_seed), moved)
            return [(step.params, step.value) for step in islice(trials, 30)]

    path = bench.cache / sources.FOLDER / "histories" / task / f"{seed}.json"
    earlier = cached(path, lambda: [history(10_000 + 3 * seed + i) for i in range(3)])
    return run(objective, earlier, OURS, seed)


def log_regrets_with_shifted_sources(bench: Bench) -> list[Floats]:
    """Return, for each of three continuous functions, each seed's mean of ln(regret + 0.01)."""
    found = (
        bench.repeat(
            f"{sources.FOLDER}/shifted/{x}", OURS, partial(_with_shifted_sources, bench, x)
        )
        for x in ("valley", "basins", "rough")
    )
    bests = (np.minimum.accumulate(each, axis=1)[:, np.subtract(CHECKPOINTS, 1)] for each in found)
    return [np.log(each + 0.01).mean(axis=1) for each in bests]


def report(bench: Bench) -> str:
    results = {each: comparison(bench, each) for each in bench.conditions(sources.CONDITIONS)}
    return "\n\n".join(
        result.markdown(condition, {f"Matches {COLD}'s end at": result.match})
        for condition, result in results.items()
    )
