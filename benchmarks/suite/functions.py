"""Functions of our own on the unit cube. The seed places their optima."""

from collections.abc import Callable
from functools import partial

import numpy as np

from app.domain.base import Params
from app.search.arrays import Floats, generator
from benchmarks.suite.objective import Objective, Outcome, Parameters

_Rng = np.random.Generator


def _cube(
    centre: Floats, regret: Callable[[Floats, str], float], choices: str = "", best: str = ""
) -> Objective:
    """`regret` takes the floats and the choice. It is 0 at `centre`, with the choice `best`."""
    names = [f"x{i}" for i in range(len(centre))]
    parameters: Parameters = {name: {"type": "float", "low": 0.0, "high": 1.0} for name in names}
    optimum: Params = dict(zip(names, centre.tolist(), strict=True))
    if choices:
        parameters["kind"] = {"type": "categorical", "choices": list(choices)}
        optimum["kind"] = best

    def evaluate(params: Params) -> Outcome:
        point = np.array([params[name] for name in names], dtype=float)
        value = float(regret(point, str(params.get("kind"))))
        return Outcome(value, value)

    return Objective(parameters, "minimize", evaluate, optimum)


def _steps(rng: _Rng) -> Objective:
    """A bowl in three floats, to which the choices add 0, 30 and 40."""
    centre, adds = rng.uniform(0.15, 0.85, 3), {"A": 0, "B": 30, "C": 40}
    return _cube(centre, lambda x, kind: 100 * ((x - centre) ** 2).sum() + adds[kind], "ABC", "A")


def _masked(keys: int, width: float, rng: _Rng) -> Objective:
    """A bowl in four floats and six choices, of which the best looks the worst.

    It adds 1 where the others add 0.3 to 0.7, unless the first `keys` floats are within about
    `width` of a place of its own. The bowl is in the other floats, and so gives no hint.
    """
    centre, order = rng.uniform(0.15, 0.85, 4), rng.permutation(list("ABCDEF")).tolist()
    adds = dict(zip(order[1:], np.linspace(0.3, 0.7, 5), strict=True))

    def regret(x: Floats, kind: str) -> float:
        squares = (x - centre) ** 2
        unlocked = np.exp(-squares[:keys].sum() / (2 * width**2))
        return squares[keys:].sum() + adds.get(kind, 1 - unlocked)

    return _cube(centre, regret, "ABCDEF", order[0])


def _rough(rng: _Rng) -> Objective:
    """A bowl in three floats under ripples too fine to model, with a little noise."""
    centre = rng.uniform(0.15, 0.85, 3)
    exact = _cube(
        centre, lambda x, _: ((x - centre) ** 2 + 0.03 * np.sin(40 * (x - centre)) ** 2).sum()
    )

    def evaluate(params: Params) -> Outcome:
        regret = exact.evaluate(params).regret
        return Outcome(regret + rng.normal(0, 0.01), regret)

    return Objective(exact.parameters, exact.direction, evaluate, exact.optimum)


def _valley(rng: _Rng) -> Objective:
    """A rotated valley in six floats, whose sides are cones and so do not flatten out."""
    centre = rng.uniform(0.2, 0.8, 6)
    axes = np.linalg.qr(rng.standard_normal((6, 6))).Q * np.geomspace(1, 4, 6)
    return _cube(centre, lambda x, _: float(np.linalg.norm((x - centre) @ axes)))


def _basins(rng: _Rng) -> Objective:
    """Four Gaussian wells in four floats, from 1 down to 0.6 deep."""
    centres, depths = rng.uniform(0.15, 0.85, (4, 4)), np.array([1.0, 0.8, 0.7, 0.6])
    return _cube(
        centres[0], lambda x, _: 1 - (depths * np.exp(-8 * ((x - centres) ** 2).sum(axis=1))).max()
    )


_FUNCTIONS: dict[str, Callable[[_Rng], Objective]] = {
    "steps": _steps,
    "masked-1": partial(_masked, 1, 0.08),
    "masked-2": partial(_masked, 2, 0.16),
    "rough": _rough,
    "valley": _valley,
    "basins": _basins,
}


def own_function(name: str, seed: int) -> Objective:
    return _FUNCTIONS[name](generator(seed, *name.encode()))
