"""Small studies in which a search is tempted to waste its trials on one spot."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist

from app.search.arrays import Floats, generator
from benchmarks.designs.efficiency import d_value
from benchmarks.features.bench import Bench
from benchmarks.features.goals import zdt
from benchmarks.features.tuners import OURS
from benchmarks.formatting import markdown, mean_and_error
from benchmarks.suite.optimizers import new_optimizer

_UNIT = {"type": "float", "low": 0, "high": 1}


def _run(
    definition: dict[str, Any],
    evaluate: Callable[[Floats], Any],
    batches: Sequence[int],
    seed: int,
    same: Sequence[str] = (),
) -> Floats:
    """Return the points that were tried."""
    study = new_optimizer(definition, seed=seed, intervals=False)
    for size in batches:
        for trial in study.ask_batch(size, same=same):
            study.tell(trial, evaluate(np.array(list(trial.params.values()))))
    return study.observations().points


def front_covered(seed: int) -> list[float]:
    """ZDT2 in three dimensions, where one end of the front dominates every early trial."""
    metrics = {"a": {"goal": "minimize"}, "b": {"goal": "minimize"}}
    definition = {"parameters": dict.fromkeys("xyz", _UNIT), "metrics": metrics}
    x = _run(
        definition, lambda x: dict(zip("ab", zdt(2, x) * [1, 1e3], strict=True)), [1] * 30, seed
    )
    return [len(np.unique(np.minimum(5 * x[x[:, 1:].sum(axis=1) < 0.02, 0], 4).astype(int)))]


def batch_spread(seed: int) -> list[float]:
    """Two batches of a mixture with two goals, whose front is about 60 long."""
    definition = {
        "parameters": dict.fromkeys(("water", "oil", "wax"), _UNIT | {"high": 100}),
        "constraints": ["water + oil + wax == 100"],
        "metrics": {"feel": {"goal": "maximize"}, "price": {"goal": "minimize"}},
    }

    def evaluate(x: Floats) -> dict[str, float]:
        return {"feel": 80 - ((x[:2] - [50, 30]) ** 2).sum() / 100, "price": x @ [0, 0.05, 0.1]}

    return [float(np.median(pdist(_run(definition, evaluate, [8, 8], seed)[8:])))]


def twins(seed: int) -> list[float]:
    """Five batches of eight on a bowl in three dimensions."""
    centre = generator(seed, *b"twins").uniform(0.15, 0.85, 3)
    definition = {"parameters": dict.fromkeys("xyz", _UNIT), "direction": "minimize"}
    x = _run(definition, lambda x: ((x - centre) ** 2).sum(), [8] * 5, seed)
    return [1 + sum((pdist(batch, "chebyshev") < 0.01).sum() for batch in np.split(x, 5))]


def confounded(seed: int) -> list[float]:
    """The first eight trials with five two-level factors."""
    definition = {"parameters": {name: [-1, 1] for name in "abcde"}, "direction": "minimize"}
    x = _run(definition, lambda x: x.sum(), [8], seed)
    return [1 / (d_value(2 * x - 1, "linear") + 0.05)]


def overpaid(seed: int) -> list[float]:
    """A batch of four after 40 results, where a cost of 1,000 times the least gains little."""
    definition = {"parameters": {"x": _UNIT, "size": _UNIT}, "direction": "minimize"}
    study = new_optimizer(definition | {"cost": "duration"}, seed=seed, intervals=False)
    for x, size in generator(seed, *b"overpaid").random((40, 2)).tolist():
        study.tell(study.add({"x": x, "size": size}), abs(x - 0.3) - 0.1 * size, cost=1e3**size)
    return [sum(1e3 ** float(str(trial.params["size"])) for trial in study.ask_batch(4))]


def plates(seed: int) -> list[float]:
    """Four plates of eight, each at one of nine temperatures."""
    best = generator(seed, *b"plates").uniform(0.1, 0.9, 3)
    parameters = {"heat": _UNIT | {"step": 0.125}, "x": _UNIT, "y": _UNIT}
    definition = {"parameters": parameters, "direction": "minimize"}
    x = _run(definition, lambda x: ((x - best) ** 2).sum(), [8] * 4, seed, ["heat"])
    return [((x - best) ** 2).sum(axis=1).min() + 1e-3, 4 / len(np.unique(x[:, 0]))]


def well(size: int, width: float, seed: int) -> list[float]:
    """45 trials on a slope to one bound, with a narrow, deeper well elsewhere."""
    centre = generator(seed, *b"well").uniform(0.4, 0.9, size)

    def loss(x: Floats) -> float:
        return float(x.mean() - 1.5 * np.exp(-(((x - centre) / width) ** 2).sum()))

    definition = {"parameters": {f"x{i}": _UNIT for i in range(size)}, "direction": "minimize"}
    x = _run(definition, loss, [1] * 45, seed)
    return [(x.max(axis=1) < 0.01).sum(), min(map(loss, x)) - loss(centre) + 0.01]


def typo(seed: int) -> list[float]:
    """35 trials on a bowl, of which the fourth is mistyped as far better than is possible."""
    centre, numbers = generator(seed, *b"typo").uniform(0.15, 0.85, 3), count()
    definition = {"parameters": dict.fromkeys("xyz", _UNIT), "direction": "minimize"}
    x = _run(
        definition,
        lambda x: -15 if next(numbers) == 3 else ((x - centre) ** 2).sum(),
        [1] * 35,
        seed,
    )
    return [((x - centre) ** 2).sum(axis=1).min() + 1e-3]


def flag(seed: int) -> list[float]:
    """30 trials on a bowl whose optimum is infeasible, with a constraint on a metric of 0 or 1."""
    centre = generator(seed, *b"flag").uniform([0.7, 0.15, 0.15], 0.85)
    metrics = {"loss": {"goal": "minimize"}, "broken": {"max": 0}}
    definition = {"parameters": dict.fromkeys("xyz", _UNIT), "metrics": metrics}

    def evaluate(x: Floats) -> dict[str, float]:
        return {"loss": ((x - centre) ** 2).sum(), "broken": float(x[0] > 0.5)}

    x = _run(definition, evaluate, [1] * 30, seed)
    return [((x[x[:, 0] <= 0.5] - centre) ** 2).sum(axis=1).min() - (centre[0] - 0.5) ** 2 + 1e-3]


TASKS: dict[str, tuple[Callable[[int], list[float]], tuple[str, ...]]] = {
    "front": (front_covered, ("Fifths of the front that are reached",)),
    "batch": (batch_spread, ("Median distance within the second batch",)),
    "twins": (twins, ("Pairs in one batch that lie within 1%, plus 1",)),
    "confounded": (confounded, ("1 / (D-efficiency + 0.05)",)),
    "overpaid": (overpaid, ("The batch's cost",)),
    "plates": (plates, ("Regret + 0.001", "Plates for each temperature tried")),
    "flag": (flag, ("Regret + 0.001",)),
    "typo": (typo, ("Regret + 0.001",)),
    "well-1d": (partial(well, 1, 0.02), ("Trials within 1% of the bound", "Regret + 0.01")),
    "well-2d": (partial(well, 2, 0.08), ("Trials within 1% of the bound", "Regret + 0.01")),
}


def runs_of(bench: Bench, task: str) -> Floats:
    return bench.repeat(f"waste/{task}", OURS, TASKS[task][0])


def report(bench: Bench) -> str:
    rows = [
        [task, title, mean_and_error(each, 3), f"{each.min():.3g} to {each.max():.3g}"]
        for task in bench.tasks(TASKS)
        for title, each in zip(TASKS[task][1], runs_of(bench, task).T, strict=True)
    ]
    return markdown(["Task", "Measure", "Mean", "Range over seeds"], rows)
