"""A study on the server: asking for trials, reading them, and changing the plan."""

from __future__ import annotations

import copy
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from quantiler import _notices
from quantiler._connection import timeout_for
from quantiler._definition import with_unknown_descriptors
from quantiler._files import FILE_SECONDS, Files
from quantiler._findings import Findings
from quantiler._listing import Trials
from quantiler._loop import Loop, evaluator
from quantiler._text import warn_of
from quantiler._trial import Trial
from quantiler._values import without_none

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure


class Study(Findings, Files):
    """Get one from `create_study` or `load_study`; do not construct it. Threads may share it."""

    _stops = 0
    """Calls of `stop`. A loop ends once the count is no longer what it started with."""
    _fallbacks = 0
    """Trials in a row that no model chose."""

    def __repr__(self) -> str:
        return f"<Study {self.name or self.id} at {self._connection.url}>"

    def _repr_html_(self) -> str:
        from quantiler._notebook import study_html

        return study_html(self)

    @property
    def id(self) -> str:
        """The study's UUID, which unlike its name never passes to another study."""
        return str(self._fields["id"])

    @property
    def name(self) -> str | None:
        """None for a study that was created over HTTP without one."""
        return self._fields.get("name")

    def optimize(
        self,
        objective: Callable[[Trial], Any],
        n_trials: int | None = None,
        *,
        n_jobs: int = 1,
        timeout: float | None = None,
        max_failures: int | None = 10,
        client_id: str | None = None,
        progress_bar: bool = True,
        callbacks: Iterable[Callable[[Study, Trial], object]] | None = None,
        fixed: Mapping[str, Any] | None = None,
    ) -> None:
        """Call `objective(trial)` on one suggestion after another, and report what it returns.

        Args:
            objective: Returns what `Trial.report` takes. An exception is a failure.
            n_trials: Trials for this call, over all its threads. By default, until the study is
                finished, or its budget or space ends.
            n_jobs: Threads. With one, the objective runs in the calling thread.
            timeout: Seconds after which no further trial starts.
            max_failures: Raise `TooManyFailures` after this many failures in a row.
            client_id: A restarted job that gives the same id gets its unfinished trials back.
            progress_bar: Show one, if standard error is a terminal or a notebook.
            callbacks: Each is called as `f(study, trial)` after each trial, never two at once.
            fixed: Values that every trial of this call has, such as the contexts.
        """
        Loop(
            self,
            evaluator(objective),
            n_trials=n_trials,
            n_jobs=n_jobs,
            timeout=timeout,
            max_failures=max_failures,
            client_id=client_id,
            progress_bar=progress_bar,
            callbacks=list(callbacks or ()),
            fixed=fixed,
        ).run()

    def stop(self) -> None:
        """End this object's running `optimize` once the trials under way are reported."""
        self._stops += 1

    def suggest(
        self,
        *,
        wait: float | None = None,
        client_id: str | None = None,
        lease_seconds: float | None = None,
        fixed: Mapping[str, Any] | None = None,
    ) -> Trial:
        """Ask for one trial. Its lease, if any, is renewed while the object lives unanswered.

        `wait` is the longest to wait for a model that has seen the latest results. The values in
        `fixed` hold for this request, and the model chooses the rest for them.
        """
        return self.suggest_batch(
            1, wait=wait, client_id=client_id, lease_seconds=lease_seconds, fixed=fixed
        )[0]

    def suggest_batch(
        self,
        count: int,
        *,
        wait: float | None = None,
        client_id: str | None = None,
        lease_seconds: float | None = None,
        fixed: Mapping[str, Any] | None = None,
        same: Sequence[str] | None = None,
        max_repeats: int | None = None,
    ) -> list[Trial]:
        """Ask for trials to run side by side; fewer come where the budget or the space ends.

        The model chooses one value for the whole batch of each parameter in `same`. In a noisy
        study, a point stands in the batch at most `max_repeats` times.
        """
        self._send_backlog()
        body = without_none(
            count=count,
            wait=wait,
            client_id=client_id,
            lease_seconds=lease_seconds,
            fixed=fixed or None,
            same=[same] if isinstance(same, str) else same or None,
            max_repeats=max_repeats,
        )
        key, timeout = str(uuid.uuid4()), timeout_for(wait)
        answer = self._call("POST", "/suggestions", body, key=key, timeout=timeout)
        trials = self._trials(answer["trials"])
        for trial in trials:
            self._heartbeats.add(trial)
        _notices.count_fallbacks(self, answer["trials"])
        return trials

    def add_trials(self, trials: Iterable[Mapping[str, Any]]) -> list[Trial]:
        """Add past results (`{"params": ..., "value": ...}`), or points to try first (no value)."""
        return self._send_many("POST", "/trials", {"trials": list(trials)}, key=str(uuid.uuid4()))

    def report_many(self, results: Iterable[Mapping[str, Any]]) -> list[Trial]:
        """Report several results (`{"number": 3, "value": ...}`), all or none.

        Each may also have `metrics`, `failed`, `partial`, `overwrite` or `if_unchanged_since`.
        They are not kept on disk: if the server stays away, this raises `Unavailable`.
        """
        self._send_backlog()
        return self._send_many("PUT", "/results", {"results": list(results)})

    def best(
        self,
        *,
        fixed: Mapping[str, Any] | None = None,
        within_plan: bool = False,
        limit: int | None = None,
        wait: float | None = None,
    ) -> list[Trial]:
        """The best feasible trial, the Pareto front with several goals, or nothing yet.

        Only trials with the values in `fixed` count, and with `within_plan` only those without
        `violations`. `limit` cuts a long front short.
        """
        self._send_backlog()
        query = {"fixed": fixed or None, "within_plan": within_plan or None, "wait": wait}
        if limit is not None:
            return self._trials(self._pages("/best", "trials", limit=limit, **query))
        answer = self._call("GET", "/best", query=query, timeout=timeout_for(wait))
        return self._trials(answer["trials"])

    def trial(self, number: int) -> Trial:
        """One trial, by its number."""
        return Trial(self, self._call("GET", f"/trials/{number:d}"))

    def trials(
        self,
        state: str | Sequence[str] | None = None,
        *,
        sort: str | None = None,
        limit: int | None = None,
        updated_since: datetime | str | None = None,
        missing: bool = False,
    ) -> list[Trial]:
        """Every trial, or those in some states, in order of number.

        `sort` may also be `value` or `updated_at`, with a leading `-` to reverse it. With
        `missing`, only partial results that still lack a metric are listed.
        """
        self._send_backlog()
        if isinstance(updated_since, datetime):
            updated_since = updated_since.astimezone().isoformat()
        query = {"sort": sort, "updated_since": updated_since, "missing": missing or None}
        return self._trials(
            self._pages("/trials", "trials", limit=limit, state=state or None, **query)
        )

    def dataframe(self) -> DataFrame:
        """One row a trial, with its metrics, parameters and times. Needs the `analysis` extra."""
        from quantiler._dataframe import frame

        trials = [trial._fields for trial in self.trials()]
        return frame(self._refresh(), trials)

    def plot(self, kind: str = "history", **options: Any) -> Figure:
        """A Plotly figure. Needs the `analysis` extra.

        Args:
            kind: `history`, `slice`, `contour`, `importance`, `pareto`, `parallel` or `curves`.
            **options: `metric`, `params`, `log` and others, as the kind has use for them.
        """
        from quantiler._plots import plot

        return plot(self, kind, options)

    def details(self) -> dict[str, Any]:
        """Fetch the study as it is now: its definition, `state`, `counts` and `model`."""
        return copy.deepcopy(self._refresh())

    def update(self, **changes: Any) -> None:
        """Change the plan by a merge patch: `state="finished"`, `max_trials=200`, `metrics=`."""
        patch = with_unknown_descriptors(changes)
        self._fields = self._call("PATCH", "", patch, timeout=FILE_SECONDS)
        warn_of(self._fields)

    def delete(self, *, purge: bool = False) -> None:
        """Free the name. The server keeps the study for `undelete_study`, unless it is purged."""
        self._call("DELETE", "", query={"purge": purge or None}, timeout=FILE_SECONDS)

    def _trials(self, listed: Iterable[dict[str, Any]]) -> Trials:
        return Trials(Trial(self, fields) for fields in listed)

    def _send_many(self, method: str, route: str, body: Any, key: str | None = None) -> Trials:
        answer = self._call(method, route, body, key=key, timeout=FILE_SECONDS)
        warn_of(answer, *answer["trials"])
        return self._trials(answer["trials"])


def compare(studies: Iterable[Study], **options: Any) -> Figure:
    """A Plotly figure of each study's best result so far. Needs the `analysis` extra.

    `options` are those of the `history` plot: `metric`, `x` and `log`.
    """
    from quantiler._plots import comparison

    return comparison(list(studies), **options)
