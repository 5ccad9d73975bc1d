"""The trial resource: one point to try, and the ways to report on it."""

import operator
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any, TypeGuard

from quantiler._errors import Invalid, InvalidResult, QuantilerError, TrialStopped, Unavailable
from quantiler._notebook import trial_html, trials_html
from quantiler._results import Result, read_result
from quantiler._session import StudySession
from quantiler._tables import result_cells
from quantiler._text import format_params, log, log_warnings, printable

_MAX_INVALID_RESULT_LENGTH = 4_000


class Trial:
    """A trial as last seen. Get one from a `Study`; do not construct it.

    As a context manager, it reports an exception as a failure. It is cancelled on Ctrl-C, on a
    `QuantilerError`, or when the block ends without a result.
    """

    def __init__(self, session: StudySession, fields: dict[str, Any]) -> None:
        self._session = session
        self._fields = fields
        self._route = f"/trials/{fields['number']}"
        self._is_closed = False
        self._should_stop = False
        self._is_offline = False
        self._invalid_result: str | None = None

    def __repr__(self) -> str:
        values = format_params(self.params | result_cells(self._fields))
        return printable(f"<Trial {self.number} {self.state}: {values}>")

    def _repr_html_(self) -> str:
        return trial_html(self._fields)

    @property
    def number(self) -> int:
        """The trial's number within its study: 0, 1, 2, ..."""
        return int(self._fields["number"])

    @property
    def params(self) -> dict[str, Any]:
        """The values to try. A parameter whose `when` does not hold is absent."""
        return dict(self._fields["params"])

    @property
    def state(self) -> str:
        """`queued`, `running`, `completed`, `failed`, `stopped`, `expired` or `cancelled`."""
        return str(self._fields["state"])

    @property
    def value(self) -> float | None:
        """The value of the single goal; None without a result, or with several goals."""
        return self._fields.get("value")

    @property
    def metrics(self) -> dict[str, float]:
        """Every number of the result, by name. A binary metric's is True or False."""
        return dict(self._fields.get("metrics") or {})

    @property
    def sem(self) -> dict[str, float]:
        """The standard errors that are known, by metric."""
        return dict(self._fields.get("sem") or {})

    @property
    def censored(self) -> dict[str, str]:
        """`below` or `above`, for each metric whose true value lies on that side of its number."""
        return dict(self._fields.get("censored") or {})

    @property
    def block(self) -> str | None:
        """The day, plate, lot or machine, if one was given."""
        return self._fields.get("block")

    @property
    def missing(self) -> list[str]:
        """The declared metrics that a partial result has not brought yet."""
        return list(self._fields.get("missing") or ())

    @property
    def unconfirmed(self) -> list[str]:
        """The metrics on an unusual scale, for which the result is held until it is confirmed."""
        return list(self._fields.get("unconfirmed") or ())

    @property
    def violations(self) -> list[str]:
        """The ranges, choices and constraints of the current definition that `params` break."""
        return list(self._fields.get("violations") or ())

    @property
    def details(self) -> dict[str, Any]:
        """All that the server said: `metadata`, `reason`, `rule`, `prediction`, `cost`, ..."""
        return dict(self._fields)

    @property
    def is_closed(self) -> bool:
        """Whether this object has reported a result, or has been cancelled or closed."""
        return self._is_closed

    @property
    def should_stop(self) -> bool:
        """Whether the work should end: the trial was stopped, cancelled or closed meanwhile."""
        return self._should_stop

    def report(
        self,
        result: Any,
        *,
        sem: float | Mapping[str, float] | None = None,
        censored: str | Mapping[str, str] | None = None,
        block: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        overwrite: bool = False,
        partial: bool = False,
        stopped_at: int | None = None,
        unusual_scale: str | None = None,
    ) -> bool:
        """Report a number, a number for each goal, or a dict of metrics. NaN is a failure.

        Args:
            result: In a dict, a metric may also be `(mean, sem)`, `"71 ± 1.5"`, `"<0.05"`, `">60"`
                or a boolean. Anything else, such as `"91"`, raises `InvalidResult`. Nothing is
                recorded then, and the trial can be reported again.
            sem: The standard error, or a dict of them by metric. 0 means exact; without it, the
                noise is inferred.
            censored: `below` or `above`, or a dict of them by metric: the true value lies on that
                side of the number, as with a detection limit or a time limit.
            block: The day, plate, lot or machine. The model removes each block's offset.
            metadata: Notes to keep with the trial.
            params: What was really run, if it differs.
            overwrite: Correct an earlier result.
            partial: Report the metrics at hand; a later partial result adds the others.
            stopped_at: The step at which you cut the trial short, which then is never `best`.
            unusual_scale: For a result such as 35 among fractions: `hold` it until it is
                confirmed, which is the default, `refuse` it, or `accept` it.

        Returns:
            False if the server is away and the result waits on disk.
        """
        read = self.read_result(result, partial=partial, sem=sem, censored=censored)
        read.metadata.update(metadata or {})
        read = replace(
            read, block=block, params=params, stopped_at=stopped_at, unusual_scale=unusual_scale
        )
        return self.send_result(read, overwrite=overwrite)

    def fail(self, reason: str | None = None, *, metadata: Mapping[str, Any] | None = None) -> bool:
        """Report that the point is bad, so that the model avoids it. Returns as `report` does."""
        return self.send_result(Result(failure=str(reason or ""), metadata=dict(metadata or {})))

    def read_result(self, result: Any, **options: Any) -> Result:
        """Read a result as `report` does, without sending it. May raise `InvalidResult`."""
        with self._remember_if_invalid(result):
            return read_result(result, self._session.fields, **options)

    def send_result(self, result: Result, *, overwrite: bool = False) -> bool:
        """Send what `read_result` returned. Returns as `report` does."""
        with self._remember_if_invalid(body := result.body()):
            if overwrite:
                # Never spooled: sent days later, a correction could undo a newer one.
                fields = self._request("PUT", "/result", body, query={"overwrite": True})
            else:
                fields = self._session.deliver(self.number, self.params, body)
        self._is_closed = True
        log_warnings(fields or {})
        self._fields = fields or self._fields
        return fields is not None

    def progress(self, step: int, result: Any) -> None:
        """Report an intermediate result, in any form that `report` takes.

        Raises `TrialStopped` if the work should end here, and `ValueError` for NaN. While the
        server is away, the report is skipped.
        """
        try:
            step = operator.index(step)
        except TypeError:
            raise InvalidResult(f"a step is an integer, not {step!r}") from None
        read = read_result(result, self._session.fields)
        if read.failed:
            raise ValueError(f"at step {step}, {read.failure}")
        if not self._should_stop:
            report = {"step": step, "metrics": read.body()["metrics"]}
            try:
                self._note_answer(self._request_best_effort("POST", "/progress", report))
            except Unavailable as error:
                if not self._is_offline:
                    log.warning("Trial %d goes on without progress reports. %s", self.number, error)
                self._is_offline = True
        self._raise_if_stopped()

    def curve(self) -> list[dict[str, Any]]:
        """Fetch the progress reports, each with its `step`, `value` and `metrics`."""
        return self._request("GET", "/progress")["progress"]

    def update(self, **changes: Any) -> None:
        """Change what is known of the trial, beside its result.

        Args:
            **changes: `metadata` to merge in, its `block`, `excluded=True` to hide a spoiled
                result, `confirmed=True` to let a result count that is held for its scale, or
                `if_unchanged_since` with the `updated_at` that it must still have.
        """
        self._fields = self._request("PATCH", "", changes)

    def heartbeat(self) -> None:
        """Renew the lease once. Raises `TrialStopped` if the work should end."""
        self._note_answer(self._request("POST", "/heartbeat"))
        self._raise_if_stopped()

    def keep_alive(self, *, renew_now: bool = True) -> None:
        """Renew the lease in the background, until this object is closed or dropped.

        A suggested trial does that already. Call this on one that you fetched in order to resume
        it; `renew_now` revives it if it has expired.
        """
        if renew_now:
            self._send_heartbeat()
        if lease := self._fields.get("lease_seconds"):
            self._session.heartbeats.add(self._send_heartbeat, lease)

    def cancel(self) -> None:
        """Hand the trial back. That says nothing about the point, and costs no budget."""
        self._is_closed = True
        self._fields = self._request("POST", "/cancel")

    def close(self, *, cancel: bool = True) -> None:
        """Stop renewing the lease, and cancel the trial if it has no result. Never raises.

        If the last result was invalid, it is kept in the metadata as `invalid_result`. With
        `cancel=False` the trial is left running, for another process to resume.
        """
        if self._is_closed:
            return
        self._is_closed = self._should_stop = True
        if self._invalid_result:
            with suppress(QuantilerError):
                note = {"metadata": {"invalid_result": self._invalid_result}}
                self._request_best_effort("PATCH", "", note)
        if cancel and self.state == "running":
            with suppress(QuantilerError):  # The lease then runs out instead.
                self._fields = self._request_best_effort("POST", "/cancel")

    def __enter__(self) -> "Trial":
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        try:
            if is_failure(error) and not self._is_closed:
                self.send_result(Result.of_exception(error))
        finally:
            self.close()
        return isinstance(error, TrialStopped)

    def _request(self, method: str, route: str, body: Any = None, **options: Any) -> Any:
        return self._session.request(method, self._route + route, body, **options)

    def _request_best_effort(self, method: str, route: str, body: Any = None) -> Any:
        return self._session.request_best_effort(method, self._route + route, body)

    @contextmanager
    def _remember_if_invalid(self, result: Any) -> Iterator[None]:
        """Keep an invalid result for `close`, as it may have taken hours to measure."""
        try:
            yield
        except Invalid:
            self._invalid_result = repr(result)[:_MAX_INVALID_RESULT_LENGTH]
            raise

    def _send_heartbeat(self) -> bool:
        """Renew the lease, and return True, unless the trial has no more need of it."""
        if self._is_closed or self._should_stop:
            return False
        try:
            self._note_answer(self._request_best_effort("POST", "/heartbeat"))
        except QuantilerError as error:
            log.debug("Trial %d missed a heartbeat: %s", self.number, error)
        return True

    def _note_answer(self, answer: dict[str, Any]) -> None:
        """Take in the server's answer to a heartbeat or a progress report."""
        self._is_offline = False
        if not self._is_closed:
            self._fields["state"] = answer["state"]
            self._should_stop |= answer["stop"]

    def _raise_if_stopped(self) -> None:
        if self._should_stop:
            raise TrialStopped(f"trial {self.number} is {self.state}")


class TrialList(list[Trial]):
    """A list of trials, which a notebook shows as a table."""

    def _repr_html_(self) -> str:
        return trials_html([trial.details for trial in self])


def is_failure(error: BaseException | None) -> TypeGuard[Exception]:
    """Return whether an objective's exception counts against its point.

    An interrupt, a stop, an invalid result and trouble with the service do not.
    """
    return isinstance(error, Exception) and not isinstance(error, QuantilerError | TrialStopped)
