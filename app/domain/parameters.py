"""The four parameter types, and the conditions that switch a parameter on."""

import math
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Literal, Self

from pydantic import Discriminator, Field, Tag, model_validator

from app.domain.base import (
    Flag,
    Integer,
    JsonScalar,
    Label,
    Number,
    PositiveCount,
    Scalar,
    StrictModel,
    at_most,
    identity,
    is_number,
)
from app.domain.errors import brief, nearest_hint
from app.domain.limits import MAX_CHOICES, MAX_DESCRIPTORS, MAX_PARAMETERS


class Bounds(StrictModel):
    """A closed range, open on a side that is left out."""

    min: Number | None = None
    """The lowest value allowed."""
    max: Number | None = None
    """The highest value allowed."""

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError(f"min ({self.min}) is above max ({self.max})")
        return self

    def contains(self, value: float) -> bool:
        return (self.min is None or value >= self.min) and (self.max is None or value <= self.max)


Condition = Annotated[
    Annotated[
        list[Scalar], Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True), Tag("<values>")
    ]
    | Annotated[Bounds, Tag("<bounds>")],
    Discriminator(lambda given: "<bounds>" if isinstance(given, dict | Bounds) else "<values>"),
]


class _Parameter(StrictModel):
    when: Annotated[dict[Label, Condition], at_most(MAX_PARAMETERS)] | None = None
    """Present only while each named parameter has one of the listed values, or lies in range."""
    context: Flag = False
    """Given, not chosen: asking needs its value in `fixed`, and the model learns across values."""
    fidelity: Flag = False
    """Its highest value is the real thing, and lower ones are cheap previews."""

    def is_active(self, params: Mapping[str, JsonScalar]) -> bool:
        """Whether the conditions hold, given the values of the active parameters."""
        return not self.when or all(
            parent in params and _holds(condition, params[parent])
            for parent, condition in self._conditions.items()
        )

    @cached_property
    def _conditions(self) -> dict[str, set[object] | Bounds]:
        return {
            parent: each if isinstance(each, Bounds) else set(map(identity, each))
            for parent, each in (self.when or {}).items()
        }


def _holds(condition: set[object] | Bounds, value: JsonScalar) -> bool:
    if isinstance(condition, Bounds):
        return isinstance(value, int | float) and condition.contains(value)
    return identity(value) in condition


def _check_range(low: float, high: float, log: bool) -> None:
    if low > high:
        raise ValueError(f"low ({low}) is above high ({high})")
    if log and low <= 0:
        raise ValueError(
            f"a log scale needs low above 0, not {low}. Set low to the smallest value that "
            "matters, or drop log. To try 0 as well, list the values in an ordinal parameter"
        )
    if not math.isfinite(high - low):
        raise ValueError("the range from low to high is wider than a float can hold")


class FloatParameter(_Parameter):
    """A real number."""

    type: Literal["float"]
    low: Number
    """The lowest value, included."""
    high: Number
    """The highest value, included. Equal to `low`, it makes a constant."""
    guess: Number | None = None
    """The value that you would try first."""
    log: Flag = False
    """Search on a logarithmic scale."""
    step: Annotated[Number, Field(gt=0)] | None = None
    """Take only `low`, `low + step`, and so on."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_range(self.low, self.high, self.log)
        if self.step and max(abs(self.low), abs(self.high)) / self.step > 1e14:
            raise ValueError(f"step ({self.step}) is finer than a float resolves here; drop it")
        return self

    @property
    def has_guess(self) -> bool:
        return self.guess is not None

    @cached_property
    def highest(self) -> float:
        """`high`, or the last step below it."""
        if not self.step:
            return self.high
        low, high, step = (Decimal(repr(each)) for each in (self.low, self.high, self.step))
        return float(low + (high - low) // step * step)


class IntParameter(_Parameter):
    """A whole number."""

    type: Literal["int"]
    low: Integer
    """The lowest value, included."""
    high: Integer
    """The highest value, included. Equal to `low`, it makes a constant."""
    guess: Integer | None = None
    """The value that you would try first."""
    log: Flag = False
    """Search on a logarithmic scale."""
    step: PositiveCount | None = 1
    """Take only `low`, `low + step`, and so on."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _check_range(self.low, self.high, self.log)
        return self

    @property
    def has_guess(self) -> bool:
        return self.guess is not None

    @property
    def highest(self) -> int:
        """`high`, or the last step below it."""
        return self.high - (self.high - self.low) % (self.step or 1)


class _ListedParameter(_Parameter):
    guess: Scalar = None
    """The value that you would try first."""

    @property
    def options(self) -> list[JsonScalar]:
        raise NotImplementedError

    @property
    def has_guess(self) -> bool:
        """Null is a guess only where it is a choice."""
        is_given = "guess" in self.model_fields_set
        return self.guess is not None or (is_given and self.position(None) is not None)

    @cached_property
    def _positions(self) -> dict[tuple[bool, JsonScalar], int]:
        return {identity(option): index for index, option in enumerate(self.options)}

    @cached_property
    def holds_only_numbers(self) -> bool:
        return all(map(is_number, self.options))

    def position(self, value: JsonScalar) -> int | None:
        return self._positions.get(identity(value))

    @model_validator(mode="after")
    def _refuse_duplicates(self) -> Self:
        for index, option in enumerate(self.options):
            if self.position(option) != index:
                raise ValueError(f"{brief(option)} is a duplicate; list each value once")
        return self


class OrdinalParameter(_ListedParameter):
    """One of a few values whose order matters."""

    type: Literal["ordinal"]
    values: list[Scalar] = Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True)
    """Numbers or strings, in order."""

    @property
    def options(self) -> list[JsonScalar]:
        return self.values

    def with_options(self, options: list[JsonScalar]) -> "OrdinalParameter":
        """A bare parameter of this type, unchecked."""
        return OrdinalParameter.model_construct(type=self.type, values=options)

    @model_validator(mode="after")
    def _check_kinds(self) -> Self:
        if not all(is_number(value) or isinstance(value, str) for value in self.values):
            raise ValueError("values must be numbers or strings; use a categorical for others")
        return self


_Column = Annotated[list[Number | None], Field(fail_fast=True)]


class CategoricalParameter(_ListedParameter):
    """One of a few values that have no order."""

    type: Literal["categorical"]
    choices: list[Scalar] = Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True)
    """JSON scalars, returned with their type."""
    descriptors: Annotated[dict[Label, _Column], at_most(MAX_DESCRIPTORS)] | None = None
    """Columns of numbers in the order of `choices`, null for unknown, to tell which are alike."""

    @property
    def options(self) -> list[JsonScalar]:
        return self.choices

    def with_options(self, options: list[JsonScalar]) -> "CategoricalParameter":
        """A bare parameter of this type, unchecked."""
        return CategoricalParameter.model_construct(type=self.type, choices=options)

    @model_validator(mode="after")
    def _check_descriptors(self) -> Self:
        for name, column in (self.descriptors or {}).items():
            if len(column) != len(self.choices):
                raise ValueError(
                    f"descriptors.{name} has {len(column)} values for {len(self.choices)} choices; "
                    "give one for each, in their order, with null where it is unknown"
                )
        return self


RangeParameter = FloatParameter | IntParameter
ListedParameter = OrdinalParameter | CategoricalParameter
Parameter = Annotated[RangeParameter | ListedParameter, Field(discriminator="type")]


def is_numeric(parameter: Parameter) -> bool:
    return isinstance(parameter, RangeParameter) or parameter.holds_only_numbers


def parents_first(parameters: Mapping[str, Parameter]) -> list[str]:
    """The names, ordered so that each follows those that its `when` mentions."""
    parents: dict[str, Iterable[str]] = {name: each.when or () for name, each in parameters.items()}
    try:
        return list(TopologicalSorter(parents).static_order())
    except CycleError as error:
        cycle = " -> ".join(error.args[1])
        raise ValueError(f"the `when` conditions form a cycle: {cycle}") from None


def check_conditions(parameters: Mapping[str, Parameter]) -> None:
    for name, parameter in parameters.items():
        for parent, condition in (parameter.when or {}).items():
            where = f"parameters.{name}.when"
            if parent not in parameters:
                hint = nearest_hint(parent, parameters)
                raise ValueError(f"{where}: unknown parameter {brief(parent)}. {hint}")
            if problem := _condition_problem(parameters[parent], condition):
                raise ValueError(f"{where}.{parent}: {problem}")
    parents_first(parameters)


def _condition_problem(parent: Parameter, condition: list[JsonScalar] | Bounds) -> str | None:
    if isinstance(condition, Bounds):
        if condition.min is None and condition.max is None:
            return "give min, max or both"
        return None if is_numeric(parent) else "min and max need a numeric parameter; list values"
    for value in condition:
        if isinstance(parent, RangeParameter):
            if not is_number(value):
                return f"{brief(value)} is not a number"
        elif parent.position(value) is None:
            return f"{brief(value)} is not one of that parameter's values"
    return None
