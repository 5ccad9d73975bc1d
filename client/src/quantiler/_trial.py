"""One point to try, and the ways to answer for it."""

from __future__ import annotations

import operator
import traceback
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from quantiler import _results
from quantiler._connection import BRIEFLY
from quantiler._errors import QuantilerError, TrialStopped, Unavailable
from quantiler._text import log, pairs, printable, warn_of
from quantiler._values import without_none

if TYPE_CHECKING:
    from quantiler._study import Study

_TRACEBACK_LENGTH = 8_000


class Trial:
    """A trial as last seen. Get one from a `Study`; do not construct it.

    As a context manager, it reports an exception as a failure, and hands itself back on Ctrl-C
    or when the block ends without a result.
    """

    def __init__(self, study: Study, fields: dict[str, Any]) -> None:
        self._study = study
        self._fields = fields
        self._is_answered = False
        self._must_stop = False
        self._is_cut_off = False

    def __repr__(self) -> str:
        return printable(f"<Trial {self.number} {self.state}: {pairs(self.params | self.metrics)}>")

    def _repr_html_(self) -> str:
        from quantiler._notebook import trial_html

        return trial_html(self._fields)

    @property
    def number(self) -> int:
        """0, 1, 2, ... within the study."""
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
        """Every number of the result, by name."""
        return dict(self._fields.get("metrics") or {})

    @property
    def missing(self) -> list[str]:
        """The declared metrics that a partial result has not brought yet."""
        return list(self._fields.get("missing") or ())

    @property
    def violations(self) -> list[str]:
        """The ranges, choices and constraints of today's plan that `params` lie outside."""
        return list(self._fields.get("violations") or ())

    @property
    def details(self) -> dict[str, Any]:
        """All that the server said: `metadata`, `reason`, `source`, `prediction`, `cost`, ..."""
        return dict(self._fields)

    def report(
        self,
        result: Any,
        *,
        metadata: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        overwrite: bool = False,
        partial: bool = False,
        stopped_at: int | None = None,
    ) -> bool:
        """Report a number, a number for each goal, or a dict of metrics. NaN is a failure.

        `params` is what was really run, if it differs. `overwrite` corrects an earlier result.
        `partial` reports the metrics at hand; a later partial result adds the others.
        `stopped_at` is the step at which you cut the trial short, which then is never `best`.
        Returns False if the server is away and the result waits on disk.
        """
        body = _results.result(result, self._study._fields, partial)
        body = _results.with_metadata(_results.stopped_at(body, stopped_at), metadata)
        return self._answer(body | without_none(params=params), overwrite)

    def fail(self, reason: str | None = None, *, metadata: Mapping[str, Any] | None = None) -> bool:
        """Report that the point is bad, so that the model avoids it. Returns as `report` does."""
        return self._answer(_results.with_metadata(_results.failure(reason), metadata))

    def cancel(self) -> None:
        """Hand the trial back. It says nothing about the point, and costs no budget."""
        self._release()
        self._fields = self._call("POST", "/cancel")

    def progress(self, step: int, result: Any) -> None:
        """Report an intermediate result, in any form that `report` takes.

        Raises `TrialStopped` if the work should end here, and `ValueError` for NaN. While the
        server is away, the report is skipped.
        """
        step = operator.index(step)
        body = _results.result(result, self._study._fields)
        if body.get("failed"):
            raise ValueError(f"at step {step}, {body['reason']}")
        if not self._must_stop:
            try:
                report = {"step": step, "metrics": body["metrics"]}
                self._hear(self._call("POST", "/progress", report, **BRIEFLY))
            except Unavailable as error:
                if not self._is_cut_off:
                    log.warning("Trial %d goes on without progress reports. %s", self.number, error)
                self._is_cut_off = True
        if self._must_stop:
            raise TrialStopped(f"trial {self.number} is {self.state}")

    def curve(self) -> list[dict[str, Any]]:
        """Fetch the progress reports, each with its `step`, `value` and `metrics`."""
        return self._call("GET", "/progress")["progress"]

    def update(self, **changes: Any) -> None:
        """Change `metadata`, or set `excluded` to hide a spoiled result and free its point."""
        self._fields = self._call("PATCH", "", changes)

    def __enter__(self) -> Trial:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> bool:
        is_stop = isinstance(error, TrialStopped)
        if not self._is_answered:
            if (
                isinstance(error, Exception)
                and not is_stop
                and not isinstance(error, QuantilerError)
            ):
                self._answer(failure_from(error))
            else:
                self._hand_back()
        return is_stop

    def _call(self, method: str, route: str, body: Any = None, **options: Any) -> Any:
        return self._study._call(method, f"/trials/{self.number}{route}", body, **options)

    def _answer(self, body: dict[str, Any], overwrite: bool = False) -> bool:
        if overwrite:
            # Never spooled: sent days later, a correction could undo a newer one.
            fields = self._call("PUT", "/result", body, query={"overwrite": True})
        else:
            fields = self._study._deliver(self.number, self.params, body)
        self._release()
        warn_of(fields or {})
        self._fields = fields or self._fields
        return fields is not None

    def _release(self) -> None:
        self._is_answered = True
        self._study._heartbeats.discard(self)

    def _hand_back(self) -> None:
        """Cancel without fuss: if this fails, the lease runs out."""
        self._release()
        self._must_stop = True
        if self.state == "running":
            with suppress(QuantilerError):
                self._fields = self._call("POST", "/cancel", **BRIEFLY)

    def _heartbeat(self) -> None:
        try:
            self._hear(self._call("POST", "/heartbeat", **BRIEFLY))
        except QuantilerError as error:
            log.debug("Trial %d missed a heartbeat: %s", self.number, error)

    def _hear(self, answer: dict[str, Any]) -> None:
        self._is_cut_off = False
        if answer["stop"] and not self._is_answered:
            self._fields["state"] = answer["state"]
            self._must_stop = True
            self._study._heartbeats.discard(self)


def failure_from(error: BaseException) -> dict[str, Any]:
    reason = f"{type(error).__name__}: {error}".removesuffix(": ")
    trace = "".join(traceback.format_exception(error))[-_TRACEBACK_LENGTH:]
    return _results.with_metadata(_results.failure(reason), {"traceback": trace})
