"""What a study's definition says about its metrics and parameters."""

from collections.abc import Mapping
from typing import Any

Fields = Mapping[str, Any]

DEFINITION_FIELDS = (
    *("parameters", "direction", "metrics", "constraints", "strategy", "seed", "noisy"),
    *("max_trials", "lease_seconds", "early_stopping", "learn_from", "catalogue"),
    *("cost", "max_cost", "baseline", "initial_design"),
)
"""The fields of the server's `StudyDefinition`, but for the name. A test holds the two equal."""

_DEFAULT_LEASE_SECONDS = 60.0


def declared_metrics(definition: Fields) -> dict[str, dict[str, Any]]:
    """Return the metrics by name, with the `direction` shorthand expanded."""
    return definition.get("metrics") or {"value": {"goal": definition.get("direction")}}


def goals(definition: Fields) -> list[str]:
    """Return the names of the metrics that have a goal."""
    return [name for name, metric in declared_metrics(definition).items() if metric.get("goal")]


def reported_metrics(definition: Fields) -> list[str]:
    """Return the names of the metrics that a result must have: all but the formulas."""
    return [
        name for name, metric in declared_metrics(definition).items() if not metric.get("formula")
    ]


def reported_goals(definition: Fields) -> list[str]:
    """Return the metrics that unnamed numbers stand for: the goals, or else their inputs."""
    names = reported_metrics(definition)
    return [name for name in goals(definition) if name in names] or names


def lease_seconds(definition: Fields) -> float:
    """Return the lease that a client with heartbeats asks for: the study's, or else a minute."""
    return definition.get("lease_seconds") or _DEFAULT_LEASE_SECONDS


def listed_values(parameter: Fields) -> list[Any] | None:
    """Return a parameter's choices or values; None for a range."""
    both = [False, True] if parameter.get("type") == "bool" else None
    return parameter.get("choices") or parameter.get("values") or both


def step_of(parameter: Fields) -> float | None:
    """Return the distance between a range's values; None if it is continuous."""
    return parameter.get("step") or (1 if parameter["type"] == "int" else None)
