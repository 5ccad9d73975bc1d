"""Points that callers bring: checked against the parameters, and written as ours are."""

from collections.abc import Callable, Collection, Mapping

from app.domain.base import Params, ParamValue, identity
from app.domain.conditions import inactive_under
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.parameters import Parameter

WasListed = Callable[[str, ParamValue], bool]
"""Given a name and a value that the definition refuses, whether an earlier one listed it."""


def read_point(
    definition: StudyDefinition,
    given: Mapping[str, ParamValue],
    where: str = "params",
    optional: Collection[str] = (),
    was_listed: WasListed | None = None,
) -> tuple[Params, list[str]]:
    """Return the point in the definition's order, and a warning for each value that is not valid.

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
    given: Mapping[str, ParamValue],
    was_listed: WasListed | None = None,
) -> Params:
    """Return some of a point's values, in the definition's order. They may lie outside the ranges.

    A context that the other values make inactive is left out.
    """
    _check_names(definition, given, "fixed")
    names = (name for name in definition.parameters if name in given) if given else ()
    fixed = {name: _read(definition, name, given[name], "fixed", was_listed)[0] for name in names}
    unused = inactive_under(definition.parameters, fixed) & {*definition.contexts} if fixed else ()
    return {name: value for name, value in fixed.items() if name not in unused}


def missing_contexts(definition: StudyDefinition, fixed: Params) -> list[str]:
    """Return the contexts that a request lacks, although they can be active under its values."""
    missing = [name for name in definition.contexts if name not in fixed]
    inactive = inactive_under(definition.parameters, fixed) if missing else ()
    return [name for name in missing if name not in inactive]


def has_fixed(parameters: Mapping[str, Parameter], point: Params, fixed: Params) -> bool:
    """Return whether the point has the fixed values.

    A context's value holds only where it is active, so a point whose chosen settings switch it off
    suits any value of it.
    """

    def is_switched_off(parameter: Parameter) -> bool:
        parents = [name for name in parameter.when or () if name in point and name not in fixed]
        is_chosen = not any(parameters[name].context for name in parents)
        return parameter.context and is_chosen and not parameter.is_active(point)

    return all(
        identity(point[name]) == identity(x) if name in point else is_switched_off(parameters[name])
        for name, x in fixed.items()
    )


def with_backfills(
    definition: StudyDefinition,
    point: Params,
    backfills: Params,
    whose: str,
    optional: Collection[str] = (),
) -> Params:
    """Return a stored point with a value for each active parameter; itself if it has them."""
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
    value: ParamValue,
    where: str,
    was_listed: WasListed | None,
) -> tuple[ParamValue, str | None]:
    try:
        return definition.parameters[name].read(value)
    except ValueError as error:
        if was_listed and was_listed(name, value):
            return value, f"{brief(value)} is no longer allowed"
        raise Invalid(f"{where}.{name}: {error}") from None
