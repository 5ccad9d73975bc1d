"""Escaping and formatting of users' text, and the client's logger."""

import json
import logging
import re
from collections.abc import Mapping
from typing import Any

# Control characters, the marks that reverse a line, and the surrogates that UTF-8 lacks.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_UNSENDABLE = re.compile("[\x00\ud800-\udfff]")
_TAIL_LINES, _TAIL_WIDTH = 20, 500


def _escaped(match: re.Match[str]) -> str:
    return ascii(match[0])[1:-1]


def printable(text: str) -> str:
    """Return the text on one line, with its control characters escaped."""
    return _UNPRINTABLE.sub(_escaped, text)


def printable_lines(text: str) -> str:
    """Escape control characters other than line breaks."""
    return "\n".join(map(printable, text.split("\n")))


def sendable(text: str) -> str:
    """Escape NUL and lone surrogates, which the server cannot store."""
    return _UNSENDABLE.sub(_escaped, text)


def format_exact(value: Any) -> str:
    """Format a value without rounding: a string as it is, anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def rounded(value: Any) -> str:
    """Format a value for people, with six significant digits."""
    if isinstance(value, list):
        return f"[{', '.join(map(rounded, value))}]"
    return f"{value:.6g}" if isinstance(value, float) else format_exact(value)


def format_params(values: Mapping[str, Any]) -> str:
    """Format parameters or metrics as `name=value` words."""
    return " ".join(f"{name}={rounded(value)}" for name, value in values.items())


def format_output(metadata: Mapping[str, Any]) -> str:
    """Format the last lines of the `stdout` and `stderr` in a trial's metadata."""
    lines = []
    for name in ("stdout", "stderr"):
        text = str(metadata.get(name) or "")
        is_binary = text.count("\ufffd") * 4 > len(text)  # As a compressor's output is.
        tail = ["(not text)"] if is_binary else text.splitlines()[-_TAIL_LINES:]
        lines += [f"  {name}: {line[-_TAIL_WIDTH:]}" for line in tail]
    return "\n".join(lines)


def _make_printable(record: logging.LogRecord) -> bool:
    record.msg, record.args = printable_lines(record.getMessage()), ()
    return True


log = logging.getLogger("quantiler")
log.addFilter(_make_printable)


def log_warnings(*answers: Mapping[str, Any], field: str = "warnings") -> None:
    """Log the `warnings` that the server's answers carry."""
    for answer in answers:
        for warning in answer.get(field) or ():
            log.warning("%s", warning)
