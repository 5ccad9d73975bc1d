"""Reading numbers, points and JSON from a command's arguments and a program's output."""

import json
import re
import sys
from collections.abc import Iterable, Mapping
from typing import Any

import click

from quantiler._definition import listed_values
from quantiler._errors import InvalidResult
from quantiler._results import Measurement, parse_measurement
from quantiler._text import format_exact, printable
from quantiler._values import NUMBER

ANSI_ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_NUMBER = re.compile(NUMBER, re.IGNORECASE)
_SEM_SUFFIX = re.compile(r"[ _]sem$", re.IGNORECASE)


def parse_number_or_object(line: str) -> float | dict[str, Any] | None:
    """Parse a line that is one number or one JSON object; return None for any other."""
    line = ANSI_ESCAPE.sub("", line).strip()
    if _NUMBER.fullmatch(line):
        return float(line)
    try:
        return json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None


def parse_result(line: str) -> float | Measurement | dict[str, Any] | None:
    """Parse a number, a JSON object, or a text such as `71 ± 1.5`; return None for any other."""
    found = parse_number_or_object(line)
    return parse_measurement(ANSI_ESCAPE.sub("", line)) if found is None else found


def split_metrics(
    printed: Mapping[str, Any], declared: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any], str | None]:
    """Split a JSON result into its metrics, its `sem` and `censored` as keywords, and its block.

    Those stand beside the metrics as `sem`, `NAME sem`, `NAME_sem`, `censored` and
    `quantiler_block`, unless the study has a metric of that name.
    """
    metrics, options, errors = dict(printed), {}, {}
    for key in printed.keys() - declared.keys():
        if key in ("sem", "censored"):
            options[key] = metrics.pop(key)
        elif (name := _SEM_SUFFIX.sub("", key)) != key and name in printed:
            errors[name] = metrics.pop(key)
    if errors and not isinstance(options.get("sem", {}), dict):
        raise InvalidResult(f"give either sem, or {min(errors)}_sem")
    if errors:
        options["sem"] = options.get("sem", {}) | errors
    block = metrics.pop("quantiler_block", None)
    return metrics, options, None if block is None else format_exact(block)


def parse_assignments(given: Iterable[str], option: str) -> list[tuple[str, str]]:
    """Split each NAME=VALUE at its first `=`, since values such as SMILES hold more."""
    found = []
    for each in given:
        name, equals, value = each.partition("=")
        if not name or not equals:
            raise click.UsageError(printable(f"{option} takes NAME=VALUE, not {each!r}"))
        found.append((name, value))
    return found


def parse_value(text: str) -> Any:
    """Parse a number or other JSON; return any other text as it is."""
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        return text if (number := parse_number_or_object(text)) is None else number


def parse_params(
    given: Iterable[str], option: str, definition: Mapping[str, Any]
) -> dict[str, Any]:
    """Parse NAME=VALUE words or JSON objects. A choice that is text stays text, even of digits."""
    parameters = definition["parameters"]
    found: dict[str, Any] = {}
    for word in given:
        if isinstance(whole := parse_number_or_object(word), dict):
            found |= whole
            continue
        # A name may hold the sign too.
        known = [
            (name, word[len(name) + 1 :]) for name in parameters if word.startswith(f"{name}=")
        ]
        name, text = (sorted(known) or parse_assignments([word], option))[-1]
        is_listed = text in (listed_values(parameters.get(name, {})) or ())
        found[name] = text if is_listed else parse_value(text)
    return found


def parse_points(words: tuple[str, ...], definition: Mapping[str, Any]) -> list[dict[str, Any]]:
    """Parse one point as NAME=VALUE words, or any number of points as JSON."""
    if words == ("-",) or words[0].lstrip().startswith(("{", "[{")):
        return parse_objects(words)
    return [parse_params(words, "a point", definition)]


def parse_objects(words: Iterable[str]) -> list[dict[str, Any]]:
    """Parse words that are each a JSON object, a list of them, or `-` for standard input."""
    found = []
    for word in words:
        try:
            given = json.loads(sys.stdin.buffer.read() if word == "-" else word)
        except (ValueError, RecursionError) as error:
            raise click.UsageError(f"{word[:60]!a} is not JSON: {error}") from None
        found += given if isinstance(given, list) else [given]
    if not all(isinstance(each, dict) for each in found):
        raise click.UsageError("give JSON objects, or a list of them")
    return found
