"""Points that callers bring: checked against the parameters, and written as ours are."""

from collections.abc import Mapping

from app.domain.base import JsonScalar, Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.values import read_value

__all__ = ["read_point", "read_value"]


def read_point(
    definition: StudyDefinition, given: Mapping[str, JsonScalar], where: str = "params"
) -> tuple[Params, list[str]]:
    """The point in the definition's order, and how it strays from the steps and ranges.

    Raises `Invalid` for what no model could use: unknown or missing names, and wrong types.
    """
    parameters = definition.parameters
    for name in given:
        if name not in parameters:
            hint = nearest_hint(name, parameters)
            raise Invalid(f"{where}: unknown parameter {brief(name)}. {hint}")
    point: Params = {}
    warnings = []
    for name in definition.evaluation_order:
        parameter = parameters[name]
        if not parameter.is_active(point):
            if given.get(name) is not None:
                warnings.append(f"{where}.{name}: is inactive by its `when`, so it was left out")
            continue
        if name not in given:
            raise Invalid(f"{where}.{name}: is missing; give every active parameter")
        try:
            point[name], warning = read_value(parameter, given[name])
        except ValueError as error:
            raise Invalid(f"{where}.{name}: {error}") from None
        if warning:
            warnings.append(f"{where}.{name}: {warning}")
    return {name: point[name] for name in parameters if name in point}, warnings
