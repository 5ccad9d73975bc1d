"""What a study's definition says about its metrics and parameters."""

import math
from collections.abc import Mapping
from typing import Any

from quantiler._text import rounded
from quantiler._values import plain

Fields = Mapping[str, Any]


def metrics(definition: Fields) -> dict[str, dict[str, Any]]:
    """The declared metrics, with the `direction` shorthand spelled out."""
    return definition.get("metrics") or {"value": {"goal": definition["direction"]}}


def goals(definition: Fields) -> list[str]:
    return [name for name, metric in metrics(definition).items() if metric.get("goal")]


def reported(definition: Fields) -> list[str]:
    """The metrics that a result must bring: the server computes the formulas."""
    return [name for name, metric in metrics(definition).items() if not metric.get("formula")]


def reported_goals(definition: Fields) -> list[str]:
    """What bare numbers stand for. Where all goals are formulas, those are their inputs."""
    names = reported(definition)
    return [name for name in goals(definition) if name in names] or names


def loss(metric: Fields, value: float) -> float:
    """Lower is better."""
    if metric.get("goal") == "target":
        return abs(value - metric["target"])
    return -value if metric.get("goal") == "maximize" else value


def is_feasible(definition: Fields, values: Mapping[str, float]) -> bool:
    """Whether every declared metric is there, and within its limits."""
    return all(
        name in values
        and (metric.get("min") is None or values[name] >= metric["min"])
        and (metric.get("max") is None or values[name] <= metric["max"])
        for name, metric in metrics(definition).items()
    )


def options(parameter: Fields) -> list[Any] | None:
    """A categorical's choices or an ordinal's values."""
    return parameter.get("choices") or parameter.get("values")


def aim(metric: Fields) -> str:
    """A metric's goal, limits and formula, in words."""
    words = {"target": "close to", "min": "at least", "max": "at most", "formula": "="}
    parts = [
        f"{w} {rounded(metric[key])}" for key, w in words.items() if metric.get(key) is not None
    ]
    goal = [metric["goal"]] if metric.get("goal") in ("minimize", "maximize") else []
    return ", ".join(goal + parts) or "recorded"


def extent(parameter: Fields) -> str:
    """A parameter's values and roles, in words."""
    if listed := options(parameter):
        more = [f"and {len(listed) - 8} more"] if len(listed) > 8 else []
        parts = [", ".join([*map(rounded, listed[:8]), *more])]
    else:
        parts = [f"{rounded(parameter['low'])} to {rounded(parameter['high'])}"]
    parts += [flag for flag in ("log", "context", "fidelity") if parameter.get(flag)]
    parts += [
        f"{key} {rounded(parameter[key])}"
        for key in ("step", "guess", "when")
        if parameter.get(key) is not None
    ]
    if descriptors := parameter.get("descriptors"):
        parts.append(f"{len(descriptors)} descriptors")
    return "; ".join(parts)


def with_cost_declared(definition: Fields) -> dict[str, Any]:
    """For adapters, which write the metrics themselves: the one named as `cost` is among them."""
    cost = definition.get("cost")
    if cost in (None, "duration") or cost in metrics(definition):
        return dict(definition)
    others = {name: value for name, value in definition.items() if name != "direction"}
    return others | {"metrics": metrics(definition) | {cost: {}}}


def with_guesses(parameters: Fields, guesses: Fields) -> dict[str, Any]:
    return {
        name: each | {"guess": guesses[name]} if name in guesses else each
        for name, each in parameters.items()
    }


def with_unknown_descriptors(definition: Fields) -> dict[str, Any]:
    """Tables hold an unknown descriptor as NaN, and JSON as null."""
    document: dict[str, Any] = plain(definition)
    parameters = document.get("parameters")
    for parameter in parameters.values() if isinstance(parameters, dict) else ():
        columns = parameter.get("descriptors") if isinstance(parameter, dict) else None
        for column in columns.values() if isinstance(columns, dict) else ():
            if isinstance(column, list):
                column[:] = [None if each == plain(math.nan) else each for each in column]
    return document
