"""How two definitions differ: for the server, and for people."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from quantiler._text import printable

_MOST_LINES = 20


def _is_same(one: Any, other: Any) -> bool:
    """As on the server, 1 equals 1.0 but not true."""
    texts = (
        json.dumps(json.loads(json.dumps(x), parse_int=float), sort_keys=True) for x in (one, other)
    )
    return next(texts) == next(texts)


def merge_patch(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
    """The JSON merge patch (RFC 7396) that turns one into the other."""
    patch: dict[str, Any] = dict.fromkeys(name for name in old if name not in new)
    for name, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(name), dict):
            if within := merge_patch(old[name], value):
                patch[name] = within
        elif name not in old or not _is_same(old[name], value):
            patch[name] = value
    return patch


def differences(
    old: Mapping[str, Any], new: Mapping[str, Any], paths: list[tuple[str, ...]]
) -> list[str]:
    """A line for each value under these paths that is not the same in both."""
    lines: list[str] = []
    for path in paths:
        one: Any = old
        other: Any = new
        for key in path:
            one, other = (
                each.get(key) if isinstance(each, dict) else None for each in (one, other)
            )
        lines += _changes(".".join(path), one, other)
    rest = [f"and {len(lines) - _MOST_LINES} more"] if len(lines) > _MOST_LINES else []
    return [*map(printable, lines[:_MOST_LINES]), *rest]


def _changes(path: str, old: Any, new: Any) -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            yield from _changes(f"{path}.{key}", old.get(key), new.get(key))
    elif not _is_same(old, new):
        yield f"{path}: from {_brief(old)} to {_brief(new)}"


def _brief(value: Any) -> str:
    text = "nothing" if value is None else json.dumps(value, ensure_ascii=False)
    return text if len(text) <= 200 else f"{text[:200]}..."
