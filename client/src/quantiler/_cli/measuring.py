"""Where `run` finds each metric: on the clock, by a pattern, or in the last line printed."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import click

from quantiler import _definition
from quantiler._cli.printed import Output, outcome_in
from quantiler._text import printable
from quantiler._values import named

_TIME = "time"


class NoResult(Exception):
    """A run gave no result. The text is the trial's reason for failing."""


class Run(NamedTuple):
    seconds: float
    last_line: str
    stdout: Output
    stderr: Output


class Measure:
    """Refuses, before any trial is spent, options that could never give a whole result."""

    def __init__(
        self, definition: Mapping[str, Any], is_timed: bool, patterns: Sequence[str], partial: bool
    ) -> None:
        self.partial = partial
        self._definition = definition
        self._patterns = _compiled(patterns, definition)
        reported = _definition.reported(definition)
        left = [name for name in reported if name not in self._patterns]
        self.time_metric = self._name_for_time(left) if is_timed else None
        self._left = [name for name in left if name != self.time_metric]
        unknown = [name for name in self._patterns if name not in reported]
        if unknown and self._left:
            raise _usage(
                f"--pattern names {unknown[0]!r}, which is no metric of the study, "
                f"while none names {self._left[0]!r}. Write --pattern '{self._left[0]}=...'"
            )

    @property
    def needs_last_line(self) -> bool:
        return bool(self._left)

    def metrics_of(self, run: Run) -> dict[str, Any]:
        found = {} if self.time_metric is None else {self.time_metric: run.seconds}
        found |= {name: _matched(name, pattern, run) for name, pattern in self._patterns.items()}
        if not self.needs_last_line:
            return found
        outcome = outcome_in(run.last_line)
        if outcome is None:
            if self.partial and found:
                return found
            what = f"it was {run.last_line[:200]!r}" if run.last_line else "nothing was printed"
            why = f"no --pattern names {', '.join(self._left)}, so " if found else ""
            raise NoResult(f"{why}the last line must be a number or a JSON object, but {what}")
        goals = [name for name in _definition.reported_goals(self._definition) if name not in found]
        try:
            return named(outcome, goals or self._left) | found
        except TypeError as error:
            raise NoResult(error) from None

    def _name_for_time(self, left: list[str]) -> str:
        if _TIME in left or not (left or _TIME in self._patterns):
            return _TIME
        if len(left) == 1:
            return left[0]
        raise _usage(
            f"--measure time cannot tell which metric is the time. Call one {_TIME!r} in the "
            "definition, or give a --pattern for every metric but that one"
        )


def _compiled(given: Sequence[str], definition: Mapping[str, Any]) -> dict[str, re.Pattern[str]]:
    metrics = _definition.metrics(definition)
    patterns = {}
    for word in given:
        known = (name for name in metrics if word.startswith(f"{name}="))
        name = max(known, key=len, default=word.partition("=")[0])
        text = word[len(name) + 1 :]
        if not name or not text:
            raise _usage(f"--pattern takes NAME=REGEX, such as 'loss=loss: (\\S+)', not {word!r}")
        if name in patterns:
            raise _usage(f"--pattern names {name!r} twice")
        if metrics.get(name, {}).get("formula"):
            raise _usage(f"--pattern names {name!r}, which its formula gives")
        try:
            patterns[name] = re.compile(text, re.MULTILINE)
        except (re.error, OverflowError, RecursionError) as error:
            raise _usage(f"--pattern for {name!r} is no regular expression: {error}") from None
        if not patterns[name].groups:
            raise _usage(f"--pattern for {name!r} needs a group, (...), around the number")
    return patterns


def _matched(name: str, pattern: re.Pattern[str], run: Run) -> float:
    match = run.stdout.last_match(pattern) or run.stderr.last_match(pattern)
    if match is None:
        raise NoResult(f"nothing in the output matches {pattern.pattern}, the pattern for {name}")
    text = match[1] or ""
    if not isinstance(value := outcome_in(text), float):
        hint = " (with LC_ALL=C, most programs print no commas)" if "," in text else ""
        raise NoResult(f"the pattern for {name} found {text[:200]!r}, which is no number{hint}")
    return value


def _usage(message: str) -> click.UsageError:
    return click.UsageError(printable(message))
