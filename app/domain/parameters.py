"""The parameter types.

A new type subclasses `RangeParameter` or `ListedParameter`, and joins the union `_Types`.
"""

import math
from collections.abc import Mapping
from decimal import ROUND_FLOOR, ROUND_HALF_EVEN, Decimal
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self, cast, get_args

from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from app.domain.base import (
    Flag,
    Integer,
    Label,
    Number,
    ParamValue,
    PositiveCount,
    StrictModel,
    Value,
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
        list[Value], Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True), Tag("<values>")
    ]
    | Annotated[Bounds, Tag("<bounds>")],
    Discriminator(lambda given: "<bounds>" if isinstance(given, dict | Bounds) else "<values>"),
]
_Tolerance = Annotated[
    Annotated[Number, Field(ge=0)] | None,
    Field(description="In production the real value will miss the set one by up to this much."),
]


class _Parameter(StrictModel):
    when: Annotated[dict[Label, Condition], at_most(MAX_PARAMETERS)] | None = None
    """Present only while each named parameter has one of the listed values, or lies in range."""
    context: Flag = False
    """Given, not chosen: asking needs its value in `fixed`, and the model learns across values."""
    fidelity: Flag = False
    """Its highest value is the target fidelity, and lower ones are cheaper approximations."""

    def read(self, value: ParamValue) -> tuple[ParamValue, str | None]:
        """Return the value with this type, and a warning if it could not be suggested.

        Raises `ValueError` for a value that no model could use.
        """
        raise NotImplementedError

    def read_allowed(self, value: ParamValue) -> ParamValue:
        """Return the value with this type. Raises `ValueError` unless it could be suggested."""
        typed, warning = self.read(value)
        if warning:
            raise ValueError(warning)
        return typed

    def narrowed_to(self, value: ParamValue) -> dict[str, Any]:
        """Return the fields that make this parameter a constant with that value."""
        raise NotImplementedError

    def is_active(self, params: Mapping[str, ParamValue]) -> bool:
        """Return whether the conditions hold, given the values of the active parameters."""
        return not self.when or all(
            parent in params and self.is_enabled_by(parent, params[parent]) for parent in self.when
        )

    def is_enabled_by(self, parent: str, value: ParamValue) -> bool:
        """Return whether that value of one parent meets the condition on it."""
        condition = self._conditions[parent]
        if isinstance(condition, Bounds):
            return isinstance(value, int | float) and condition.contains(value)
        return identity(value) in condition

    @cached_property
    def _conditions(self) -> dict[str, set[object] | Bounds]:
        return {
            parent: each if isinstance(each, Bounds) else set(map(identity, each))
            for parent, each in (self.when or {}).items()
        }

    def check_fidelity(self) -> None:
        """Raise `ValueError` if this parameter cannot be the fidelity."""
        if self.when:
            raise ValueError("every trial has a fidelity, so it takes no `when`")
        if self.context:
            raise ValueError("the search chooses the fidelity, so it cannot be a context too")
        if tolerance_of(self):
            raise ValueError("only trials run at a fidelity, so it takes no tolerance")
        lowest, highest = self._fidelity_range()
        if lowest < 0 or not highest:
            raise ValueError("counts effort, such as epochs: none below 0, and the highest above 0")

    def share_of_highest(self, value: ParamValue) -> float:
        """Return a fidelity's value as a share of the target fidelity."""
        return max(value, 0) / self._fidelity_range()[1] if isinstance(value, int | float) else 0.0

    def _fidelity_range(self) -> tuple[float, float]:
        raise ValueError("needs an order, from low to high; make the parameter ordinal")


class RangeParameter(_Parameter):
    """A number between two bounds."""

    is_integer: ClassVar[bool] = False
    is_numeric: ClassVar[bool] = True

    type: str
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
    tolerance: _Tolerance = None

    @property
    def has_guess(self) -> bool:
        return self.guess is not None

    @cached_property
    def highest(self) -> float:
        """`high`, or the last step below it."""
        return self.step_near(self.high, ROUND_FLOOR)

    def step_near(self, number: float, rounding: str = ROUND_HALF_EVEN) -> float:
        """Round a number to `low` plus a whole number of steps, in range or not."""
        if not self.step or (self.step == 1 and self.is_integer and isinstance(number, int)):
            return number
        low, step, given = (Decimal(repr(each)) for each in (self.low, self.step, number))
        near = low + ((given - low) / step).to_integral_value(rounding) * step
        return int(near) if self.is_integer else float(near)

    def read(self, value: ParamValue) -> tuple[ParamValue, str | None]:
        if not isinstance(value, int | float) or isinstance(value, bool):
            raise ValueError(f"{brief(value)} is not a number")
        if self.log and value <= 0:
            raise ValueError(f"{value} has no place on a log scale")
        number = int(value) if self.is_integer else float(value)
        if self.is_integer and number != value:
            raise ValueError(f"{value} is not a whole number")
        on_step = self.step_near(number)
        if isinstance(number, float) and math.isclose(number, on_step, rel_tol=1e-15):
            number = on_step  # 0.1 + 0.2 means the grid's 0.3
        off_step = None if number == on_step else f"{number} lies off the steps of {self.step}"
        return number, self.violation(number) or off_step

    def violation(self, value: ParamValue) -> str | None:
        """Say how a stored value lies outside the range. Being off a step does not count."""
        if isinstance(value, int | float) and self.low <= value <= self.high:
            return None
        return f"{value} lies outside {self.low} to {self.high}"

    def narrowed_to(self, value: ParamValue) -> dict[str, Any]:
        return {"low": value, "high": value}

    def _fidelity_range(self) -> tuple[float, float]:
        return self.low, self.highest

    @model_validator(mode="after")
    def _check_range(self) -> Self:
        if self.low > self.high:
            raise ValueError(f"low ({self.low}) is above high ({self.high})")
        if self.log and self.low <= 0:
            raise ValueError(
                f"a log scale needs low above 0, not {self.low}. Set low to the smallest value "
                "that matters, or drop log. To try 0 as well, list the values in an ordinal "
                "parameter"
            )
        if not math.isfinite(self.high - self.low + 2 * (self.tolerance or 0)):
            raise ValueError("the range from low to high is wider than a float can hold")
        return self


class FloatParameter(RangeParameter):
    """A real number."""

    type: Literal["float"]

    @model_validator(mode="after")
    def _check_step(self) -> Self:
        if self.step and max(abs(self.low), abs(self.high)) / self.step > 1e14:
            raise ValueError(f"step ({self.step}) is finer than a float resolves here; drop it")
        return self


class IntParameter(RangeParameter):
    """A whole number."""

    is_integer = True

    type: Literal["int"]
    low: Integer
    """The lowest value, included."""
    high: Integer
    """The highest value, included. Equal to `low`, it makes a constant."""
    guess: Integer | None = None
    """The value that you would try first."""
    step: PositiveCount | None = 1
    """Take only `low`, `low + step`, and so on."""


class ListedParameter(_Parameter):
    """One of a list of values. A subclass names the list's field, and says if it has an order."""

    is_ordered: ClassVar[bool] = False
    list_field: ClassVar[str] = "choices"

    guess: Value = None
    """The value that you would try first."""

    @property
    def options(self) -> list[ParamValue]:
        return cast(list[ParamValue], getattr(self, self.list_field))

    @cached_property
    def is_numeric(self) -> bool:
        return all(map(is_number, self.options))

    @property
    def has_guess(self) -> bool:
        """Null is a guess only where it is a choice."""
        is_given = "guess" in self.model_fields_set
        return self.guess is not None or (is_given and self.position(None) is not None)

    @cached_property
    def highest(self) -> ParamValue:
        """The largest number, or the last label."""
        return max(cast(list[float], self.options)) if self.is_numeric else self.options[-1]

    def position(self, value: ParamValue) -> int | None:
        """Return the value's index in `options`, if it is listed."""
        return self._positions.get(identity(value))

    @cached_property
    def _positions(self) -> dict[tuple[bool, ParamValue], int]:
        return {identity(option): index for index, option in enumerate(self.options)}

    def read(self, value: ParamValue) -> tuple[ParamValue, str | None]:
        if (position := self.position(value)) is not None:
            return self.options[position], None
        if self.is_ordered and self.is_numeric and is_number(value):
            return value, self.violation(value)
        if isinstance(value, str) and all(isinstance(each, str) for each in self.options):
            hint = nearest_hint(value, map(str, self.options))
        else:
            hint = f"Known: {brief(self.options, 200)}."
        raise ValueError(f"{self.violation(value)}. {hint}")

    def violation(self, value: ParamValue) -> str | None:
        """Say that a stored value is not listed, if so."""
        is_listed = self.position(value) is not None
        return None if is_listed else f"{brief(value)} is not one of the listed values"

    def narrowed_to(self, value: ParamValue) -> dict[str, Any]:
        return {self.list_field: [value]}

    @model_validator(mode="after")
    def _refuse_duplicates(self) -> Self:
        for index, option in enumerate(self.options):
            if self.position(option) != index:
                raise ValueError(f"{brief(option)} is a duplicate; list each value once")
        return self


class OrdinalParameter(ListedParameter):
    """One of a few values whose order matters."""

    is_ordered = True
    list_field = "values"

    type: Literal["ordinal"]
    values: list[Value] = Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True)
    """Numbers or strings, in order."""
    tolerance: _Tolerance = None

    def share_of_highest(self, value: ParamValue) -> float:
        """Labels are taken as evenly spaced, and an unlisted one as 0."""
        if self.is_numeric:
            return super().share_of_highest(value)
        position = self.position(value)
        return 0.0 if position is None else (position + 1) / len(self.values)

    def _fidelity_range(self) -> tuple[float, float]:
        numbers = cast(list[float], self.values) if self.is_numeric else [1.0]
        return min(numbers), max(numbers)

    @model_validator(mode="after")
    def _check_kinds(self) -> Self:
        if not all(is_number(value) or isinstance(value, str) for value in self.values):
            raise ValueError("values must be numbers or strings; use a categorical for others")
        if self.tolerance and not self.is_numeric:
            raise ValueError("tolerance needs values that are all numbers; drop it")
        return self


_Column = Annotated[list[Number | None], Field(fail_fast=True)]


class CategoricalParameter(ListedParameter):
    """One of a few values that have no order."""

    type: Literal["categorical"]
    choices: list[Value] = Field(min_length=1, max_length=MAX_CHOICES, fail_fast=True)
    """JSON scalars or lists, such as `[64, 64]`, returned with their type."""
    descriptors: Annotated[dict[Label, _Column], at_most(MAX_DESCRIPTORS)] | None = None
    """Columns of numbers in the order of `choices`, null for unknown, to tell which are alike."""

    @model_validator(mode="after")
    def _check_descriptors(self) -> Self:
        for name, column in (self.descriptors or {}).items():
            if len(column) != len(self.choices):
                raise ValueError(
                    f"descriptors.{name} has {len(column)} values for {len(self.choices)} choices; "
                    "give one for each, in their order, with null where it is unknown"
                )
        return self


class BoolParameter(ListedParameter):
    """True or false."""

    type: Literal["bool"]
    choices: list[Flag] = Field(default=[False, True], min_length=1, max_length=2)
    """Give one of the two to make a constant."""


def spelled_out(given: Any) -> Any:
    """Return a parameter as an object: a plain list stands for a categorical."""
    return {"type": "categorical", "choices": given} if isinstance(given, list | tuple) else given


_Types = FloatParameter | IntParameter | OrdinalParameter | CategoricalParameter | BoolParameter
_Tagged = Annotated[_Types, Field(discriminator="type")]
Parameter = Annotated[
    _Tagged, BeforeValidator(spelled_out, json_schema_input_type=_Tagged | list[Value])
]
PARAMETER_TYPES = [get_args(each.model_fields["type"].annotation)[0] for each in get_args(_Types)]


def tolerance_of(parameter: _Parameter) -> float:
    """Return the parameter's tolerance; 0 if it has none."""
    return getattr(parameter, "tolerance", None) or 0.0
