"""The strict model and the scalar types that requests are built from."""

import json
import math
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    PlainSerializer,
    PlainValidator,
    model_validator,
)
from pydantic.json_schema import WithJsonSchema
from pydantic_core import PydanticKnownError

from app.domain.errors import brief, nearest_hint
from app.domain.limits import (
    MAX_INTEGER,
    MAX_NAME_LENGTH,
    MAX_NESTING,
    MAX_PARAMETERS,
    MAX_TEXT_LENGTH,
)

JsonScalar = str | int | float | bool | None
ParamValue = JsonScalar | list[Any]
"""A parameter's value. Only a categorical's can be a list."""
Params = dict[str, ParamValue]


class StrictModel(BaseModel):
    """Refuses unknown fields, naming the nearest known one. Field docstrings reach OpenAPI."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_fields(cls, data: Any) -> Any:
        if isinstance(data, dict) and cls.model_config.get("extra") == "forbid":
            known = cls.model_fields
            for name in data:
                if name not in known:
                    raise ValueError(f"unknown field {brief(name)}. {nearest_hint(name, known)}")
        return data


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def identity(value: ParamValue) -> tuple[bool, Any]:
    """Return a hashable key under which `1` equals `1.0` but not `true`, as in JSON."""
    if isinstance(value, list):
        return False, tuple(map(identity, value))
    return isinstance(value, bool), value


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("must not contain a NUL character")
    return text


def check_scalar(value: object) -> JsonScalar:
    if isinstance(value, str):
        if len(value) > MAX_TEXT_LENGTH:
            raise ValueError(f"must have at most {MAX_TEXT_LENGTH} characters")
        return _without_nul(value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("must be a finite number")
    if isinstance(value, int) and abs(value) > MAX_INTEGER:
        raise ValueError("must lie within ±2^53; send a larger integer as a string")
    if value is None or isinstance(value, int | float):
        return value
    raise ValueError("must be a string, a number, true, false or null")


def check_value(value: object, depth: int = 0) -> ParamValue:
    """Return a scalar or a list of such values, or raise `ValueError`."""
    if isinstance(value, dict):
        raise ValueError("must be a string, a number, true, false, null or a list, not an object")
    if not isinstance(value, list | tuple):
        return check_scalar(value)
    if depth == MAX_NESTING:
        raise ValueError(f"is nested more than {MAX_NESTING} levels deep")
    items = [check_value(each, depth + 1) for each in value[:MAX_TEXT_LENGTH]]
    if len(json.dumps(items)) > MAX_TEXT_LENGTH:
        raise ValueError(f"a list must have at most {MAX_TEXT_LENGTH} characters as JSON")
    return items


def at_most(count: int) -> BeforeValidator:
    """A bound on an object's size that, unlike `max_length`, is checked before its items are."""

    def check(given: object) -> object:
        if isinstance(given, dict) and len(given) > count:
            facts = {"field_type": "Object", "max_length": count, "actual_length": len(given)}
            raise PydanticKnownError("too_long", facts)
        return given

    return BeforeValidator(check)


def whole(value: object) -> object:
    """Return 8.0 as 8, since JSON has one number type."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


Scalar = Annotated[
    JsonScalar,
    PlainValidator(check_scalar),
    # The union's own serializer would write `true` as `1`.
    PlainSerializer(lambda value: value, return_type=Any),
    WithJsonSchema({"type": ["string", "number", "boolean", "null"]}),
]
Value = Annotated[
    ParamValue,
    PlainValidator(lambda value: check_value(value)),
    PlainSerializer(lambda value: value, return_type=Any),
    WithJsonSchema({"type": ["string", "number", "boolean", "null", "array"], "items": {}}),
]
GivenParams = Annotated[dict[str, Value], at_most(MAX_PARAMETERS)]
Number = Annotated[float, Field(strict=True, allow_inf_nan=False)]
Integer = Annotated[
    int, Field(strict=True, ge=-MAX_INTEGER, le=MAX_INTEGER), BeforeValidator(whole)
]
Count = Annotated[int, Field(strict=True, ge=0, le=MAX_INTEGER), BeforeValidator(whole)]
PositiveCount = Annotated[int, Field(strict=True, ge=1, le=MAX_INTEGER), BeforeValidator(whole)]
Flag = Annotated[bool, Field(strict=True)]
Text = Annotated[str, Field(max_length=MAX_TEXT_LENGTH), AfterValidator(_without_nul)]
Label = Annotated[
    str, Field(min_length=1, max_length=MAX_NAME_LENGTH), AfterValidator(_without_nul)
]
