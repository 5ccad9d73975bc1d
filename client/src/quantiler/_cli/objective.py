"""The objective of `quantiler run`: a command, run once or several times after its setup."""

import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from quantiler._cli.measuring import Measure, Output, Run
from quantiler._cli.parsing import parse_number_or_object, split_metrics
from quantiler._cli.process import GRACE_SECONDS, TimedProcess
from quantiler._cli.program import Program
from quantiler._cli.repeats import combined
from quantiler._definition import declared_metrics, goals, reported_goals, reported_metrics
from quantiler._errors import InvalidResult, QuantilerError, TrialStopped
from quantiler._results import Measurement, Result
from quantiler._study import Study
from quantiler._text import format_output, log
from quantiler._trial import Trial, is_failure

_POLL_SECONDS = 0.1
# A shell's exit statuses for a program that it cannot run, or cannot find.
_NOT_STARTED = (126, 127)


@dataclass
class CommandObjective:
    """Runs a trial's program, and returns its `Result`. The options are those of `run`."""

    study: Study
    program: Program
    measure: Measure
    timeout: float | None
    setup_timeout: float | None
    logs: Path | None
    repeats: int
    warmup: int
    unreadable: str
    _calls: set[threading.Event] = field(default_factory=set)

    def __call__(self, trial: Trial) -> Result:
        self._calls.add(has_returned := threading.Event())
        try:
            with self.program.prepared(trial), self._log_stem(trial) as stem:
                result = self._set_up(trial, stem) or self._run_repeats(trial, stem)
        except Exception as error:
            if is_failure(error):  # Trouble here, such as a full disk, is not the point's fault.
                raise QuantilerError(f"cannot run trial {trial.number}: {error}") from error
            raise
        finally:
            has_returned.set()
            self._calls.remove(has_returned)
        if trial.details["source"] == "confirmation" and self._is_timing_a_goal:
            result.metadata["measure"] = "time"  # So that the verdict says "faster".
        return result

    def join(self) -> None:
        """Wait until the threads of an interrupted run have ended their programs."""
        for has_returned in list(self._calls):
            has_returned.wait(GRACE_SECONDS + 1)

    @property
    def _is_timing_a_goal(self) -> bool:
        return self.measure.time_metric in goals(self.study.definition)

    @contextmanager
    def _log_stem(self, trial: Trial) -> Iterator[Path]:
        """Yield the start of the names of a trial's logs, which no other run or study has used."""
        with tempfile.TemporaryDirectory(prefix="quantiler-", ignore_cleanup_errors=True) as empty:
            folder = self.logs or Path(empty)
            folder.mkdir(parents=True, exist_ok=True)
            for attempt in count(1):
                stem = folder / (f"{trial.number}-{attempt}" if attempt > 1 else str(trial.number))
                with suppress(FileExistsError):
                    for suffix in (".out", ".err"):
                        stem.with_suffix(suffix).touch(exist_ok=False)
                    break
            yield stem

    def _set_up(self, trial: Trial, stem: Path) -> Result | None:
        """Run the setup commands. Return the trial's failure if one of them fails."""
        for setup in self.program.setups:
            # Files of its own, since a server that it starts goes on writing to them.
            run = Run(stem.with_name(f"{stem.name}-setup"))
            self._execute(run, setup.fill(trial.params, trial.number), trial, self.setup_timeout)
            if run.status in _NOT_STARTED:
                raise QuantilerError(f"cannot start --setup.\n{format_output(run.tails())}")
            if run.failure:
                return Result(failure=f"setup: {run.failure}", metadata=run.tails())
        return None

    def _run_repeats(self, trial: Trial, stem: Path) -> Result:
        words, results = self.program.command.fill(trial.params, trial.number), []
        timeouts = 0
        for index in range(-self.warmup, self.repeats):
            run = Run(stem)
            try:
                # Following the output would disturb a timing, and progress cannot report that goal.
                follow = index == 0 and not self._is_timing_a_goal
                self._execute(run, words, trial, self.timeout, follow)
                result = self._without_result(run, trial) if run.failure else self._read(run, trial)
            except InvalidResult as error:
                if self.unreadable == "stop":
                    raise _explain_unreadable(error, trial, run.tails()) from None
                run.failure = str(error)
                result = self._without_result(run, trial)
            if result.failed:
                result.metadata |= run.tails()
                return result
            if index >= 0:
                results.append(result)
                timeouts += run.timed_out
                if 2 * timeouts >= len(results):  # The median is past the limit already.
                    break
        return combined(results, self.study.definition)

    def _read(self, run: Run, trial: Trial) -> Result:
        printed = self.measure.metrics_of(run)
        metrics, options, block = split_metrics(printed, declared_metrics(self.study.definition))
        result = trial.read_result(metrics, partial=self.measure.partial, **options)
        result.block = block
        return result

    def _without_result(self, run: Run, trial: Trial) -> Result:
        """Return the result of a run that gave none: a failure, or a time above the limit."""
        name, definition = self.measure.time_metric, self.study.definition
        if name and self.timeout and run.timed_out:
            is_whole = reported_metrics(definition) == [name]
            # Without the other metrics, only a time that counts steers the search away. And a
            # comparison would wait for them for ever.
            metric = declared_metrics(definition).get(name, {})
            counts = metric.get("goal") or metric.get("max") is not None
            if is_whole or (counts and trial.details["source"] != "confirmation"):
                censored = Measurement(self.timeout, censored="above")
                return Result({name: censored}, partial=not is_whole)
        cost = {name: Measurement(run.seconds)} if name and name == definition.get("cost") else {}
        return Result(cost, run.failure)

    def _execute(
        self, run: Run, words: list[str], trial: Trial, limit: float | None, follow: bool = False
    ) -> None:
        """Run a program to its end or its time limit. With `follow`, forward its progress."""
        if not words:
            raise QuantilerError(f"the command is empty for trial {trial.number}")
        environment = {
            "PYTHONUNBUFFERED": "1",
            **os.environ,
            **({"QUANTILER_URL": self.study.url} if self.study.url.startswith("sqlite:") else {}),
            "QUANTILER_STUDY": self.study.id,
            "QUANTILER_TRIAL": str(trial.number),
            "QUANTILER_PARAMS": json.dumps(trial.params),
        }
        process = TimedProcess()
        try:
            process.start(words, run.stdout.file, run.stderr.file, environment)
            while not process.has_ended.is_set() and not run.timed_out:
                if not (follow and self._forward_progress(trial, run.stdout, has_ended=False)):
                    process.has_ended.wait(_POLL_SECONDS)
                if not process.has_ended.is_set():
                    if trial.should_stop:
                        raise TrialStopped
                    run.timed_out = bool(limit and process.seconds > limit)
        finally:
            process.end()
            run.seconds, run.status = process.seconds, process.status
        while follow and not run.timed_out and self._forward_progress(trial, run.stdout, True):
            pass
        if trial.state == "stopped":
            raise TrialStopped
        too_long = run.timed_out and f"passed the time limit of {limit:g} s"
        run.failure = too_long or process.failure()

    def _forward_progress(self, trial: Trial, output: Output, has_ended: bool) -> bool:
        """Report the new lines that are JSON with a `step` and the goals. False if none is new."""
        lines = output.new_lines(has_ended)
        for line in (each for each in lines if '"step"' in each):
            if not isinstance(printed := parse_number_or_object(line), dict):
                continue
            # A training log often has null for what is not measured at every step.
            report = {name: value for name, value in printed.items() if value is not None}
            step = report.pop("step", None)
            if type(step) is int and report.keys() >= set(reported_goals(self.study.definition)):
                _report_progress(trial, step, report)
        return bool(lines)


def _report_progress(trial: Trial, step: int, report: dict[str, object]) -> None:
    try:
        trial.progress(step, report)
    except (TrialStopped, ValueError):
        pass  # The caller sees the stop, and NaN is a failure only in the last line.
    except InvalidResult as error:
        raise InvalidResult(f"at step {step}, {error}") from None
    except QuantilerError as error:
        log.warning("Trial %d: a progress report was refused: %s", trial.number, error)


def _explain_unreadable(error: InvalidResult, trial: Trial, tails: dict[str, str]) -> Exception:
    """Keep the end of the output with the trial, and return an error that shows it."""
    if trial.should_stop:
        return TrialStopped()
    with suppress(QuantilerError):
        trial.update(metadata=tails)
    hint = "If that is how the program ends at a bad point, add --unreadable fail."
    return InvalidResult("\n".join(filter(None, [f"{error}.", format_output(tails), hint])))
