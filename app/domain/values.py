"""One value that a caller brings, against its parameter."""

import math
from decimal import Decimal

from app.domain.base import JsonScalar, is_number
from app.domain.errors import brief, nearest_hint
from app.domain.parameters import (
    IntParameter,
    ListedParameter,
    OrdinalParameter,
    Parameter,
    RangeParameter,
    is_numeric,
)


def read_value(parameter: Parameter, value: JsonScalar) -> tuple[JsonScalar, str | None]:
    """The value with its parameter's type, and a warning. Raises `ValueError` if unusable."""
    if isinstance(parameter, RangeParameter):
        return _read_number(parameter, value)
    return _read_listed(parameter, value)


def read_allowed(parameter: Parameter, value: JsonScalar) -> JsonScalar:
    """As `read_value`, for a value that is to be run, and so may not stray."""
    typed, warning = read_value(parameter, value)
    if warning:
        raise ValueError(warning)
    return typed


def violation(parameter: Parameter, value: JsonScalar) -> str | None:
    """How a stored value lies outside the range or the list. Being off a step does not count."""
    if isinstance(parameter, ListedParameter):
        is_listed = parameter.position(value) is not None
        return None if is_listed else f"{brief(value)} is not one of the listed values"
    if isinstance(value, int | float) and parameter.low <= value <= parameter.high:
        return None
    return f"{value} lies outside {parameter.low} to {parameter.high}"


def _read_listed(parameter: ListedParameter, value: JsonScalar) -> tuple[JsonScalar, str | None]:
    if (position := parameter.position(value)) is not None:
        return parameter.options[position], None
    if isinstance(parameter, OrdinalParameter) and is_number(value) and is_numeric(parameter):
        return value, f"{value} is not one of the listed values"
    if isinstance(value, str) and all(isinstance(each, str) for each in parameter.options):
        hint = nearest_hint(value, map(str, parameter.options))
    else:
        hint = f"Known: {brief(parameter.options, 200)}."
    raise ValueError(f"{brief(value)} is not one of the listed values. {hint}")


def _read_number(parameter: RangeParameter, value: JsonScalar) -> tuple[float, str | None]:
    if not isinstance(value, int | float) or isinstance(value, bool):
        raise ValueError(f"{brief(value)} is not a number")
    if parameter.log and value <= 0:
        raise ValueError(f"{value} has no place on a log scale")
    number: float = float(value)
    if isinstance(parameter, IntParameter):
        if not number.is_integer():
            raise ValueError(f"{value} is not a whole number")
        number = int(value)
    on_step = _nearest_step(parameter, number)
    if isinstance(number, float) and math.isclose(number, on_step, rel_tol=1e-15):
        number = on_step  # 0.1 + 0.2 means the grid's 0.3
    if not parameter.low <= number <= parameter.high:
        return number, f"{number} lies outside {parameter.low} to {parameter.high}"
    return number, None if number == on_step else f"{number} lies off the steps of {parameter.step}"


def _nearest_step(parameter: RangeParameter, number: float) -> float:
    if not parameter.step or (parameter.step == 1 and isinstance(number, int)):
        return number
    low, step = Decimal(repr(parameter.low)), Decimal(repr(parameter.step))
    return float(low + ((Decimal(repr(number)) - low) / step).to_integral_value() * step)
