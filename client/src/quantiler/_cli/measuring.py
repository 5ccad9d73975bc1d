"""Where `run` finds each metric: on the clock, by a pattern, or in the last line printed."""

import io
import math
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import click

from quantiler._cli.parsing import ANSI_ESCAPE, parse_result
from quantiler._definition import declared_metrics, reported_goals, reported_metrics
from quantiler._errors import InvalidResult
from quantiler._results import Measurement, by_metric
from quantiler._text import printable
from quantiler._values import without_none

_TIME = "time"
_MAX_LINE = 256 * 1024
_MAX_MATCH = 64 * 1024
_TAIL_BYTES = 4_000
_WHOLE_NUMBER = re.compile(
    r"((?<![\w.-])-)?(\d{1,3}(,\d{3})+(\.\d+)?|\d+[.,]\d+|\.?\d+)([eE][-+]?\d+)?", re.ASCII
)


class Output:
    """What is added to a file from now on: one run's part of a trial's log."""

    def __init__(self, file: Path) -> None:
        file.touch()
        self.file = file
        self._start = self._read_to = file.stat().st_size

    def tail(self) -> str | None:
        """Return the end of the output, or None if there is none."""
        return self._last_bytes(_TAIL_BYTES).decode(errors="replace").strip() or None

    def last_line(self) -> str:
        """Return the last line that is not blank. Progress bars end theirs with a bare return."""
        end = self._last_bytes(_MAX_LINE)
        # The dots keep the tail of an endless line from passing for a number.
        lines = (b"..." + end if len(end) == _MAX_LINE else end).rstrip().splitlines()
        return lines[-1].decode(errors="replace") if lines else ""

    def new_lines(self, has_ended: bool) -> list[str]:
        """Return some of the lines that were added since the last call, in bounded memory."""
        with self._open(self._read_to) as stream:
            lines = (chunk := stream.read(_MAX_LINE)).splitlines(keepends=True)
        is_all_there_is = len(lines) == 1 and (has_ended or len(chunk) == _MAX_LINE)
        if lines and not chunk.endswith((b"\r", b"\n")) and not is_all_there_is:
            lines.pop()  # The rest of it is still to be read.
        self._read_to += sum(map(len, lines))
        return [line.decode(errors="replace") for line in lines]

    def last_match(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        """Find the last match, in overlapping chunks so that output of any size will do."""
        last, overlap = None, ""
        with io.TextIOWrapper(self._open(self._start), "utf-8", "replace") as stream:
            while piece := stream.read(16 * _MAX_MATCH) + stream.readline(_MAX_LINE):
                text = overlap + ANSI_ESCAPE.sub("", piece)
                for match in pattern.finditer(text):
                    last = match
                overlap = text[-_MAX_MATCH:].partition("\n")[2]
        return last

    def _open(self, position: int) -> BinaryIO:
        stream = self.file.open("rb")
        stream.seek(position)
        return stream

    def _last_bytes(self, count: int) -> bytes:
        with self._open(max(self.file.stat().st_size - count, self._start)) as stream:
            return stream.read(count)


class Run:
    """One run of a program, which logs to STEM.out and STEM.err."""

    seconds, status, timed_out = 0.0, 0, False
    failure: str | None = None
    """Why it gives no result, if it has failed."""

    def __init__(self, stem: Path) -> None:
        self.stdout, self.stderr = (Output(stem.with_suffix(each)) for each in (".out", ".err"))

    def tails(self) -> dict[str, str]:
        """Return the ends of its `stdout` and `stderr`, for a trial's metadata."""
        return without_none(stdout=self.stdout.tail(), stderr=self.stderr.tail())


class Measure:
    """Reads a run's metrics. Options that could never give a whole result are refused at once."""

    def __init__(
        self, definition: Mapping[str, Any], is_timed: bool, patterns: Sequence[str], partial: bool
    ) -> None:
        self.partial = partial
        self._definition = definition
        self._patterns = _compile_patterns(patterns, definition)
        reported = reported_metrics(definition)
        left = [name for name in reported if name not in self._patterns]
        self.time_metric = self._choose_time_metric(left) if is_timed else None
        self._from_last_line = [name for name in left if name != self.time_metric]
        unknown = [name for name in self._patterns if name not in reported]
        if unknown and self._from_last_line:
            lacking = self._from_last_line[0]
            raise _usage(
                f"--pattern names {unknown[0]!r}, which is no metric of the study, "
                f"while none names {lacking!r}. Write --pattern '{lacking}=...'"
            )

    def metrics_of(self, run: Run) -> dict[str, Any]:
        """Return the run's metrics by name, or raise `InvalidResult`."""
        found: dict[str, Any] = {} if self.time_metric is None else {self.time_metric: run.seconds}
        found |= {
            name: _match_number(name, pattern, run) for name, pattern in self._patterns.items()
        }
        if not self._from_last_line:
            return found
        outcome = parse_result(line := run.stdout.last_line())
        if outcome is None:
            if self.partial and found:
                return found
            what = f"it was {line[:200]!r}" if line else "nothing was printed"
            why = f"no --pattern names {', '.join(self._from_last_line)}, so " if found else ""
            raise InvalidResult(f"{why}the last line must be a number or a JSON object, but {what}")
        goals = [name for name in reported_goals(self._definition) if name not in found]
        metrics = by_metric(outcome, goals or self._from_last_line) | found
        missing = [name for name in self._from_last_line if name not in metrics]
        has_failed = any(isinstance(x, float) and not math.isfinite(x) for x in metrics.values())
        if missing and not self.partial and not has_failed:
            raise InvalidResult(f"the last line, {line[:200]!r}, lacks {missing[0]!r}")
        return metrics

    def _choose_time_metric(self, left: list[str]) -> str:
        if _TIME in left or not (left or _TIME in self._patterns):
            return _TIME
        if len(left) == 1:
            return left[0]
        raise _usage(
            f"--measure time cannot tell which metric is the time. Call one {_TIME!r} in the "
            "definition, or give a --pattern for every metric but that one"
        )


def _compile_patterns(
    given: Sequence[str], definition: Mapping[str, Any]
) -> dict[str, re.Pattern[str]]:
    metrics = declared_metrics(definition)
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


def _match_number(name: str, pattern: re.Pattern[str], run: Run) -> float | Measurement:
    match = run.stdout.last_match(pattern) or run.stderr.last_match(pattern)
    if match is None:
        raise InvalidResult(
            f"nothing in the output matches {pattern.pattern}, the pattern for {name}"
        )
    text = match[1] or ""
    if not isinstance(value := parse_result(text), float | Measurement):
        hint = " (with LC_ALL=C, most programs print no commas)" if "," in text else ""
        raise InvalidResult(
            f"the pattern for {name} found {text[:200]!r}, which is no number{hint}"
        )
    if whole := _truncated_number(match):
        raise InvalidResult(
            f"the pattern for {name} took only {text!r} of {whole!r}. Let its group take the whole "
            "number, as (\\S+) does, or put what follows or precedes the number in the pattern"
        )
    return value


def _truncated_number(match: re.Match[str]) -> str | None:
    """Return the longer number that the match's group was cut from, as 1.2 is from 1.2e-05.

    A cut is meant if the pattern spells out the text on that side of its group.
    """
    start, end = match.span(1)
    for number in _WHOLE_NUMBER.finditer(match.string, max(start - 40, 0), end + 40):
        is_cut_before = number.start() < start == match.start() < number.end()
        is_cut_after = number.start() < end == match.end() < number.end()
        if is_cut_before or is_cut_after:
            return number[0]
    return None


def _usage(message: str) -> click.UsageError:
    return click.UsageError(printable(message))
