"""One study with the substrate as its context, against a study for each substrate."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from app.domain.base import Params
from app.search.arrays import Floats, generator
from benchmarks.features.bench import Bench
from benchmarks.features.regret import Comparison, log_shares, optimizer_of, regrets_of
from benchmarks.features.tuners import OURS
from benchmarks.suite.objective import Objective, Outcome
from benchmarks.suite.peers import BASELINE
from benchmarks.suite.runs import steps
from benchmarks.suite.tables import MEMBER, Table, load_table

TASK = "family_amination"
TRIALS_EACH = 10
SEPARATE = f"{OURS}-separate"
METHODS = (OURS, SEPARATE, "optuna-tpe")
DECADES = {"measured": 0, "rescaled": 2}


def _rescaled(objective: Objective, factors: dict[Any, float]) -> Objective:
    def evaluate(params: Params) -> Outcome:
        outcome = objective.evaluate(params)
        return outcome._replace(value=outcome.value * factors[params[MEMBER]])

    return replace(objective, evaluate=evaluate)


def run(family: Table, decades: float, method: str, seed: int) -> list[float]:
    """The regrets of the first member's trials, then the second's, each against its own best.

    Each member's results are multiplied by a factor of its own, within so many powers of ten.
    """
    names, noise = family.options[MEMBER], generator(seed)
    members = [family.member(position) for position in range(len(names))]
    if method in (SEPARATE, BASELINE):
        regrets = []
        for own_seed, member in enumerate(members, start=seed * len(members)):
            objective = member.as_objective(noise)
            regrets += regrets_of(optimizer_of(method, objective, own_seed), objective, TRIALS_EACH)
        return regrets
    factors = 10 ** generator(seed, *b"scales").uniform(0, decades, len(names))
    whole = _rescaled(family.as_objective(noise), dict(zip(names, factors, strict=True)))
    whole = replace(whole, parameters=whole.amended({MEMBER: {"context": True}}))
    requests = [{MEMBER: name} for name in names] * TRIALS_EACH
    trials = steps(optimizer_of(method, whole, seed, requests), whole)
    tried = [next(trials).params for _ in requests]
    return [
        member.regrets[member.index(params)]
        for name, member in zip(names, members, strict=True)
        for params in tried
        if params[MEMBER] == name
    ]


def comparison(bench: Bench, condition: str) -> Comparison:
    family = load_table(bench.tables, TASK)

    def by_member(method: str) -> Floats:
        # Separate studies are not rescaled, so the conditions share their runs.
        folder = "separate" if method in (SEPARATE, BASELINE) else condition
        one = partial(run, family, DECADES[condition], method)
        runs = bench.repeat(f"context/{folder}", method, one)
        return runs.reshape(len(runs), -1, TRIALS_EACH).swapaxes(0, 1)

    # One curve a seed, since the members of one study are not independent runs.
    shares, random = partial(log_shares, checkpoints=[TRIALS_EACH]), by_member(BASELINE)
    curves = {
        method: {TASK: np.mean(list(map(shares, by_member(method), random)), axis=0)}
        for method in bench.methods(METHODS)
    }
    return Comparison(curves, [TRIALS_EACH], SEPARATE)


def report(bench: Bench) -> str:
    return "\n\n".join(comparison(bench, each).markdown(each) for each in bench.conditions(DECADES))
