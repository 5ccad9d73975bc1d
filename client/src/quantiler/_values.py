"""Python's, NumPy's and PyTorch's values as JSON, without importing the libraries."""

import math
import reprlib
from collections.abc import Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

from quantiler._text import sendable


def _unwrapped(value: Any) -> Any:
    """The Python value inside an array, a tensor or one of their scalars."""
    if not hasattr(value, "tolist") and callable(getattr(value, "numpy", None)):
        value = value.numpy()
    return value.tolist() if callable(getattr(value, "tolist", None)) else value


def plain(value: Any) -> Any:
    """The value in JSON's types. What JSON lacks (a path, a date, NaN) becomes text."""
    value = _unwrapped(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, Real | Decimal):
        return float(value) if math.isfinite(value) else str(float(value))
    if isinstance(value, Mapping):
        return {sendable(str(name)): plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(each) for each in value]
    return sendable(value if isinstance(value, str) else str(value))


def number(value: Any) -> float | None:
    """The one number that the value is or holds, which may be NaN; else None."""
    value = _unwrapped(value)
    while isinstance(value, list) and len(value) == 1:
        value = _unwrapped(value[0])
    if isinstance(value, str | bytes):
        return None
    try:
        return float(value)
    except OverflowError:
        return math.inf
    except (TypeError, ValueError):
        return None


def is_blank(value: Any) -> bool:
    """None or NaN, as in an empty cell of a table."""
    found = number(value)
    return value is None or (found is not None and math.isnan(found))


def without_none(**values: Any) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}


def points_in(given: Any) -> list[dict[str, Any]]:
    """Several points, one, or the rows of a DataFrame, in which NaN is an inactive parameter."""
    if isinstance(given, Mapping):
        return [dict(given)]
    if not hasattr(given, "columns"):
        return list(given)
    rows = given.to_dict("records")
    return [{k: v for k, v in row.items() if v is None or not is_blank(v)} for row in rows]


def named(outcome: Any, goals: list[str]) -> dict[str, Any]:
    """An outcome by metric name, from a mapping, a number, or one number for each goal."""
    if isinstance(outcome, Mapping):
        return {str(name): value for name, value in outcome.items()}
    outcome = _unwrapped(outcome)
    values: Iterable[Any] = outcome if isinstance(outcome, list | tuple) else [outcome]
    numbers = [number(each) for each in values]
    if len(numbers) != len(goals) or None in numbers:
        wanted = "a number" if len(goals) == 1 else f"a number for each of {', '.join(goals)}"
        raise TypeError(f"a result is {wanted}, or a dict of metrics, not {reprlib.repr(outcome)}")
    return dict(zip(goals, numbers, strict=True))
