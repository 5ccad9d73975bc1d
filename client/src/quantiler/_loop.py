"""The run loop of `optimize` and `confirm`: ask, evaluate and report, in several threads."""

import math
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

from quantiler._definition import lease_seconds, reported_metrics
from quantiler._errors import (
    Conflict,
    Exhausted,
    Invalid,
    InvalidResult,
    Paused,
    QuantilerError,
    TooManyFailures,
    TrialStopped,
)
from quantiler._results import Result
from quantiler._session import StudySession
from quantiler._tables import outlier_warnings
from quantiler._text import format_output, log, printable, rounded
from quantiler._trial import Trial, is_failure

_POLL_SECONDS = 1.0
_MAX_WAIT_FOR_BUDGET = 120.0
_INTERRUPT_SECONDS = 0.2
# How long an interrupted run waits for its threads, which Python cannot stop.
_SHUTDOWN_SECONDS = 0.5
_TERMINATION_SIGNALS = [
    getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@dataclass(eq=False)
class RunLoop:
    """One run. The options are those of `Study.optimize`."""

    session: StudySession
    suggest: Callable[..., Trial]
    objective: Callable[[Trial], Any]
    callbacks: Sequence[Callable[[Trial], object]]
    n_jobs: int = 1
    timeout: float | None = None
    max_failures: int | None = 10
    client_id: str | None = None
    progress_bar: bool = True
    fixed: Mapping[str, Any] | None = None
    block: str | None = None

    def __post_init__(self) -> None:
        if not callable(self.objective):
            raise TypeError(f"the objective must be a function of a trial, not {self.objective!r}")
        for name in ("n_jobs", "max_failures"):
            if (given := getattr(self, name)) is not None and given < 1:
                raise ValueError(f"{name} must be at least 1, not {given}")
        self._lock = threading.Lock()
        self._callback_lock = threading.Lock()
        self._initial_metrics = reported_metrics(self.session.fields)
        self._has_used_model = False
        self._stopping = threading.Event()
        self._interrupted = threading.Event()
        self._deadline = time.monotonic() + (math.inf if self.timeout is None else self.timeout)
        self._workers = self.n_jobs
        self._running: set[Trial] = set()
        self._failures_in_a_row = 0
        self._error: BaseException | None = None
        self._last_warning: str | None = None

    def run(self, n_trials: int | None) -> None:
        """Run trials until a limit is reached, `stop` is called, or an error ends the run."""
        if n_trials is not None and n_trials < 0:
            raise ValueError(f"n_trials must be at least 0, not {n_trials}")
        self._trials_left = math.inf if n_trials is None else n_trials
        self._bar = _ProgressBar(self.session, n_trials, self.progress_bar, self.fixed)
        ends: list[threading.Event] = []
        try:
            with _raise_on_termination():
                if self.n_jobs == 1:
                    self._work(self.client_id)
                else:
                    ends.extend(map(self._start_thread, range(self.n_jobs)))
                # Short waits, since Ctrl-C does not interrupt an endless one on some systems.
                while not all(end.wait(0.05) for end in ends):
                    pass
        except BaseException as error:
            self._interrupt(is_resumable=isinstance(error, _Terminated) and bool(self.client_id))
            deadline = time.monotonic() + _SHUTDOWN_SECONDS
            for end in ends:
                end.wait(deadline - time.monotonic())
            raise
        finally:
            self._bar.close()
        if self._error is not None:
            raise self._error
        if self._has_used_model:
            with suppress(QuantilerError):
                for warning in outlier_warnings(self.session.request_best_effort("GET", "")):
                    log.warning("%s", warning)

    def wait_for(self, numbers: set[int]) -> None:
        """Wait until none of these trials is running in another client, or `stop` is called."""
        while not self._stopping.is_set():
            running = self.session.get_all("/trials", "trials", state="running")
            if numbers.isdisjoint(trial["number"] for trial in running):
                return
            self._warn_once("Other clients run a part of the confirmation; waiting for them.")
            self._stopping.wait(_POLL_SECONDS)

    def stop(self) -> None:
        """Start no more trials. Those under way are still reported."""
        self._stopping.set()

    def _interrupt(self, is_resumable: bool) -> None:
        with self._lock:
            self._stopping.set()
            self._interrupted.set()
            running = list(self._running)
        for trial in running:
            trial.close(cancel=not is_resumable)

    def _start_thread(self, slot: int) -> threading.Event:
        end = threading.Event()

        def work() -> None:
            try:
                self._work(self.client_id and f"{self.client_id}/{slot}")
            except BaseException as error:
                # The other threads finish their trials first: those may have cost hours.
                self._error = self._error or error
                self.stop()
            finally:
                end.set()

        threading.Thread(target=work, name=f"quantiler-{slot}", daemon=True).start()
        return end

    def _work(self, client_id: str | None) -> None:
        while trial := self._next_trial(client_id):
            try:
                if result := self._evaluate(trial):
                    self._report(trial, result)
                elif not self._interrupted.is_set():
                    trial.close()
            except _Terminated:
                raise  # `run` decides whether the trial is cancelled or left to be resumed.
            except BaseException as error:
                self.stop()
                trial.close()
                if isinstance(error, InvalidResult):
                    error.args = (f"Trial {trial.number} is {trial.state}, since {error}",)
                raise
            if self._interrupted.is_set():
                return
            with self._lock:
                self._running.discard(trial)
            self._finish(trial, result)

    def _next_trial(self, client_id: str | None) -> Trial | None:
        with self._lock:
            if self._trials_left < 1:
                self._workers -= 1
                return None
            self._trials_left -= 1
        trial = self._ask(client_id)
        with self._lock:
            if trial is not None and not self._stopping.is_set():
                self._running.add(trial)
                return trial
        if trial is not None:
            trial.close()
        return None

    def _ask(self, client_id: str | None) -> Trial | None:
        lease = lease_seconds(self.session.fields)
        give_up = math.inf
        while not self._stopping.is_set() and time.monotonic() < self._deadline:
            try:
                return self.suggest(
                    client_id=client_id, lease_seconds=lease, fixed=self.fixed, block=self.block
                )
            except Paused:
                self._warn_once("The study is paused; waiting for it to become active.")
            except Exhausted as error:
                # A dead client's trial frees its budget within one lease. If none has by then,
                # the other clients are alive, and waiting longer is of no use.
                now = time.monotonic()
                give_up = min(give_up, now + min(lease, _MAX_WAIT_FOR_BUDGET) + _POLL_SECONDS)
                if self._retire_worker():
                    return None
                if error.retry_after is None or now >= give_up:
                    is_expected = self._trials_left == math.inf
                    (log.info if is_expected else log.warning)("Stopping: %s", error)
                    return None
                self._warn_once(
                    "The last trials are running elsewhere; waiting in case one expires."
                )
            self._stopping.wait(min(_POLL_SECONDS, self._deadline - time.monotonic()))
        return None

    def _retire_worker(self) -> bool:
        """Leave this thread's trial to the others and return True, unless it is the last."""
        with self._lock:
            if self._workers == 1:
                return False
            self._workers -= 1
            self._trials_left += 1
            return True

    def _warn_once(self, message: str) -> None:
        with self._lock:
            is_new, self._last_warning = message != self._last_warning, message
        if is_new:
            log.warning("%s", message)

    def _evaluate(self, trial: Trial) -> Result | None:
        """Call the objective. Return its result, or None if there is none to send."""
        try:
            returned = self.objective(trial)
        except TrialStopped:
            return None
        except Exception as error:
            if not is_failure(error):
                raise
            returned = Result.of_exception(error)
        else:
            if trial.is_closed or (returned is None and trial.should_stop):
                return None
        result = returned if isinstance(returned, Result) else trial.read_result(returned)
        if result.failed:
            # Ctrl-C reaches the objective's child processes too, perhaps before the main thread.
            self._interrupted.wait(_INTERRUPT_SECONDS if self.n_jobs > 1 else 0)
            # A trial that was told to stop often ends in an error, which is not the point's doing.
            if self._interrupted.is_set() or trial.should_stop:
                return None
        return result

    def _report(self, trial: Trial, result: Result) -> None:
        try:
            trial.send_result(result)
        except Conflict as error:
            log.warning("Trial %d: %s was not recorded: %s", trial.number, result.body(), error)
            trial.close(cancel=False)
        except Invalid as error:
            # The objective cannot know of a metric that was added during the run.
            lacking = set(reported_metrics(self.session.refresh())) - result.metrics.keys()
            are_new = lacking and lacking.isdisjoint(self._initial_metrics)
            if result.failed or result.partial or not are_new:
                raise InvalidResult(f"the server refused its result: {error}") from error
            names = ", ".join(sorted(lacking))
            self._warn_once(f"The study now also has {names}; results are partial.")
            self._report(trial, replace(result, partial=True))

    def _finish(self, trial: Trial, result: Result | None) -> None:
        """Show a trial that has ended to the callbacks, and count it if it failed."""
        self._has_used_model |= bool(trial.details.get("prediction"))
        self._bar.advance()
        with self._callback_lock:
            for callback in self.callbacks:
                callback(trial)
        if result is None and trial.state == "failed":  # The objective called `fail` itself.
            result = Result(failure=trial.details["reason"] or "")
        failure = result if result and result.failed else None
        with self._lock:
            self._failures_in_a_row = streak = self._failures_in_a_row + 1 if failure else 0
        if failure is None:
            return
        reason = failure.failure or "no reason was given"
        details = failure.metadata.get("traceback") or format_output(failure.metadata)
        shown = details if streak == 1 else ""
        log.warning("%s", f"Trial {trial.number} failed: {reason}\n{shown}".rstrip())
        if self.max_failures is not None and streak >= self.max_failures:
            raise TooManyFailures(
                f"{streak} trials failed in a row, so the run stopped to save the budget. "
                f"The last: {reason}"
            )


class _ProgressBar:
    """A bar with the best value so far, shown in a terminal or a notebook."""

    def __init__(
        self, session: StudySession, total: int | None, show: bool, fixed: Mapping[str, Any] | None
    ) -> None:
        self._session = session
        self._fixed = fixed
        self._next_refresh = 0.0
        self._lock = threading.Lock()
        self._bar: Any = None
        if show and ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())):
            from tqdm import tqdm  # Here, since it takes long to import.

            self._bar = tqdm(total=total, desc=session.fields["name"], unit="trial", smoothing=0)

    def advance(self) -> None:
        if self._bar is not None:
            if time.monotonic() >= self._next_refresh:
                self._next_refresh = time.monotonic() + 1
                self._show_best()
            with self._lock:
                self._bar.update()

    def close(self) -> None:
        if self._bar is not None:
            self._show_best()
            self._bar.close()

    def _show_best(self) -> None:
        # Only the server knows the best: other clients, constraints and noise all count.
        with suppress(QuantilerError):
            query = {"fixed": self._fixed or None, "wait": 0, "limit": 1}
            answer = self._session.request_best_effort("GET", "/best", **query)
            if answer["trials"]:
                first, total = answer["trials"][0], answer["total"]
                value = first["value"] if first.get("estimate") is None else first["estimate"]
                text = f"{total} on the front" if value is None else f"best {rounded(value)}"
                self._bar.set_postfix_str(printable(text), refresh=False)


class _Terminated(SystemExit):
    """Exits with the status that a shell reports for death by that signal."""


@contextmanager
def _raise_on_termination() -> Iterator[None]:
    """Turn SIGTERM and SIGHUP into `_Terminated`, unless the program or `nohup` handles them."""
    owner = os.getpid()

    def terminate(number: int, frame: object) -> None:
        if os.getpid() == owner:
            raise _Terminated(128 + number)
        # A forked child, such as a data loader, inherits the handler but should just die.
        signal.signal(number, signal.SIG_DFL)
        os.kill(os.getpid(), number)

    is_main = threading.current_thread() is threading.main_thread()
    available = _TERMINATION_SIGNALS if is_main else []
    taken = [each for each in available if signal.getsignal(each) == signal.SIG_DFL]
    for number in taken:
        signal.signal(number, terminate)
    try:
        yield
    finally:
        for number in taken:
            if signal.getsignal(number) is terminate:
                signal.signal(number, signal.SIG_DFL)
