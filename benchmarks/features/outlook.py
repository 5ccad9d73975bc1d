"""The outlook: how often gains follow its chances, and what its advice saves and costs."""

from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from app.search.analysis import Analysis, forecast_gain
from app.search.arrays import Floats
from app.search.optimizer import Optimizer
from benchmarks.features.bench import Bench
from benchmarks.features.regret import log_shares, optimizer_of, regrets_of
from benchmarks.features.tuners import OURS
from benchmarks.formatting import markdown
from benchmarks.suite.objective import Objective
from benchmarks.suite.peers import BASELINE
from benchmarks.suite.tasks import SETS, objective_of, trials_of

TRIALS, HORIZON, EVERY = 100, 20, 10
_BINS = (0, 0.2, 0.4, 0.6, 0.8, 1)
_FIELDS = ("p_any", "p", "min_gain", "low", "median", "high", "stop", "gain")


class Search(NamedTuple):
    analyses: dict[int, Analysis]
    """By the number of trials before."""
    losses: Floats
    regrets: list[float]


def long_tasks(tables: Path) -> list[str]:
    """The tuning set, without the tables that are too small for a run."""
    return [task for task in SETS["tuning"].split() if trials_of(task, tables, TRIALS) == TRIALS]


def search(objective: Objective, seed: int) -> Search:
    definition = {"parameters": objective.parameters, "direction": objective.direction}
    study, analyses, losses, regrets = Optimizer(definition, seed=seed), {}, [], []
    (goal,) = study.definition.goals.values()
    for count in range(TRIALS):
        if count and not count % EVERY and (analysis := study.analysis()):
            analyses[count] = analysis
        value, regret = objective.evaluate((trial := study.ask()).params)
        study.tell(trial, value)
        losses.append(goal.loss(value))
        regrets.append(regret)
    return Search(analyses, np.array(losses), regrets)


def run(objective: Objective, seed: int) -> list[float]:
    """Each trial's regret, and then `_FIELDS` for each outlook. `gain` is the one that followed,
    or NaN if the run ended too soon to tell."""
    analyses, losses, row = search(objective, seed)
    for count, analysis in analyses.items():
        anything, look = (forecast_gain(analysis, HORIZON, least) for least in (0, None))
        gain = losses[:count].min() - losses[: count + HORIZON].min()
        row += [anything.p_improve, look.p_improve, look.min_gain, *look.gain]
        row += [look.advice == "stop", gain if count + HORIZON <= TRIALS else np.nan]
    return row


def calibration(outlooks: dict[str, Floats]) -> str:
    told = ~np.isnan(outlooks["gain"])
    gains, rows = outlooks["gain"][told], []
    cases = [
        (outlooks["p"][told], gains > outlooks["min_gain"][told]),
        (outlooks["p_any"][told], gains > 0),
    ]
    for low, high in [*pairwise(_BINS), (0.6, 1)]:
        cells = []
        for chances, followed in cases:
            within = followed[(low <= chances) & ((chances < high) | (high == 1))]
            cells.append(f"{within.mean():.0%} of {len(within)}" if len(within) else "")
        rows.append([f"{low:.0%} to {high:.0%}", *cells])
    inside = (outlooks["low"][told] <= gains) & (gains <= outlooks["high"][told])
    table = markdown(["p_improve", "Gains followed", "With min_gain=0"], rows)
    above = (gains > outlooks["high"][told]).mean()
    return f"{table}\n\n{inside.mean():.0%} of gains lay in the 80% interval, {above:.0%} above."


def stopping_points(stops: Floats) -> Floats:
    """For each run, its trials up to the first advice to stop."""
    return np.where(stops.any(axis=1), EVERY * (stops.argmax(axis=1) + 1), TRIALS)


def advice(log_regrets: Floats, stops: Floats) -> str:
    """Beside it, what it costs to give every run the same number of trials instead."""
    counts = stopping_points(stops).astype(int)
    rows = []
    for name, ends in (("By the advice", counts), ("All alike", round(counts.mean()) + 0 * counts)):
        lost = log_regrets[np.arange(len(ends)), ends - 1] - log_regrets[:, -1]
        error = np.exp(lost.mean()) * lost.std() / np.sqrt(len(lost))
        more = f"{np.expm1(lost.mean()):.0%} ± {error:.0%}"
        rows.append([name, f"{1 - ends.mean() / TRIALS:.0%}", more])
    return markdown(["Stopping", "Trials saved", "More final regret"], rows)


def report(bench: Bench) -> str:
    def one(task: str, method: str, seed: int) -> list[float]:
        objective = objective_of(task, seed, bench.tables)
        if method == OURS:
            return run(objective, seed)
        return regrets_of(optimizer_of(method, objective, seed), objective, TRIALS)

    logs, fields = [], []
    for task in bench.tasks(long_tasks(bench.tables)):
        ours, random = (
            bench.repeat(f"outlook/{task}", each, partial(one, task, each))
            for each in (OURS, BASELINE)
        )
        logs.append(log_shares(ours[:, :TRIALS], random, [TRIALS]))
        fields.append(ours[:, TRIALS:].reshape(len(ours), -1, len(_FIELDS)))
    outlooks = dict(zip(_FIELDS, np.moveaxis(np.vstack(fields), -1, 0), strict=True))
    return f"{calibration(outlooks)}\n\n{advice(np.vstack(logs), outlooks['stop'])}"
