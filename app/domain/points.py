"""Points that callers bring: checked against the parameters, and written as ours are."""

from collections.abc import Callable, Collection, Mapping

from app.domain.base import JsonScalar, Params, identity
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.values import read_value

WasListed = Callable[[str, JsonScalar], bool]
"""Given a name and a value that today's plan refuses, whether an earlier plan took it."""


def read_point(
    definition: StudyDefinition,
    given: Mapping[str, JsonScalar],
    where: str = "params",
    optional: Collection[str] = (),
    was_listed: WasListed | None = None,
) -> tuple[Params, list[str]]:
    """The point in the definition's order, and how it strays from the steps and ranges.

    Raises `Invalid` for what no model could use: unknown or missing names, and wrong types.
    """
    parameters = definition.parameters
    _check_names(definition, given, where)
    point: Params = {}
    warnings = []
    for name in definition.evaluation_order:
        if not parameters[name].is_active(point):
            if given.get(name) is not None:
                warnings.append(f"{where}.{name}: is inactive by its `when`, so it was left out")
        elif name in given:
            point[name], warning = _read(definition, name, given[name], where, was_listed)
            if warning:
                warnings.append(f"{where}.{name}: {warning}")
        elif name not in optional:
            raise Invalid(f"{where}.{name}: is missing; give every active parameter")
    return {name: point[name] for name in parameters if name in point}, warnings


def read_fixed(
    definition: StudyDefinition,
    given: Mapping[str, JsonScalar],
    was_listed: WasListed | None = None,
) -> Params:
    """Some of a point's values, in the definition's order. They may lie outside the ranges."""
    _check_names(definition, given, "fixed")
    names = (name for name in definition.parameters if name in given) if given else ()
    return {name: _read(definition, name, given[name], "fixed", was_listed)[0] for name in names}


def has_values(point: Params, fixed: Params) -> bool:
    return all(name in point and identity(point[name]) == identity(x) for name, x in fixed.items())


def with_backfills(
    definition: StudyDefinition,
    point: Params,
    backfills: Params,
    whose: str,
    optional: Collection[str] = (),
) -> Params:
    """A stored point with a value for each parameter that is now active; itself if it has them."""
    filled = dict(point)
    for name in definition.evaluation_order:
        if name in filled or name in optional or not definition.parameters[name].is_active(filled):
            continue
        if name not in backfills:
            raise Invalid(f"parameters.{name}.backfill: is missing. Give the value that {whose}.")
        filled[name] = backfills[name]
    if len(filled) == len(point):
        return point
    return {name: filled[name] for name in definition.parameters if name in filled}


def _check_names(definition: StudyDefinition, given: Collection[str], where: str) -> None:
    for name in given:
        if name not in definition.parameters:
            hint = nearest_hint(name, definition.parameters)
            raise Invalid(f"{where}: unknown parameter {brief(name)}. {hint}")


def _read(
    definition: StudyDefinition,
    name: str,
    value: JsonScalar,
    where: str,
    was_listed: WasListed | None,
) -> tuple[JsonScalar, str | None]:
    try:
        return read_value(definition.parameters[name], value)
    except ValueError as error:
        if was_listed and was_listed(name, value):
            return value, f"{brief(value)} is no longer allowed"
        raise Invalid(f"{where}.{name}: {error}") from None
