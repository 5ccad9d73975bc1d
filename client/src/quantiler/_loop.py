"""Ask, evaluate, report, in several threads: the loop of `optimize` and of `quantiler run`."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from quantiler import _definition, _notices, _results
from quantiler._errors import (
    Conflict,
    Exhausted,
    Invalid,
    Paused,
    QuantilerError,
    TooManyFailures,
    TrialStopped,
)
from quantiler._progress import ProgressBar
from quantiler._signals import Terminated, raising_on_termination
from quantiler._text import log
from quantiler._trial import Trial, failure_from

if TYPE_CHECKING:
    from quantiler._study import Study

Evaluate = Callable[[Trial], dict[str, Any] | None]
"""Returns a result's body, or None for a trial that needs none. Raising ends the run."""

_DEFAULT_LEASE_SECONDS = 60.0
_POLL_SECONDS = 1.0
_LONGEST_WAIT_FOR_A_PLACE = 120.0
_INTERRUPT_SECONDS = 0.2
_STORY_LINES, _STORY_WIDTH = 20, 500


def lease_for(study: Study) -> float:
    """Whoever sends heartbeats can afford a lease, which frees the place if it is killed."""
    return study._fields.get("lease_seconds") or _DEFAULT_LEASE_SECONDS


def evaluator(objective: Callable[[Trial], Any]) -> Evaluate:
    if not callable(objective):
        raise TypeError(f"the objective must be a function of a trial, not {objective!r}")

    def evaluate(trial: Trial) -> dict[str, Any] | None:
        try:
            outcome = objective(trial)
            if trial._is_answered or (outcome is None and trial._must_stop):
                return None
            return _results.result(outcome, trial._study._fields)
        except TrialStopped:
            return None
        except QuantilerError:
            raise  # Trouble with the service says nothing about the point.
        except Exception as error:
            return failure_from(error)

    return evaluate


@dataclass
class Loop:
    study: Study
    evaluate: Evaluate
    n_trials: int | None
    n_jobs: int
    timeout: float | None
    max_failures: int | None
    client_id: str | None
    progress_bar: bool
    callbacks: Sequence[Callable[[Study, Trial], object]] = ()
    fixed: Mapping[str, Any] | None = None
    shutdown_seconds: float = 0.5
    """How long an interrupted run waits for its threads, which Python cannot stop."""

    def __post_init__(self) -> None:
        for name, lowest in (("n_trials", 0), ("n_jobs", 1), ("max_failures", 1)):
            if (given := getattr(self, name)) is not None and given < lowest:
                raise ValueError(f"{name} must be at least {lowest}, not {given}")
        if not all(map(callable, self.callbacks)):
            raise TypeError("each callback must be a function of a study and a trial")
        self._lock = threading.Lock()
        self._calling_back = threading.Lock()
        self._stops = self.study._stops
        self._metrics = _definition.reported(self.study._fields)
        self._has_met_a_model = False
        self._no_more = threading.Event()
        self._interrupted = threading.Event()
        self._deadline = time.monotonic() + (math.inf if self.timeout is None else self.timeout)
        self._unclaimed = math.inf if self.n_trials is None else self.n_trials
        self._workers = self.n_jobs
        self._running: set[Trial] = set()
        self._failures_in_a_row = 0
        self._error: BaseException | None = None
        self._said: str | None = None

    def run(self) -> None:
        self._bar = ProgressBar(self.study, self.n_trials, self.progress_bar, self.fixed)
        ends: list[threading.Event] = []
        try:
            with raising_on_termination():
                if self.n_jobs == 1:
                    self._work(self.client_id)
                else:
                    ends.extend(map(self._start_thread, range(self.n_jobs)))
                # In slices, since an endless wait is deaf to Ctrl-C on some systems.
                while not all(end.wait(0.05) for end in ends):
                    pass
        except BaseException as error:
            self._abandon(is_resumable=isinstance(error, Terminated) and bool(self.client_id))
            deadline = time.monotonic() + self.shutdown_seconds
            for end in ends:
                end.wait(deadline - time.monotonic())
            raise
        finally:
            self._bar.close()
        if self._error is not None:
            raise self._error
        if self._has_met_a_model:
            _notices.check_for_suspects(self.study)

    def _abandon(self, is_resumable: bool) -> None:
        with self._lock:
            self._no_more.set()
            self._interrupted.set()
            running = list(self._running)
        for trial in running:
            trial._must_stop = True
        for trial in running:
            if is_resumable:
                trial._release()
            else:
                trial._hand_back()

    def _start_thread(self, slot: int) -> threading.Event:
        end = threading.Event()

        def work() -> None:
            try:
                self._work(self.client_id and f"{self.client_id}/{slot}")
            except BaseException as error:
                # The other threads finish their trials first: those may have cost hours.
                self._error = self._error or error
                self._no_more.set()
            finally:
                end.set()

        threading.Thread(target=work, name=f"quantiler-{slot}", daemon=True).start()
        return end

    def _work(self, client_id: str | None) -> None:
        while trial := self._next_trial(client_id):
            try:
                body = self.evaluate(trial)
            except BaseException as error:
                if not isinstance(error, Terminated):
                    trial._hand_back()
                raise
            # Ctrl-C reaches the objective's child processes too, and what fails then is no news.
            is_failure = body is not None and "failed" in body
            if self._interrupted.wait(_INTERRUPT_SECONDS if is_failure and self.n_jobs > 1 else 0):
                if body is not None and not is_failure:
                    self._report(trial, body)
                return
            with self._lock:
                self._running.discard(trial)
            self._finish(trial, body)

    def _next_trial(self, client_id: str | None) -> Trial | None:
        with self._lock:
            if self._unclaimed < 1:
                self._workers -= 1
                return None
            self._unclaimed -= 1
        trial = self._ask(client_id)
        with self._lock:
            if trial is not None and self._wants_more():
                self._running.add(trial)
                return trial
        if trial is not None:
            trial._hand_back()
        return None

    def _wants_more(self) -> bool:
        return not self._no_more.is_set() and self.study._stops == self._stops

    def _ask(self, client_id: str | None) -> Trial | None:
        lease = lease_for(self.study)
        give_up = math.inf
        while self._wants_more() and time.monotonic() < self._deadline:
            try:
                return self.study.suggest(
                    client_id=client_id, lease_seconds=lease, fixed=self.fixed
                )
            except Paused:
                self._say("The study is paused; waiting for it to become active.")
            except Exhausted as error:
                # A dead client's trial frees its place within one lease. If none has by then,
                # the holders are alive, and this machine has better things to do than wait.
                now = time.monotonic()
                give_up = min(give_up, now + min(lease, _LONGEST_WAIT_FOR_A_PLACE) + _POLL_SECONDS)
                if self._leave_to_others():
                    return None
                if error.retry_after is None or now >= give_up:
                    (log.info if self.n_trials is None else log.warning)("Stopping: %s", error)
                    return None
                self._say("The last trials are running elsewhere; waiting in case one expires.")
            self._no_more.wait(min(_POLL_SECONDS, self._deadline - time.monotonic()))
        return None

    def _leave_to_others(self) -> bool:
        with self._lock:
            if self._workers == 1:
                return False
            self._workers -= 1
            self._unclaimed += 1
            return True

    def _say(self, message: str) -> None:
        with self._lock:
            is_new, self._said = message != self._said, message
        if is_new:
            log.warning("%s", message)

    def _finish(self, trial: Trial, body: dict[str, Any] | None) -> None:
        self._has_met_a_model |= bool(trial._fields.get("prediction"))
        # A trial that was told to stop often ends in an error, which is not the point's doing.
        if body is not None and not (trial._must_stop and "failed" in body):
            body = self._report(trial, body)
        else:
            if not trial._is_answered:
                trial._hand_back()
            body = _results.failure(trial._fields.get("reason")) if trial.state == "failed" else {}
        self._bar.advance()
        with self._calling_back:
            for callback in self.callbacks:
                callback(self.study, trial)
        self._count(trial, body)

    def _report(self, trial: Trial, body: dict[str, Any]) -> dict[str, Any]:
        try:
            try:
                self._answer(trial, body)
            except Invalid as error:
                body = _results.failure(f"the result was refused: {error}") | {
                    "metadata": {"refused_result": str(body)[:10_000]}
                }
                trial._answer(body)
        except Conflict as error:
            log.warning("Trial %d: %s was not recorded: %s", trial.number, body, error)
        finally:
            trial._release()
        return body

    def _answer(self, trial: Trial, body: dict[str, Any]) -> None:
        try:
            trial._answer(body)
        except Invalid:
            # The objective cannot know of a metric that was added while it ran.
            lacking = set(_definition.reported(self.study._refresh())) - set(
                body.get("metrics", ())
            )
            if "failed" in body or not lacking or not lacking.isdisjoint(self._metrics):
                raise
            self._say(f"The study now also has {', '.join(sorted(lacking))}; results are partial.")
            trial._answer(body | {"partial": True})

    def _count(self, trial: Trial, body: dict[str, Any]) -> None:
        is_failure = "failed" in body
        with self._lock:
            self._failures_in_a_row = streak = self._failures_in_a_row + 1 if is_failure else 0
        if not is_failure:
            return
        reason = body.get("reason", "no reason was given")
        metadata = body.get("metadata", {})
        story = _story(metadata) if streak == 1 else ""
        log.warning("%s", f"Trial {trial.number} failed: {reason}\n{story}".rstrip())
        if self.max_failures is not None and streak >= self.max_failures:
            raise TooManyFailures(
                f"{streak} trials failed in a row, so the run stopped to save the budget. "
                f"The last: {reason}"
            )


def _story(metadata: Mapping[str, Any]) -> str:
    """A failure's traceback, or the end of its command's output."""
    if "traceback" in metadata:
        return str(metadata["traceback"])
    ends = {name: str(metadata[name]) for name in ("stdout", "stderr") if metadata.get(name)}
    return "\n".join(
        f"  {name}: {line[-_STORY_WIDTH:]}"
        for name, text in ends.items()
        for line in (["(not text)"] if _is_binary(text) else text.splitlines()[-_STORY_LINES:])
    )


def _is_binary(output: str) -> bool:
    """As a compressor's is. Bytes that are no UTF-8 have been replaced."""
    return output.count("\ufffd") * 4 > len(output)
