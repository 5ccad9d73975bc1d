"""The `when` conditions of a study's parameters, taken together."""

from collections.abc import Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from app.domain.base import Params, ParamValue, is_number
from app.domain.errors import brief, nearest_hint
from app.domain.parameters import Bounds, Parameter, RangeParameter


def parents_first(parameters: Mapping[str, Parameter]) -> list[str]:
    """Return the names, ordered so that each follows those that its `when` mentions."""
    parents: dict[str, Iterable[str]] = {name: each.when or () for name, each in parameters.items()}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ValueError(f"the `when` conditions form a cycle: {cycle}") from None


def inactive_under(parameters: Mapping[str, Parameter], fixed: Params) -> set[str]:
    """Return the parameters that these values switch off, whatever the others are."""
    inactive: set[str] = set()
    for name in parents_first(parameters) if any(x.when for x in parameters.values()) else ():
        for parent in (each := parameters[name]).when or ():
            is_off = parent in fixed and not each.is_enabled_by(parent, fixed[parent])
            if is_off or parent in inactive:
                inactive.add(name)
    return inactive


def check_conditions(parameters: Mapping[str, Parameter]) -> None:
    """Raise `ValueError` for a `when` that names what does not exist, or forms a cycle."""
    for name, parameter in parameters.items():
        for parent, condition in (parameter.when or {}).items():
            where = f"parameters.{name}.when"
            if parent not in parameters:
                hint = nearest_hint(parent, parameters)
                raise ValueError(f"{where}: unknown parameter {brief(parent)}. {hint}")
            if problem := _condition_problem(parameters[parent], condition):
                raise ValueError(f"{where}.{parent}: {problem}")
    parents_first(parameters)


def _condition_problem(parent: Parameter, condition: list[ParamValue] | Bounds) -> str | None:
    if isinstance(condition, Bounds):
        if condition.min is None and condition.max is None:
            return "give min, max or both"
        return None if parent.is_numeric else "min and max need a numeric parameter; list values"
    for value in condition:
        if isinstance(parent, RangeParameter):
            if not is_number(value):
                return f"{brief(value)} is not a number"
        elif parent.position(value) is None:
            return f"{brief(value)} is not one of that parameter's values"
    return None
