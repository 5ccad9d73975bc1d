"""Other frameworks allow any object as a choice; the server knows each by a JSON scalar."""

import math
import re
from collections.abc import Sequence
from typing import Any

from quantiler._values import plain

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_LARGEST_INTEGER = 2**53


def _label(choice: Any) -> Any:
    value = plain(choice) if hasattr(choice, "tolist") else choice
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, int) and abs(value) <= _LARGEST_INTEGER:
        return value
    if isinstance(value, float) and math.isfinite(value):
        return value
    # Without its address, an object has the same label in every process.
    return getattr(value, "__qualname__", None) or _ADDRESS.sub("", repr(value))[:200]


def _key(label: Any) -> tuple[bool, Any]:
    """As on the server, 1 equals 1.0 but not true."""
    return isinstance(label, bool), label


def labels(choices: Sequence[Any]) -> list[Any]:
    """One distinct scalar for each choice: the choice itself, where it is one."""
    found: dict[tuple[bool, Any], Any] = {}
    for index, choice in enumerate(choices):
        label = _label(choice)
        if _key(label) in found:
            label = f"{label} #{index}"
        found[_key(label)] = label
    return list(found.values())


def position(label: Any, among: Sequence[Any]) -> int | None:
    return next((index for index, each in enumerate(among) if _key(each) == _key(label)), None)


def index_of(value: Any, choices: Sequence[Any]) -> int | None:
    """Where the user's own value stands among the choices: the very object, or one like it."""
    same = (index for index, each in enumerate(choices) if each is value)
    return next(same, position(_label(value), [_label(each) for each in choices]))
