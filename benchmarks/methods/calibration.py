"""Do the description's bands cover fresh outcomes, and does its best beat the luckiest draw?"""

from collections.abc import Callable
from typing import Any

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.analysis import Analysis, describe
from app.search.arrays import Floats, generator
from app.search.data import Observations
from app.search.space import space_of
from benchmarks.methods.report import BLUE, GREY, Finding, mean_and_error, panels, table
from benchmarks.methods.truths import GAUSSIAN, SKEWED
from benchmarks.suite.local import LocalStudy

Source = Callable[[Floats, np.random.Generator], Floats]
BAND = [0.1, 0.9]
SIZES = (30, 100, 300, 2_000)
_UNIT = {"type": "float", "low": 0, "high": 1}


def _rosenbrock(x: Floats, _: np.random.Generator) -> Floats:
    x = 4 * x - 2
    return (100 * (x[:, 1:] - x[:, :-1] ** 2) ** 2 + (1 - x[:, :-1]) ** 2).sum(axis=1)


def _steps(x: Floats, rng: np.random.Generator) -> Floats:
    return 10 * np.floor(3 * x[:, 0]) + 3 * (x[:, 1] > 0.5) + rng.standard_normal(len(x))


SOURCES: dict[str, tuple[int, Source]] = {
    "skewed noise that varies with x, 1 dimension": (1, SKEWED.draw),
    "the same, 4 dimensions": (4, SKEWED.draw),
    "steps with Gaussian noise, 4 dimensions": (4, _steps),
    "Rosenbrock without noise, 5 dimensions": (5, _rosenbrock),
}


def describe_cube(x: Floats, y: Floats, **fields: Any) -> Analysis:
    """The description of results at points of the unit cube. NaN stands for a failure."""
    goal = {} if "metrics" in fields else {"direction": "maximize"}
    definition = StudyDefinition.model_validate(
        {"parameters": {f"x{i}": _UNIT for i in range(x.shape[1])}} | goal | fields
    )
    outcomes = y.reshape(len(x), -1)
    failed, never = np.isnan(outcomes[:, 0]), np.zeros(len(x), dtype=bool)
    history = Observations(x, outcomes, failed, never, np.full(len(x), np.nan), x[:0], x[:0])
    description = describe(definition, space_of(definition), history, seed=0)
    assert description is not None
    return description


def coverage(source: str, rows: int, seed: int) -> float:
    """The share of 2,000 fresh outcomes that fall in their 80% bands."""
    dimensions, draw = SOURCES[source]
    rng = generator(seed, rows)
    x, fresh = rng.random((rows, dimensions)), rng.random((2_000, dimensions))
    low, high = describe_cube(x, draw(x, rng)).predict(fresh, BAND).quantiles["value"].T
    outcomes = draw(fresh, rng)
    return float(np.mean((low <= outcomes) & (outcomes <= high)))


def coverage_in_search(seed: int) -> float:
    """The same for the points that `auto` picks from trial 20 to 80, on Rosenbrock's function.

    They are not drawn like the earlier ones, which is what calibration assumes.
    """
    parameters = {f"x{i}": _UNIT for i in range(5)}
    study = LocalStudy({"parameters": parameters, "direction": "minimize", "seed": seed})
    covered = []
    for _ in range(16):
        past, batch = study.history(), [study.ask() for _ in range(5)]
        points = np.array([trial.point for trial in batch])
        outcomes = _rosenbrock(points, generator(seed))
        if len(past.points) >= 20:
            description = describe_cube(past.points, past.outcomes)
            low, high = description.predict(points, BAND).quantiles["value"].T
            covered.append((low <= outcomes) & (outcomes <= high))
        for trial, outcome in zip(batch, outcomes.tolist(), strict=True):
            study.tell(trial, outcome)
    return float(np.mean(covered))


def leader_and_luckiest(seed: int, rows: int = 100) -> tuple[float, float, bool]:
    """Their true means, and whether the leader's lies in its interval."""
    rng = generator(seed, rows)
    x = rng.random((rows, 2))
    y, truth = GAUSSIAN.draw(x, rng), GAUSSIAN.mean(x)
    (leader,) = describe_cube(x, y, noisy=True).leaders
    low, high = leader.intervals["value"]
    return truth[leader.row], truth[y.argmax()], low <= truth[leader.row] <= high


def run(seeds: int = 10) -> Finding:
    rows = []
    for source in SOURCES:
        shares = np.array([[coverage(source, n, seed) for seed in range(seeds)] for n in SIZES])
        rows.append([source, *(f"{s.mean():.2f} ({s.min():.2f}–{s.max():.2f})" for s in shares)])
    leader, luckiest, covered = np.array([leader_and_luckiest(s) for s in range(5 * seeds)]).T
    in_search = np.array([coverage_in_search(seed) for seed in range(seeds)])
    note = (
        f"Coverage at the points that `auto` goes on to suggest: {mean_and_error(in_search)}.\n\n"
        f"True mean of a noisy study's best: {mean_and_error(leader)}, against the luckiest draw's "
        f"{mean_and_error(luckiest)}; the 80% interval held it in {covered.mean():.0%} of studies."
    )
    figure, axes = panels(1, 2)
    grid = np.linspace(0, 1, 200)[:, None]
    for ax, reach in zip(axes, (1.0, 0.5), strict=True):
        rng = generator(0)
        x = reach * rng.random((300, 1))
        y = SKEWED.draw(x, rng)
        low, high = describe_cube(x, y).predict(grid, BAND).quantiles["value"].T
        ax.scatter(x, y, s=4, color=GREY)
        ax.fill_between(grid[:, 0], low, high, color=BLUE, alpha=0.3, label="predicted 80% band")
        for level, label in zip(BAND, ("true band", None), strict=True):
            ax.plot(grid, SKEWED.quantile(grid, level), "k--", linewidth=1, label=label)
        ax.set(title=f"300 results in 0..{reach:g}", xlabel="x", ylim=(-2.5, 3.5))
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    header = ["Coverage of the 80% band", *(f"{size:,} results" for size in SIZES)]
    return Finding(f"{table(header, rows)}\n\n{note}", figure)
