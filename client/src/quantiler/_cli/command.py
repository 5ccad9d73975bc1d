"""One trial as one or several runs of a command."""

import json
import os
import signal
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from quantiler import _definition, _results
from quantiler._cli import system
from quantiler._cli.measuring import Measure, NoResult, Run
from quantiler._cli.printed import Lines, Output, outcome_in
from quantiler._cli.template import Template
from quantiler._errors import QuantilerError, TrialStopped
from quantiler._text import log
from quantiler._trial import Trial
from quantiler._values import without_none

GRACE_SECONDS = 5.0
_POLL_SECONDS = 0.1


class _Running:
    """A process and its clock. A thread waits for it, since polling would blur its time.

    That thread starts it too. In the main one, a signal could raise before the process is noted.
    """

    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._launch = Future[system.Process]()
        self._ended: float | None = None
        self.status: int | None = None
        self.has_ended = threading.Event()

    @property
    def seconds(self) -> float:
        return (self._ended or time.perf_counter()) - self._started

    def start(self, words: list[str], **options: Any) -> None:
        arguments = words, options
        threading.Thread(None, self._run, "quantiler-clock", arguments, daemon=True).start()
        self._launch.result()

    def end(self) -> None:
        never_ran = self._launch.cancel() or self._launch.exception()
        if not never_ran and not self.has_ended.is_set():
            system.SYSTEM.end(self._launch.result(), GRACE_SECONDS)
            self.has_ended.wait()

    def _run(self, words: list[str], options: dict[str, Any]) -> None:
        if not self._launch.set_running_or_notify_cancel():
            return
        self._started = time.perf_counter()
        try:
            process = system.SYSTEM.start(words, **options)
        except Exception as error:
            self._launch.set_exception(error)
            return
        self._launch.set_result(process)
        status = process.wait()
        self._ended, self.status = time.perf_counter(), status
        self.has_ended.set()


@dataclass(frozen=True)
class Command:
    template: Template
    measure: Measure
    time_limit: float | None
    logs: Path | None
    repeats: int
    warmup: int

    def evaluate(self, trial: Trial) -> dict[str, Any] | None:
        # Files, not pipes: a chatty program cannot block, nor a leftover child hold us up.
        try:
            with self._log_files(trial) as files:
                bodies = []
                for index in range(self.warmup + self.repeats):
                    stdout, stderr = map(Output, files)
                    body = self._once(trial, stdout, stderr, is_first=index == self.warmup)
                    if body is None or "failed" in body:
                        return body
                    bodies.append(body)
                return _median(bodies[self.warmup :])
        except OSError as error:
            raise QuantilerError(f"cannot keep the command's output: {error}") from None

    @contextmanager
    def _log_files(self, trial: Trial) -> Iterator[tuple[Path, Path]]:
        with tempfile.TemporaryDirectory(
            prefix="quantiler-", ignore_cleanup_errors=True
        ) as scratch:
            folder = self.logs or Path(scratch)
            folder.mkdir(parents=True, exist_ok=True)
            yield folder / f"{trial.number}.out", folder / f"{trial.number}.err"

    def _once(
        self, trial: Trial, stdout: Output, stderr: Output, is_first: bool
    ) -> dict[str, Any] | None:
        definition, time_metric = trial._study._fields, self.measure.time_metric
        running = _Running()
        try:
            try:
                self._start(running, trial, stdout.file, stderr.file)
                with stdout.open() as stream:
                    last_line = self._watch(trial, running, Lines(stream), is_first)
            finally:
                running.end()
            if last_line is None:
                return None
            _check_status(running.status or 0)
            metrics = self.measure.metrics_of(Run(running.seconds, last_line, stdout, stderr))
            body = _results.result(metrics, definition, self.measure.partial)
        except NoResult as error:
            body = _results.failure(str(error))
            if time_metric and time_metric == definition.get("cost"):
                body["metrics"] = {time_metric: running.seconds}
        if "failed" not in body:
            return body
        return _results.with_metadata(body, without_none(stdout=stdout.end(), stderr=stderr.end()))

    def _start(self, running: _Running, trial: Trial, stdout: Path, stderr: Path) -> None:
        words = self.template.fill(trial.params, trial.number)
        if not words:
            raise QuantilerError("the command is empty without its inactive parameters")
        environment = {
            "PYTHONUNBUFFERED": "1",
            **os.environ,
            "QUANTILER_STUDY": trial._study.id,
            "QUANTILER_TRIAL": str(trial.number),
            "QUANTILER_PARAMS": json.dumps(trial.params),
        }
        with stdout.open("ab") as out, stderr.open("ab") as err:
            try:
                running.start(
                    words, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment
                )
            except (OSError, ValueError) as error:
                cause = getattr(error, "strerror", None) or error
                hint = " No shell reads it: give each word apart." if " " in words[0] else ""
                raise QuantilerError(f"cannot start {words[0]!r}: {cause}.{hint}") from None

    def _watch(self, trial: Trial, running: _Running, output: Lines, is_first: bool) -> str | None:
        """The last line printed, or None if the trial is no longer wanted."""
        goals = _definition.goals(trial._study._fields)
        # Reading along would disturb a timing, and progress cannot tell the time anyway.
        reads_along = is_first and self.measure.time_metric not in goals
        last_line = ""
        while True:
            has_ended = running.has_ended.is_set()
            reads = reads_along or (has_ended and self.measure.needs_last_line)
            lines = output.read(to_the_end=has_ended) if reads else None
            for line in lines or ():
                last_line = line
                if reads_along:
                    _pass_on_progress(trial, line)
            if trial._must_stop and (not has_ended or trial.state == "stopped"):
                return None
            if not has_ended and self.time_limit and running.seconds > self.time_limit:
                raise NoResult(f"passed the time limit of {self.time_limit:g} s")
            if lines is None and has_ended:
                return last_line
            if lines is None:
                running.has_ended.wait(_POLL_SECONDS)


def _pass_on_progress(trial: Trial, line: str) -> None:
    if '"step"' not in line or not isinstance(report := outcome_in(line), dict):
        return
    step = report.pop("step", None)
    if type(step) is int and report.keys() >= set(_definition.reported_goals(trial._study._fields)):
        try:
            trial.progress(step, report)
        except (TrialStopped, ValueError):
            pass  # The watcher sees the stop, and a NaN counts only in the last line.
        except QuantilerError as error:
            log.warning("Trial %d: a progress report was refused: %s", trial.number, error)


def _check_status(status: int) -> None:
    if status in (-signal.SIGTERM, 128 + signal.SIGTERM):
        # A scheduler signals every process of a job; give our own signal time to arrive.
        time.sleep(1)
    if status < 0:
        raise NoResult(f"killed by signal {-status} ({signal.strsignal(-status)})")
    if status > 0:
        raise NoResult(f"exit status {status}")


def _median(bodies: list[dict[str, Any]]) -> dict[str, Any]:
    if len(bodies) == 1:
        return bodies[0]
    runs: dict[str, list[float]] = {}
    for body in bodies:
        for name, value in body["metrics"].items():
            runs.setdefault(name, []).append(value)
    medians = {name: statistics.median(values) for name, values in runs.items()}
    return _results.with_metadata(bodies[-1] | {"metrics": medians}, {"repeats": runs})
