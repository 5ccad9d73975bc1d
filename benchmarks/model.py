"""Score the surrogate on held-out points of the tuning set, and learn its kernel's prior there.

A search run takes a second and is very noisy. A fit takes milliseconds, and is scored on a hundred
points. Both uses follow Wang et al. 2024, Pre-trained Gaussian processes for Bayesian optimization.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import numpy as np
from scipy.special import ndtr
from scipy.stats import spearmanr
from threadpoolctl import threadpool_limits

from app.search.arrays import Floats, generator
from app.search.candidates import CandidateSource
from app.search.config import DEFAULT_CONFIG
from app.search.model_config import KernelPrior, LogNormal
from app.search.models.calibration import result_moments
from app.search.models.model import SURROGATE
from app.search.models.results import Results
from app.search.optimizer import Optimizer
from benchmarks.cache import DEFAULT_CACHE, cached
from benchmarks.formatting import markdown, mean_and_error
from benchmarks.suite.objective import History, Objective, options_of
from benchmarks.suite.optimizers import InProcess, definition_of
from benchmarks.suite.runs import steps
from benchmarks.suite.tasks import SETS, TABLE_SOURCES, family_of, objective_of, table_of

SIZES = (12, 24, 45)
"""The numbers of results that are fitted."""
START = {
    "continuous": 0.3,
    "ordinal": 0.5,
    "switch": 0.5,
    "level": 2.0,
    "choice": 0.7,
    "continuous_effect": 0.02,
    "bowl": 0.7,
    "ordinal_effect": 0.2,
    "switch_effect": 0.2,
    "level_effect": 0.2,
    "choice_effect": 1.0,
}
"""Round medians for the kinds of hyperparameter that the tuning set has. Learning moves them.

The noise is left out. More of it hides a fit's overconfidence, but blurs an optimum.
"""

_ABSENT = LogNormal(1e-9, 0.0)
PLAIN = KernelPrior(
    continuous=LogNormal(0.35, 1.0),
    ordinal=LogNormal(0.35, 1.0),
    switch=LogNormal(0.35, 1.0),
    level=LogNormal(1e9, 0.0),
    continuous_effect=_ABSENT,
    ordinal_effect=_ABSENT,
    switch_effect=_ABSENT,
    level_effect=_ABSENT,
)
"""A kernel that treats all ordered parameters alike, and gives them no effects of their own."""

_WIDENING = 1.4
"""Every fit is overconfident, which calibration mends. The prior must not be bent to hide that."""
_REACHES = np.array([0.7] * 5 + [1.5] * 6)
"""How far the logarithm of each may move. A length scale counts squared, so it moves less."""
_PROBES, _PENALTY, _FOLDS, _LARGE_TABLE = 10, 5e-4, 3, 1_500


@dataclass(frozen=True)
class Case:
    """The first results of a search, and points that it might try next."""

    task: str
    results: Results
    points: Floats
    values: Floats


def variant_of(task: str, seed: int, tables: Path | None) -> Objective:
    """Return the seed's instance. All but the first of a large table have one parameter fixed."""
    objective, table = objective_of(task, seed, tables), table_of(task, tables)
    if not seed or not table or table.present.size < _LARGE_TABLE:
        return objective
    rng, parameters = generator(seed, *task.encode()), dict(objective.parameters)
    name = list(parameters)[rng.integers(len(parameters))]
    options = options_of(parameters.pop(name))
    fixed = {name: options[rng.integers(len(options))]}
    return replace(
        objective, parameters=parameters, evaluate=lambda x: objective.evaluate(x | fixed)
    )


def cases_of(task: str, seed: int, tables: Path | None, cache: Path) -> Iterator[Case]:
    """The search's run is kept when the search changes, so that versions meet the same cases."""
    objective, rng = variant_of(task, seed, tables), generator(seed)

    def run() -> History:
        trials = steps(InProcess(objective, "auto", seed), objective, pending=3, batched=True)
        return [(step.params, step.value) for step in islice(trials, max(SIZES))]

    history = cached(cache / "model" / task / f"{seed}.json", run)
    study = Optimizer(definition_of(objective, "auto", seed))
    for size in SIZES:
        for params, value in history[len(study.trials) : size]:
            study.tell(study.add(params), value)
        results = Results.of(study.definition, study.space, DEFAULT_CONFIG, study.observations())
        source = CandidateSource(study.space, set(study.space.keys(results.points)), rng)
        near = source.near(results.points[results.ranking[:5]], 100, 0.02, 0.4)
        points = source.untried(np.vstack([source.random(50), near]))
        values = np.array([objective.evaluate(study.space.decode(x)).value for x in points])
        if np.ptp(results.values) and np.ptp(values):
            yield Case(task, results, points, values)


def scores(case: Case, prior: KernelPrior) -> tuple[float, float]:
    """Return the held-out log loss and rank correlation.

    The loss is of whether a result beats the best one, the best eighth and the best third. Unlike
    a density, that is the same under every warp, and copes with ties.
    """
    results = replace(case.results, config=replace(DEFAULT_CONFIG, prior=prior))
    surrogate = SURROGATE.fit(results, "value")
    centre, spread = result_moments(surrogate, case.points)
    spread *= _WIDENING
    ranked = np.sort(surrogate.warp(results.column("value")))
    bars = ranked[[0, len(ranked) // 8, len(ranked) // 3]]
    outcomes = surrogate.warp(case.values)
    chances = ndtr(np.where(outcomes < bars[:, None], 1, -1) * (bars[:, None] - centre) / spread)
    return -np.log(0.002 + 0.996 * chances).mean(), spearmanr(centre, outcomes).statistic


def prior_at(moves: Floats) -> KernelPrior:
    """Return the prior whose medians have moved from `START` by these shares of their reach."""
    medians, usual = np.array(list(START.values())) * np.exp(_REACHES * moves), KernelPrior()
    moved = {
        kind: getattr(usual, kind)._replace(median=float(f"{median:.2g}"))
        for kind, median in zip(START, medians, strict=True)
    }
    return replace(usual, **moved)


def probed(case: Case, rng: np.random.Generator) -> Floats:
    """Return a row for each of some random priors: its moves, their squares, and its log loss.

    Each column is centred, which removes how hard the case is.
    """
    moves = rng.integers(-1, 2, (_PROBES, len(START))) * 1.0
    rows = np.c_[moves, moves**2, [scores(case, prior_at(each))[0] for each in moves]]
    return np.asarray(rows - rows.mean(axis=0))


def learn(probes: Floats) -> KernelPrior:
    """Return the prior at the lowest point of a parabola in each median, fitted to those rows.

    A penalty keeps a median near its start unless moving it clearly pays.
    """
    rows = np.vstack(list(probes))
    slopes, bends = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0].reshape(2, -1)
    return prior_at(np.clip(-slopes / (2 * (np.maximum(bends, 0) + _PENALTY)), -1, 1))


def _table(cases: Sequence[Case], found: dict[str, Floats]) -> str:
    """Errors are over tasks, and are those of the difference from the first row."""
    tasks = np.array([case.task for case in cases])
    means = {
        name: np.array([each[tasks == task].mean(axis=0) for task in np.unique(tasks)])
        for name, each in found.items()
    }
    first, families = next(iter(means.values())), np.array(list(map(family_of, np.unique(tasks))))
    rows = [
        [
            name,
            *(f"{x:.4f}" for x in each.mean(axis=0)),
            *(mean_and_error(x, 4) for x in (each - first).T),
            *(f"{each[families == family, 0].mean():.3f}" for family in np.unique(families)),
        ]
        for name, each in means.items()
    ]
    header = ["Prior", "Log loss", "Rank correlation", "Change of the first", "Of the second"]
    return markdown([*header, *np.unique(families)], rows)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.model", description=__doc__)
    add = parser.add_argument
    add("--tables", type=Path, help="the folder of lookup tables, which are otherwise left out")
    add("--tasks", nargs="+", choices=SETS["tuning"].split(), metavar="TASK", help="of the set")
    add("--seeds", type=int, default=4, help="variants of each task (default: 4)")
    add("--learn", action="store_true", help="print a prior, and validate it on tasks left out")
    add("--cache", type=Path, default=DEFAULT_CACHE, help="where the searches' runs are kept")
    given = parser.parse_args(arguments)
    tasks = given.tasks or SETS["tuning"].split()
    tasks = [task for task in tasks if given.tables or not task.startswith(TABLE_SOURCES)]
    with threadpool_limits(1):
        cases = [
            case
            for task in tasks
            for seed in range(given.seeds)
            for case in cases_of(task, seed, given.tables, given.cache)
        ]
        fixed = {"plain": PLAIN, "start": prior_at(np.zeros(len(START))), "in use": KernelPrior()}
        priors = {name: [prior] * len(cases) for name, prior in fixed.items()}
        if given.learn:
            probes = np.array([probed(case, generator(i)) for i, case in enumerate(cases)])
            for kind in START:
                print(f"{kind} = {getattr(learn(probes), kind)}", flush=True)
            folds = np.array([tasks.index(case.task) % _FOLDS for case in cases])
            without = [learn(probes[folds != fold]) for fold in range(_FOLDS)]
            priors["learned without the task"] = [without[fold] for fold in folds]
        found = {x: np.array(list(map(scores, cases, each))) for x, each in priors.items()}
    print(f"\n{len(cases)} fits of {len(tasks) * given.seeds} tasks\n\n{_table(cases, found)}")


if __name__ == "__main__":
    main()
