"""The parameter whose highest value is the real thing, and whose lower ones are previews."""

from app.domain.base import JsonScalar
from app.domain.parameters import OrdinalParameter, Parameter, RangeParameter


def highest_value(parameter: Parameter) -> JsonScalar:
    """The highest that can be suggested. Among labels, that is the last."""
    if isinstance(parameter, RangeParameter):
        return parameter.highest
    if parameter.holds_only_numbers:
        return max(parameter.options, key=_number)
    return parameter.options[-1]


def share_of_highest(parameter: Parameter, value: JsonScalar) -> float:
    """1 for the real thing. Labels are taken as evenly spaced, and an unlisted one as 0."""
    if isinstance(parameter, OrdinalParameter) and not parameter.holds_only_numbers:
        position = parameter.position(value)
        return 0.0 if position is None else (position + 1) / len(parameter.values)
    return max(_number(value), 0.0) / _number(highest_value(parameter))


def check_fidelity(parameter: Parameter) -> None:
    if parameter.when:
        raise ValueError("every trial has a fidelity, so it takes no `when`")
    if parameter.context:
        raise ValueError("the search chooses the fidelity, so it cannot be a context too")
    if isinstance(parameter, RangeParameter):
        numbers = [parameter.low, parameter.highest]
    elif isinstance(parameter, OrdinalParameter):
        numbers = list(map(_number, parameter.values)) if parameter.holds_only_numbers else [1]
    else:
        raise ValueError("needs an order, with the real thing last; make the parameter ordinal")
    if min(numbers) < 0 or not max(numbers):
        raise ValueError("counts effort, such as epochs: none below 0, and the highest above it")


def _number(value: JsonScalar) -> float:
    return value if isinstance(value, int | float) else 0.0
