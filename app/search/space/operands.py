"""What names and literals mean beside each operator. Misuse raises `ParseError`."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import cast

from app.domain.base import ParamValue, identity, is_number
from app.domain.errors import brief, nearest_hint
from app.domain.parameters import ListedParameter, Parameter, RangeParameter
from app.search.space.expressions import (
    Column,
    Comparison,
    Constant,
    Junction,
    Lookup,
    Node,
    Predicate,
)

_NO_NUMBER = -1e300
"""A label in an equality with a number, which it then fails without being undefined."""


class ParseError(Exception):
    """What is wrong with an expression; `offset` counts characters from 0, where it is known."""

    def __init__(self, cause: str, offset: int | None = None) -> None:
        super().__init__(cause)
        self.offset = offset


@dataclass(frozen=True)
class Listed:
    """An ordinal or categorical parameter, whose values need not be numbers."""

    name: str
    column: int
    parameter: ListedParameter

    def lookup(self, function: Callable[[ParamValue], float], inactive: float = 0) -> Lookup:
        """Return the expression for a function of its value."""
        return Lookup(self.column, self.parameter.options, function, inactive)

    def position(self, value: ParamValue) -> int:
        """Return the place of a value that the text names. It must be listed."""
        if (position := self.parameter.position(value)) is None:
            hint = nearest_hint(str(value), map(str, self.parameter.options))
            raise ParseError(f"{brief(value)} is not a value of {brief(self.name)}. {hint}")
        return position

    def rank(self, value: ParamValue) -> float:
        """Return a value's place in the order. One that is no longer listed has none."""
        position = self.parameter.position(value)
        return math.nan if position is None else position


@dataclass(frozen=True)
class Literal:
    """A string, `true`, `false`, `null` or a list."""

    value: ParamValue


Operand = Node | Listed | Literal


def operands_of(parameters: Mapping[str, Parameter]) -> dict[str, Operand]:
    """Return what each parameter's name stands for."""
    return {
        name: Column(column, is_integer=each.is_integer, is_conditional=bool(each.when))
        if isinstance(each, RangeParameter)
        else Listed(name, column, each)
        for column, (name, each) in enumerate(parameters.items())
    }


def as_number(operand: Operand) -> Node:
    """Return it for arithmetic: true is 1, false is 0, and any other label is undefined."""
    if isinstance(operand, Node):
        return operand
    if isinstance(operand, Literal):
        if isinstance(operand.value, bool):
            return Constant(float(operand.value))
        raise ParseError(
            f"{brief(operand.value)} is not a number; a name goes bare or in `backticks`"
        )
    if not any(isinstance(each, int | float) for each in operand.parameter.options):
        raise ParseError(
            f"{brief(operand.name)} has no numeric values; compare it with a quoted one"
        )
    return operand.lookup(lambda value: value if isinstance(value, int | float) else math.nan)


def list_of(items: Sequence[Operand]) -> Literal:
    """Return a list that is written out, to compare with a choice that is one."""
    values: list[ParamValue] = []
    for item in items:
        if not isinstance(item, Literal | Constant):
            raise ParseError("a list that is compared with a choice may hold only plain values")
        values.append(item.value if isinstance(item, Literal) else item.number)
    return Literal(values)


def as_predicate(operand: Operand) -> Predicate:
    """Return it as a condition. A parameter of true and false may stand alone."""
    if isinstance(operand, Predicate):
        return operand
    if isinstance(operand, Listed) and all(x in (0, 1) for x in operand.parameter.options):
        return Comparison(as_number(operand), "==", Constant(1.0))
    raise ParseError("expected a condition, such as a + b <= 1")


def compare(left: Operand, relation: str, right: Operand) -> Predicate:
    """Return `left relation right`. The labels of an ordinal compare by their order."""
    if isinstance(left, Constant | Literal) and isinstance(right, Constant | Literal):
        raise ParseError("neither side is a parameter; a name goes bare or in `backticks`")
    for one, other in ((left, right), (right, left)):
        if not isinstance(one, Listed):
            continue
        if relation in ("==", "!=") and (equal := _equality(one, other)):
            return equal if relation == "==" else equal.negated()
        if one.parameter.is_ordered and isinstance(other, Literal):
            places, place = one.lookup(one.rank, -1), Constant(float(one.position(other.value)))
            first, second = (places, place) if one is left else (place, places)
            return Comparison(first, relation, second)
    return Comparison(as_number(left), relation, as_number(right))


def among(operand: Operand, items: Sequence[Operand]) -> Predicate:
    """Return `operand in items`."""
    if isinstance(operand, Listed) and all(isinstance(item, Literal) for item in items):
        return _one_of(operand, [item.value for item in items if isinstance(item, Literal)])
    return Junction([compare(operand, "==", item) for item in items], every=False)


def _equality(listed: Listed, other: Operand) -> Predicate | None:
    """Return an equality that goes by type as well; None where plain numbers will do."""
    if isinstance(other, Literal):
        return _one_of(listed, [other.value])
    if isinstance(other, Listed) and not listed.parameter.is_numeric:
        ids = defaultdict[object, int](count().__next__)
        own = listed.lookup(lambda value: ids[identity(value)], -2)
        return Comparison(own, "==", other.lookup(lambda value: ids[identity(value)], -1))
    if not any(map(is_number, listed.parameter.options)):
        return None
    numbers = listed.lookup(lambda value: cast(float, value) if is_number(value) else _NO_NUMBER)
    return Comparison(numbers, "==", as_number(other))


def _one_of(listed: Listed, values: Sequence[ParamValue]) -> Predicate:
    positions = set(map(listed.position, values))
    is_among = listed.lookup(lambda value: listed.parameter.position(value) in positions)
    return Comparison(is_among, "==", Constant(1.0))
