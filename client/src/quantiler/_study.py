"""`Study`. Each method is a request or two; `_loop` has the run loop of `optimize`."""

from __future__ import annotations

import copy
import os
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quantiler._connection import BULK_TIMEOUT, File
from quantiler._definition import goals
from quantiler._errors import Exhausted, Invalid, NoBestTrial, QuantilerError, requires_extra
from quantiler._files import export_format, write_file
from quantiler._loop import RunLoop
from quantiler._notebook import study_html
from quantiler._parameters import patch_body
from quantiler._results import expand_shorthands
from quantiler._session import StudySession
from quantiler._tables import outlier_warnings
from quantiler._text import log, log_warnings
from quantiler._trial import Trial, TrialList
from quantiler._values import to_points, without_none

if TYPE_CHECKING:
    from pandas import DataFrame
    from plotly.graph_objects import Figure

_MAX_POINTS_PER_REQUEST = 2_000


class Importance(dict[str, float]):
    """Each parameter's share of the importance, largest first."""

    caveats: list[str]
    """Reasons not to rely on the shares, such as too few results."""


class BestTrials(TrialList):
    """The best trial, or the Pareto front."""

    summary: str | None
    """A sentence with the best value, its interval, and the gain over the baseline."""
    warnings: list[str]
    """What was left out, and whether the results can be told from noise."""
    within_noise: bool
    """Whether no trial can be told from the others for the noise."""
    baseline: dict[str, Any] | None
    """The baseline's `number`, `params` and `metrics`, if it has a result."""
    fidelity: Any
    """The lower level that these trials are from, if the target fidelity has none; else None."""


class Summarized(dict[str, Any]):
    """An answer of the server. Printing it shows its `summary`, which says it in plain words."""

    def __str__(self) -> str:
        return str(self["summary"])


class Study:
    """A study on a server. Get one from `create_study` or `load_study`; do not construct it.

    Threads and forked processes may share it. A pickle of it holds no token.
    """

    def __init__(self, session: StudySession) -> None:
        self._session = session
        self._loops: set[RunLoop] = set()

    def __getstate__(self) -> dict[str, Any]:
        # Saved models and checkpoints hold these keys.
        return {"_connection": self._session.connection, "_fields": self._session.fields}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Study.__init__(self, StudySession(state["_connection"], state["_fields"]))

    def __repr__(self) -> str:
        return f"<Study {self.name or self.id} at {self.url}>"

    def _repr_html_(self) -> str:
        try:
            self._session.fields = self._session.request_best_effort("GET", "")
            best = self._session.request_best_effort("GET", "/best", wait=0)
            best["warnings"] += outlier_warnings(self.definition)
        except QuantilerError as error:
            best = {"trials": [], "warnings": [f"As last seen. {error}"]}
        # A private server's link holds its secret, which must not be saved with a notebook.
        link = None if self._session.connection.file else self.open_dashboard(browser=False)
        return study_html(self.definition, link, best)

    @property
    def id(self) -> str:
        """The study's UUID, which unlike its name never passes to another study."""
        return str(self._session.fields["id"])

    @property
    def name(self) -> str | None:
        """The study's name; None if it was created over HTTP without one."""
        return self._session.fields.get("name")

    @property
    def url(self) -> str:
        """The address of the study's server, or the `sqlite:///` URL of its file."""
        return self._session.connection.url

    @property
    def definition(self) -> Mapping[str, Any]:
        """The study's fields as last seen, to be read only. `details()` fetches them again."""
        return self._session.fields

    def details(self) -> dict[str, Any]:
        """Fetch the study as it is now: its definition, `state`, `counts` and `model`."""
        return copy.deepcopy(self._session.refresh())

    def update(
        self, /, *, dry_run: bool = False, if_revision: str | None = None, **changes: Any
    ) -> dict[str, Any]:
        """Change the study by a merge patch: `state="finished"`, `metrics={"typo": None}`.

        Args:
            dry_run: Store nothing.
            if_revision: Raise `Conflict` if the study's `revision` is no longer this one.
            **changes: Fields of the study. None removes one, and a dict changes only what it
                names, but a typed parameter such as `Float(0, 2)` replaces the old one.

        Returns:
            The study, with what was `changed` and the queued trials that were `cancelled`.
        """
        query = {"dry_run": dry_run or None, "if_revision": if_revision}
        patch = patch_body(changes)
        answer = self._session.request("PATCH", "", patch, query=query, timeout=BULK_TIMEOUT)
        if not dry_run:
            self._session.fields = copy.deepcopy(answer)
            log_warnings(answer)
        return answer

    def fix(self, values: Mapping[str, Any] | None = None, /, **more: Any) -> dict[str, Any]:
        """Hold parameters at these values from now on, as in `study.fix(stirring=400)`.

        Past trials still teach the model, and the search goes on over the other parameters.
        `update` widens a parameter again. Returns as `update` does.
        """
        fixed = {**(values or {}), **more}
        return self.update(parameters={name: {"fix": each} for name, each in fixed.items()})

    def delete(self, *, purge: bool = False) -> None:
        """Free the name. The server keeps the study for `undelete_study`, unless it is purged."""
        self._session.request("DELETE", "", query={"purge": purge or None}, timeout=BULK_TIMEOUT)

    def open_dashboard(self, *, browser: bool = True) -> str:
        """Open the study's page of the dashboard in a browser, and return its link.

        With a `sqlite:///` URL the link signs you in, so keep it to yourself. It works for as long
        as a program uses the file.

        Args:
            browser: With False, only return the link.
        """
        return self._session.connection.open_dashboard(f"/#/studies/{self.id}", browser)

    # Running trials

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
        block: str | None = None,
    ) -> None:
        """Call `objective(trial)` on one suggestion after another, and report what it returns.

        Args:
            objective: Returns what `Trial.report` takes. An exception or NaN is a failure. A
                value that cannot be read cancels the trial, and raises `InvalidResult`.
            n_trials: Trials for this call, over all its threads. By default, until the study is
                finished, or its budget or space ends.
            n_jobs: Threads. With one, the objective runs in the calling thread.
            timeout: Seconds after which no further trial starts.
            max_failures: Raise `TooManyFailures` after this many failures in a row. None never
                does.
            client_id: A restarted job that gives the same id gets its unfinished trials back.
                Each concurrent process needs its own.
            progress_bar: Show one, if standard error is a terminal or a notebook.
            callbacks: Each is called as `f(study, trial)` after each trial, never two at once.
            fixed: Values that every trial of this call has, such as the contexts.
            block: The day, plate, lot or machine of this call's trials.
        """
        with self._running(
            objective,
            confirmation=False,
            n_jobs=n_jobs,
            timeout=timeout,
            max_failures=max_failures,
            client_id=client_id,
            progress_bar=progress_bar,
            callbacks=callbacks,
            fixed=fixed,
            block=block,
        ) as loop:
            loop.run(n_trials)

    def confirm(
        self,
        objective: Callable[[Trial], Any] | None = None,
        repeats: int = 10,
        *,
        params: Mapping[str, Any] | None = None,
        extend: bool = False,
        n_jobs: int = 1,
        timeout: float | None = None,
        max_failures: int | None = 10,
        client_id: str | None = None,
        progress_bar: bool = True,
        callbacks: Iterable[Callable[[Study, Trial], object]] | None = None,
        block: str | None = None,
    ) -> Summarized:
        """Test the best trial against the study's `baseline`, on fresh runs of both.

        The runs come in pairs, each in a random order, and also past `max_trials`. Without a
        baseline, the answer is the candidate's mean and its interval.

        The arguments are those of `optimize`, and these:

        Args:
            objective: As for `optimize`. Without it the runs are only queued: `suggest` hands them
                out next, and `comparison` gives the verdict once they are reported.
            repeats: The number of pairs, up to 1,000.
            params: The candidate, in place of the best trial. A Pareto front needs it.
            extend: Add the pairs to the latest confirmation, to settle an `unclear` verdict.

        Returns:
            What `comparison` returns. Printing it shows the verdict as one sentence.
        """
        if objective is None:
            if block is not None:
                raise Invalid("a queued run has no block yet; give it to `suggest` or `report`")
            self.queue_confirmation(repeats, params=params, extend=extend)
            return self.comparison()
        with self._running(
            objective,
            confirmation=True,
            n_jobs=n_jobs,
            timeout=timeout,
            max_failures=max_failures,
            client_id=client_id,
            progress_bar=progress_bar,
            callbacks=callbacks,
            block=block,
        ) as loop:
            runs = self.queue_confirmation(repeats, params=params, extend=extend)
            loop.run(len(runs))
            loop.wait_for({trial.number for trial in runs})
        return self.comparison()

    def stop(self) -> None:
        """End this object's running `optimize` once the trials under way are reported."""
        for loop in list(self._loops):
            loop.stop()

    def suggest(
        self,
        *,
        wait: float | None = None,
        client_id: str | None = None,
        lease_seconds: float | None = None,
        fixed: Mapping[str, Any] | None = None,
        block: str | None = None,
        confirmation: bool = False,
    ) -> Trial:
        """Ask for one trial. Its lease, if any, is renewed until it is reported or dropped.

        Args:
            wait: The longest to wait, in seconds, for a model that has seen the latest results.
            client_id: A restarted job that gives the same id gets its unfinished trial back.
            lease_seconds: The trial expires if this process is silent for so long.
            fixed: Values that the trial must have. The model chooses the rest for them.
            block: The day, plate, lot or machine on which it will run.
            confirmation: Only a run that `confirm` has queued will do.

        Raises:
            Exhausted: The study is finished, or its budget or space has ended.
            Paused: The study is paused.
        """
        return self.suggest_batch(
            1,
            wait=wait,
            client_id=client_id,
            lease_seconds=lease_seconds,
            fixed=fixed,
            block=block,
            confirmation=confirmation,
        )[0]

    def suggest_batch(
        self,
        count: int,
        *,
        wait: float | None = None,
        client_id: str | None = None,
        lease_seconds: float | None = None,
        fixed: Mapping[str, Any] | None = None,
        block: str | None = None,
        confirmation: bool = False,
        same: Sequence[str] | None = None,
        max_repeats: int | None = None,
    ) -> list[Trial]:
        """Ask for trials to run side by side. Fewer come where the budget or the space ends.

        The arguments are those of `suggest`, and these:

        Args:
            count: How many.
            same: Parameters for which the model chooses one value for the whole batch.
            max_repeats: How often a point may stand in the batch, in a noisy study.
        """
        body = without_none(
            count=count,
            wait=wait,
            client_id=client_id,
            lease_seconds=lease_seconds,
            fixed=fixed or None,
            block=block,
            confirmation=confirmation or None,
            same=[same] if isinstance(same, str) else same or None,
            max_repeats=max_repeats,
        )
        trials = self._trials(self._session.ask(body))
        for trial in trials:
            trial.keep_alive(renew_now=False)
        return trials

    def suggest_design(self, **options: Any) -> list[Trial]:
        """Ask for all remaining runs of the study's initial design, in their random order.

        Queued points, such as the baseline, come first, since the design builds on them.

        Args:
            **options: Those of `suggest_batch`, such as `block`.

        Raises:
            Exhausted: The design has no runs left.
        """
        if not (remaining := self.designs()["current"]["remaining"]):
            raise Exhausted(
                "The initial design has no runs left. Ask for a number of trials to go on with "
                "the search, or give `initial_design` a larger model or size."
            )
        return self.suggest_batch(remaining, **options)

    def designs(self) -> dict[str, Any]:
        """Fetch how many runs each initial design needs, beside the trials so far.

        Returns:
            What the function `designs` returns. Each design also has its `new_runs`, and `current`
            has the `model`, the `size` and the `remaining` runs of the study's own.
        """
        return self._session.get("/designs")

    def queue_confirmation(
        self,
        repeats: int,
        *,
        params: Mapping[str, Any] | None = None,
        extend: bool = False,
        wait: float | None = None,
    ) -> list[Trial]:
        """Queue the runs of `confirm`, and return them in order.

        The arguments are those of `confirm`, and this:

        Args:
            wait: The longest to wait, in seconds, for a model to pick the best of noisy trials.
        """
        body = without_none(repeats=repeats, params=params, extend=extend or None)
        options = {"idempotency_key": str(uuid.uuid4()), "query": {"wait": wait}}
        answer = self._session.request("POST", "/confirm", body, **options)
        if cancelled := len(answer["cancelled"]):
            log.warning("Cancelled %d queued run(s) of an earlier confirmation.", cancelled)
        return self._trials(answer["trials"])

    def add_trials(
        self, trials: Iterable[Mapping[str, Any]], *, idempotency_key: str | None = None
    ) -> list[Trial]:
        """Add past results (`{"params": ..., "value": ...}`), or points to try first (no value).

        Results are written as for `report_many`.
        Calls with the same trials and `idempotency_key` within 24 hours add them once.
        """
        key = idempotency_key or str(uuid.uuid4())
        return self._send_trials(
            "POST", "/trials", {"trials": list(map(expand_shorthands, trials))}, idempotency_key=key
        )

    def report_many(self, results: Iterable[Mapping[str, Any]]) -> list[Trial]:
        """Report several results (`{"number": 3, "value": ...}`), all or none.

        Each is in the form of the HTTP API, with `metrics`, `sem`, `censored`, `block`, `failed`,
        `partial` or `overwrite`. A value may also be `(mean, sem)` or a text such as `"<0.05"`.
        They are not kept on disk: if the server stays away, this raises `Unavailable`.
        """
        return self._send_trials(
            "PUT", "/results", {"results": list(map(expand_shorthands, results))}
        )

    def cancel(self, numbers: Iterable[int]) -> list[Trial]:
        """Hand back the trials with these numbers, all or none, at no cost to the budget."""
        return self._send_trials("POST", "/cancel", {"numbers": list(numbers)})

    def trial(self, number: int) -> Trial:
        """Fetch one trial by its number."""
        return Trial(self._session, self._session.get(f"/trials/{number:d}"))

    def trials(
        self,
        state: str | Sequence[str] | None = None,
        *,
        sort: str | None = None,
        limit: int | None = None,
        updated_since: datetime | str | None = None,
        missing: bool = False,
        unconfirmed: bool = False,
    ) -> list[Trial]:
        """Fetch every trial, or those in some states, in order of number.

        Args:
            state: Only trials in this state, or in these.
            sort: `number`, `value` or `updated_at`. A leading `-` reverses it.
            limit: Only the first so many.
            updated_since: Only trials that have changed since then.
            missing: Only partial results that still lack a metric.
            unconfirmed: Only results that are held for their unusual scale.
        """
        if isinstance(updated_since, datetime):
            updated_since = updated_since.astimezone().isoformat()
        query: dict[str, Any] = {
            "state": state or None,
            "sort": sort,
            "updated_since": updated_since,
        }
        flags = {"missing": missing or None, "unconfirmed": unconfirmed or None}
        listed = self._session.get_all("/trials", "trials", limit=limit, **query, **flags)
        return self._trials(listed)

    # Analysis

    def best(
        self,
        *,
        fixed: Mapping[str, Any] | None = None,
        within_plan: bool = False,
        limit: int | None = None,
        wait: float | None = None,
    ) -> BestTrials:
        """Fetch the best feasible trial, the Pareto front with several goals, or nothing yet.

        Under noise the best goes by the model, and each trial's `details` have its `estimate` and
        80% `interval`. With a baseline they have the `gain` over it.

        Args:
            fixed: Only trials with these values count, such as those of one context.
            within_plan: Only trials that the current definition allows count.
            limit: The most trials of a long front to fetch.
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            A list of trials. It also has a `summary` sentence, `warnings` (which are logged),
            `within_noise`, the `baseline`, and the lower `fidelity` that it fell back to, if any.
        """
        query: dict[str, Any] = {"fixed": fixed or None, "within_plan": within_plan or None}
        if limit is None:
            pages = [self._session.get("/best", wait=wait, **query)]
        else:
            path = self._session.path("/best")
            pages = list(self._session.connection.pages(path, "trials", limit, wait=wait, **query))
        best = BestTrials(self._trials(each for page in pages for each in page["trials"]))
        vars(best).update({name: pages[0].get(name) for name in BestTrials.__annotations__})
        log_warnings(pages[0])
        return best

    @property
    def best_params(self) -> dict[str, Any]:
        """The best trial's parameters. Raises `NoBestTrial` with no result, or several goals."""
        return self._single_best().params

    @property
    def best_value(self) -> float:
        """The best trial's value. Raises `NoBestTrial` with no result, or several goals.

        Under noise it is the model's estimate, since the trial's own result was picked for being
        good, and so is partly luck.
        """
        details = self._single_best().details
        return float(details["value"] if details.get("estimate") is None else details["estimate"])

    def comparison(self) -> Summarized:
        """Fetch the verdict of the latest `confirm`, which rests on its fresh runs alone.

        Returns:
            A dict with the `verdict` (`better`, `worse`, `unclear` or `pending`), a `summary`
            sentence, the `baseline` and the `candidate`, and for each of the `metrics` their means,
            `difference` and its 95% `interval`. `more_pairs` would settle an `unclear`.
        """
        answer = Summarized(self._session.get("/comparison"))
        log_warnings(answer)
        return answer

    def effects(self, metric: str | None = None, *, model: str | None = None) -> Summarized:
        """Fit the factors' effects by least squares, to any trials, designed or not.

        Args:
            metric: By default the single goal, or else the first metric.
            model: `linear`, `interactions` or `quadratic`. By default the design's, or `linear`.

        Returns:
            A dict with a `summary`, and the `terms`, each with its `effect`, 95% `interval` and
            `p_value`. `aliased` lists what the trials cannot estimate, and `negligible` the
            factors that could be fixed, in the form that `fix` takes. Its `notes` are logged.
        """
        answer = Summarized(self._session.get("/effects", metric=metric, model=model))
        log_warnings(answer, field="notes")
        return answer

    def predict(
        self,
        points: Iterable[Mapping[str, Any]],
        *,
        quantiles: Sequence[float] = (0.1, 0.5, 0.9),
        wait: float | None = None,
    ) -> list[dict[str, Any]]:
        """Predict the result of each point.

        Args:
            points: Dicts of parameters, one dict, or a DataFrame.
            quantiles: The levels of the predicted quantiles.
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            For each point, the `quantiles` of all `metrics`, and the probabilities `p_improve`,
            `p_feasible` and `p_fail`.
        """
        listed, predictions = to_points(points), []
        for start in range(0, len(listed), _MAX_POINTS_PER_REQUEST):
            some = listed[start : start + _MAX_POINTS_PER_REQUEST]
            body = {"points": some, "quantiles": quantiles}
            answer = self._session.request("POST", "/predict", body, query={"wait": wait})
            predictions += answer["predictions"]
        return predictions

    def recommend(
        self, *, fixed: Mapping[str, Any] | None = None, count: int = 1, wait: float | None = None
    ) -> list[dict[str, Any]]:
        """Fetch the settings that the model expects to be best, whether tried or not.

        Args:
            fixed: Values that the settings must have, such as the contexts.
            count: How many to fetch.
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            Dicts with `params`, `prediction` and `warnings`, which are logged. Where a parameter
            has a `tolerance`, `production` gives each metric's spread, and the probability of
            meeting the outcome constraints.
        """
        body = without_none(fixed=fixed or None, count=count, wait=wait)
        answer = self._session.request("POST", "/recommend", body)
        log_warnings(answer, *answer["recommendations"][:1])
        return answer["recommendations"]

    def importance(self, metric: str | None = None, *, wait: float | None = None) -> Importance:
        """Fetch each parameter's share in what the model has learned.

        Args:
            metric: This metric, in place of the goals.
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            A dict, largest share first. Its `caveats` are reasons not to rely on it, and are
            logged. Where nothing can be told from noise, all shares are 0.
        """
        answer = self._session.get("/importance", wait=wait)
        if metric is not None and metric not in answer["metrics"]:
            raise Invalid(f"{metric!r} is not one of the metrics {list(answer['metrics'])}")
        shares = answer["importance"] if metric is None else answer["metrics"][metric]
        importance = Importance(sorted(shares.items(), key=lambda pair: -pair[1]))
        names = [metric] if metric else goals(self.definition) or list(answer["metrics"])
        importance.caveats = [
            f"{name}: {caveat}" if len(names) > 1 else caveat
            for name in names
            for caveat in answer["caveats"].get(name, ())
        ]
        for caveat in importance.caveats:
            log.warning("%s", caveat)
        return importance

    def accuracy(self, *, wait: float | None = None) -> dict[str, dict[str, Any]]:
        """Fetch how well the model predicts trials that were held out of its fit.

        Args:
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            By metric: the number of `trials`, `r2`, `rmse`, and the `coverage` of 80% intervals.
        """
        return self._session.get("/importance", wait=wait)["accuracy"]

    def outlook(
        self, trials: int = 20, *, min_gain: float | None = None, wait: float | None = None
    ) -> Summarized:
        """Estimate what more trials would add.

        Args:
            trials: How many more.
            min_gain: The least gain that counts as an improvement.
            wait: The longest to wait, in seconds, for a model that has seen the latest results.

        Returns:
            A dict with a `summary`, the chance of an improvement as `p_improve`, and the 10%, 50%
            and 90% quantiles of the `gain`.
        """
        return Summarized(
            self._session.get("/outlook", trials=trials, min_gain=min_gain, wait=wait)
        )

    def sources(self, *, wait: float | None = None) -> list[dict[str, Any]]:
        """Fetch the studies that this one learns from, each with its `weight` from 0 to 1.

        Args:
            wait: The longest to wait, in seconds, for a model that has seen the latest results.
        """
        return self._session.get("/sources", wait=wait)["sources"]

    def arms(self) -> list[dict[str, Any]]:
        """Fetch each arm's pulls, mean and interval, in a bandit study."""
        return self._session.get("/arms")["arms"]

    def dataframe(self) -> DataFrame:
        """Fetch the trials as a pandas DataFrame, a row for each. Needs the `analysis` extra."""
        from quantiler._dataframe import trials_frame

        trials = [trial.details for trial in self.trials()]
        return trials_frame(self.details(), trials)

    def plot(self, kind: str = "history", **options: Any) -> Figure:
        """Fetch one of the server's figures as a Plotly figure. Needs the `analysis` extra.

        Args:
            kind: `history`, `slice`, `contour`, `importance`, `effects`, `pareto`, `parallel`,
                `curves`, `calibration`, `arms` or `timeline`.
            **options: `metric`, `params`, `fixed`, `log`, `theme` and others, as the kind has use
                for them.
        """
        with requires_extra("analysis"):
            from plotly.graph_objects import Figure

        if not kind.isidentifier():
            raise Invalid(f"{kind!r} is no kind of plot, such as history or slice")
        return Figure(self._session.get(f"/figures/{kind}", **options))

    # Files and the catalogue

    def import_file(self, path: File, **options: Any) -> dict[str, Any]:
        """Add a CSV or xlsx file's rows as trials, or complete the trials that they name.

        Args:
            path: A path, or a file that is open for reading bytes.
            **options: The server's: `dry_run=True`, `columns={"T (°C)": "temperature"}`,
                `into="catalogue"`, and so on.

        Returns:
            The server's report. Its warnings are logged.
        """
        # With `allow_repeats`, a retry could add the rows twice.
        route, retry = self._session.path("/import"), 0 if options.get("allow_repeats") else None
        return self._session.connection.upload(route, path, options, retry_seconds=retry)

    def import_descriptors(
        self, path: File, parameter: str | None = None, **options: Any
    ) -> dict[str, Any]:
        """Give a categorical's choices the numbers in a file that has a row for each.

        Args:
            path: A path, or a file that is open for reading bytes.
            parameter: The categorical, if there are several.
            **options: The server's, such as `add_choices=True` to make the other rows new choices.

        Returns:
            The server's report.
        """
        query = {"parameter": parameter, **options}
        report = self._session.connection.upload(self._session.path("/descriptors"), path, query)
        self.details()
        return report

    def export(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        state: str | Sequence[str] | None = None,
        decimal: str | None = None,
        force: bool = False,
        wait: float | None = None,
    ) -> None:
        """Write the trials as CSV or xlsx, the whole study as JSON, or a report as HTML.

        Args:
            path: The file, whose ending gives the format.
            format: `csv`, `xlsx`, `json` or `html`, for a file with another ending.
            state: Only trials in these states. With `running`, the sheet is one to fill in.
            decimal: With `,` a CSV file has decimal commas, and semicolons between its cells.
            force: Replace the file if it exists. Otherwise that raises `Conflict`.
            wait: For a report, the longest to wait, in seconds, for a model of the latest results.
        """
        file = Path(path).expanduser()
        content = self.export_bytes(
            export_format(file, format), state=state, decimal=decimal, wait=wait
        )
        write_file(file, content, force)

    def export_bytes(
        self,
        format: str,
        *,
        state: str | Sequence[str] | None = None,
        decimal: str | None = None,
        wait: float | None = None,
    ) -> bytes:
        """Return what `export` writes, in the format `csv`, `xlsx`, `json` or `html`."""
        query = {"format": format, "state": state or None, "decimal": decimal, "wait": wait}
        route = self._session.path("/export")
        return self._session.connection.send(
            "GET", route, query=query, timeout=BULK_TIMEOUT
        ).content

    def catalogue(self) -> list[dict[str, Any]]:
        """Fetch the points that may be suggested, in a study with `catalogue=True`."""
        return list(self._session.get_all("/catalogue", "points"))

    def add_to_catalogue(self, points: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
        """Add points, or the rows of a DataFrame, all or none. Returns the server's counts."""
        body = {"points": to_points(points)}
        return self._session.request("POST", "/catalogue", body, timeout=BULK_TIMEOUT)

    def remove_from_catalogue(
        self, points: Iterable[Mapping[str, Any]] | None = None, *, all: bool = False
    ) -> dict[str, Any]:
        """Withdraw these points, or with `all` every one. Their trials stay."""
        body = without_none(points=None if points is None else to_points(points), all=all or None)
        return self._session.request("POST", "/catalogue/remove", body, timeout=BULK_TIMEOUT)

    def _single_best(self) -> Trial:
        if len(names := goals(self.details())) != 1:
            instead = "study.best() lists the Pareto front" if names else "see study.predict()"
            raise NoBestTrial(f"The study has {len(names)} goals, so no single best; {instead}.")
        if not (best := self.best()):
            raise NoBestTrial(
                "No feasible trial has completed yet. Run some with study.optimize(), or use "
                "study.best(), which is empty until then; study.trials() lists them all."
            )
        return best[0]

    def _trials(self, listed: Iterable[dict[str, Any]]) -> TrialList:
        return TrialList(Trial(self._session, fields) for fields in listed)

    def _send_trials(self, method: str, route: str, body: Any, **options: Any) -> TrialList:
        answer = self._session.request(method, route, body, timeout=BULK_TIMEOUT, **options)
        log_warnings(answer, *answer["trials"])
        return self._trials(answer["trials"])

    @contextmanager
    def _running(
        self, objective: Callable[[Trial], Any], confirmation: bool, **options: Any
    ) -> Iterator[RunLoop]:
        """Yield a run loop, which `stop` can end."""
        callbacks = [partial(each, self) for each in options.pop("callbacks", None) or ()]
        suggest = partial(self.suggest, confirmation=confirmation)
        self._loops.add(loop := RunLoop(self._session, suggest, objective, callbacks, **options))
        try:
            yield loop
        finally:
            self._loops.remove(loop)
