"""The pinball loss of the 10, 50 and 90% quantiles, during a search and far from the trials."""

from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np

from app.search.arrays import Floats, generator
from app.search.models import INTERVAL_LEVELS
from app.search.optimizer import Optimizer
from benchmarks.features.bench import Bench
from benchmarks.features.tuners import OURS
from benchmarks.suite.objective import Objective
from benchmarks.suite.optimizers import InProcess, new_optimizer
from benchmarks.suite.runs import steps
from benchmarks.suite.tasks import objective_of

TRIALS = 80
TASKS = ("own/rough", "own/steps", "bbob/f7-3d", "table/sys_compressor", "hpobench/phoneme")


def _pinball(values: Floats, quantiles: Floats) -> float:
    errors, levels = values[:, None] - quantiles, np.array(INTERVAL_LEVELS)
    return float(np.maximum(levels * errors, (levels - 1) * errors).mean())


def _at_uniform(study: Optimizer, objective: Objective, seed: int) -> tuple[Floats, Floats]:
    """Return the results at uniform points, and their predicted quantiles."""
    points = study.space.sample(300, generator(seed))
    values = np.array([objective.evaluate(study.space.decode(point)).value for point in points])
    return values, study.model().predict(points, INTERVAL_LEVELS).quantiles["value"]


def _miscoverage(values: Floats, quantiles: Floats) -> float:
    """Return how far the 80% intervals are from holding 80%, plus 0.05."""
    return float(
        abs(((quantiles[:, 0] <= values) & (values <= quantiles[:, 2])).mean() - 0.8) + 0.05
    )


def _searched(objective: Objective, seed: int) -> tuple[Optimizer, Floats, Floats]:
    """Return a study, with the results of its later suggestions and their predicted quantiles."""
    method = InProcess(objective, OURS, seed, intervals=True)
    values = np.array([step.value for step in islice(steps(method, objective), TRIALS)])
    study, late = method.study, slice(TRIALS // 2, None)
    return study, values[late], np.array([x.intervals["value"] for x in study.trials[late]])


def search(bench: Bench, task: str, seed: int) -> list[float]:
    """Return the loss at the later suggestions of a search, and then at uniform points."""
    objective = objective_of(task, seed, bench.tables)
    study, *suggested = _searched(objective, seed)
    return [_pinball(*suggested), _pinball(*_at_uniform(study, objective, seed))]


def suggested_coverage(bench: Bench, task: str, seed: int) -> list[float]:
    """Return the error of the coverage at those suggestions."""
    return [_miscoverage(*_searched(objective_of(task, seed, bench.tables), seed)[1:])]


def _extrapolated(bench: Bench, task: str, seed: int) -> tuple[Floats, Floats]:
    """Return those at uniform points, after 30 results from a half of each parameter's range."""
    objective, rng = objective_of(task, seed, bench.tables), generator(seed)
    study = InProcess(objective, OURS, seed).study
    space = study.space
    corner = rng.uniform(0, 0.5, space.dimensions)
    for params in map(space.decode, space.spread(corner + rng.random((30, len(corner))) / 2, rng)):
        study.tell(study.add(params), objective.evaluate(params).value)
    return _at_uniform(study, objective, seed)


def extrapolation(bench: Bench, task: str, seed: int) -> list[float]:
    """Return the loss where the model must extrapolate."""
    return [_pinball(*_extrapolated(bench, task, seed))]


def coverage(bench: Bench, task: str, seed: int) -> list[float]:
    """Return the error of the coverage there."""
    return [_miscoverage(*_extrapolated(bench, task, seed))]


def plateau(seed: int) -> list[float]:
    """Return the loss on a yield that rises to its ceiling near the last of 15 results."""
    rng, unit = generator(seed, *b"plateau"), {"type": "float", "low": 0, "high": 1}
    study = new_optimizer({"parameters": {"x": unit}, "direction": "maximize"})
    tried, anywhere, slope = rng.uniform(0, 0.5, 15), rng.random(300), rng.uniform(180, 240)
    for x in tried.tolist():
        study.tell(study.add({"x": x}), min(slope * x, 100))
    quantiles = study.model().predict(anywhere[:, None], INTERVAL_LEVELS).quantiles["value"]
    return [_pinball(np.minimum(slope * anywhere, 100), quantiles)]


def log_losses(bench: Bench, measure: Callable[[Bench, str, int], list[float]]) -> list[Floats]:
    """Return, for each task, each seed's mean logarithm of the losses."""
    folder = f"intervals/{measure.__name__}"
    found = (bench.repeat(f"{folder}/{x}", OURS, partial(measure, bench, x)) for x in TASKS)
    return [np.log(each).mean(axis=1) for each in found]
