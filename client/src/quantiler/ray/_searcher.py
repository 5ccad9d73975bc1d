"""The searcher: Tune runs the trials, and the server chooses them."""

import json
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

from ray.tune.search import Searcher

from quantiler import Conflict, Exhausted, InvalidResult, Paused, Study, Trial, TrialStopped
from quantiler._adapters import with_cost_declared, with_guesses
from quantiler._connection import Connection
from quantiler._definition import declared_metrics, lease_seconds, reported_goals, reported_metrics
from quantiler._studies import create, load
from quantiler._text import format_params, log
from quantiler.ray._endings import RUNNING, Endings
from quantiler.ray._space import Space

_GOALS = {"min": "minimize", "max": "maximize", "obs": None}
_SIGNS = {"minimize": 1, "maximize": -1}
_ANONYMOUS_METRIC = "_metric"
_PAUSE_SECONDS = 1.0


class QuantilerSearch(Searcher):
    """Takes a Tune experiment's configs from a Quantiler server.

    Args:
        name: The Quantiler study to create or join. With no variables in `param_space`, and no
            `parameters` here, it must exist, and its parameters become the config.
        metric: The reported key to optimize, or a list of them. By default, `TuneConfig`'s.
        mode: `min` or `max`, or a list of them. By default, `TuneConfig`'s.
        url: By default, QUANTILER_URL.
        token: By default, QUANTILER_TOKEN.
        points_to_evaluate: Configs to run first. The model chooses what one leaves out.
        guess: The config, or the part of it, that you would try first.
        fixed: The part of a config that every trial has, such as the contexts in `parameters`.
        **definition: `if_exists`, and further fields of the study: `seed`, `learn_from`, `cost`.
    """

    def __init__(
        self,
        name: str,
        *,
        metric: str | list[str] | None = None,
        mode: str | list[str] | None = None,
        url: str | None = None,
        token: str | None = None,
        points_to_evaluate: Sequence[Mapping[str, Any]] | None = None,
        guess: Mapping[str, Any] | None = None,
        fixed: Mapping[str, Any] | None = None,
        **definition: Any,
    ) -> None:
        super().__init__(metric, mode)  # type: ignore[arg-type]
        self._name = name
        self._connection = Connection(url, token)
        self._definition = definition
        self._points = list(points_to_evaluate or ())
        self._guess, self._fixed = dict(guess or {}), dict(fixed or {})
        self._space = Space({})
        self._study: Study | None = None
        self._live: dict[str, Trial] = {}
        self._endings = Endings(None)
        self._ask_again_at = 0.0

    def set_search_properties(
        self, metric: str | None, mode: str | None, config: dict[str, Any], **spec: Any
    ) -> bool:
        self._metric, self._mode = self._metric or metric, self._mode or mode
        self._space, self._endings = Space(config), Endings(spec.get("stop"))
        for point in (*self._points, self._guess, self._fixed):
            self._space.params_of(point)  # A bad one is refused before any trial runs.
        return True

    def suggest(self, trial_id: str) -> Any:
        if time.monotonic() < self._ask_again_at:
            return None
        study = self._open()
        try:
            trial = self._ask(study)
        except Exhausted as error:
            log.warning("Stopping: %s", error)
            return Searcher.FINISHED
        except Paused:
            if not self._ask_again_at:
                log.warning("The study is paused; waiting for it to become active.")
            self._ask_again_at = time.monotonic() + _PAUSE_SECONDS
            return None
        self._ask_again_at = 0.0
        try:
            config = self._space.config_for(trial.params)
        except Conflict:
            trial.close()
            raise
        self._live[trial_id] = RUNNING[trial_id] = trial
        return config

    def on_trial_result(self, trial_id: str, result: dict[str, Any]) -> None:
        metrics, missing = self._metrics_in(result)
        self._endings.continued(trial_id, result, self._losses(metrics))
        if trial_id in self._live and not missing and "training_iteration" in result:
            # Only Tune's scheduler can stop a trial, and only the last value can fail it.
            with suppress(TrialStopped, ValueError):
                self._live[trial_id].progress(result["training_iteration"], metrics)

    def on_trial_complete(
        self, trial_id: str, result: dict[str, Any] | None = None, error: bool = False
    ) -> None:
        if (trial := self._live.pop(trial_id, None)) is None:
            return
        try:
            if error:
                trial.fail("failed in Ray Tune", metadata={"ray_trial_id": trial_id})
            else:
                self._report(trial, trial_id, result)
        except Conflict as conflict:  # A restored experiment ran it again.
            log.warning("Trial %d keeps its first result: %s", trial.number, conflict)
        finally:
            trial.close()

    def save(self, checkpoint_path: str) -> None:
        state = {
            "study": self._study and self._study.id,
            "trials": {trial_id: trial.number for trial_id, trial in self._live.items()},
            "points_left": len(self._points),
        }
        Path(checkpoint_path).write_text(json.dumps(state))

    def restore(self, checkpoint_path: str) -> None:
        state = json.loads(Path(checkpoint_path).read_text())
        self._points = self._points[max(len(self._points) - state.get("points_left", 0), 0) :]
        if state["study"]:
            self._study = load(self._connection, state["study"])
            for trial_id, number in state["trials"].items():
                self._live[trial_id] = RUNNING[trial_id] = self._study.trial(number)
                self._live[trial_id].keep_alive()

    def _report(self, trial: Trial, trial_id: str, result: dict[str, Any] | None) -> None:
        """Report a trial's end. It has no `result` if Tune removed it, waiting or paused."""
        if not (last := result or self._endings.last_report(trial_id)):
            return
        metrics, missing = self._metrics_in(last)
        is_cut_short = self._endings.was_cut_short(trial_id, last, self._losses(metrics))
        step = last.get("training_iteration") if is_cut_short or not result else None
        if step is None and missing:
            raise InvalidResult(f"the last tune.report lacks {', '.join(missing)}")
        if metrics:
            trial.report(metrics, metadata={"ray_trial_id": trial_id}, stopped_at=step)

    def _losses(self, metrics: Mapping[str, Any]) -> dict[str, float]:
        """Return each goal that was reported, signed so that lower is better."""
        declared = declared_metrics(self._open().definition)
        signs = {name: _SIGNS.get(declared[name].get("goal", "")) for name in metrics}
        numbers = {name: each for name, each in metrics.items() if isinstance(each, Real)}
        return {name: sign * float(numbers[name]) for name in numbers if (sign := signs[name])}

    def _ask(self, study: Study) -> Trial:
        fixed, lease = self._space.params_of(self._fixed), lease_seconds(study.definition)
        while True:
            point = self._space.params_of(self._points[0]) if self._points else {}
            try:
                trial = study.suggest(lease_seconds=lease, fixed=fixed | point)
            except Exhausted as error:
                if not point or error.code != "space_exhausted":
                    raise
                log.warning("The study has already tried %s.", format_params(point))
                self._points = self._points[1:]
            else:
                self._points = self._points[1:]
                return trial

    def _open(self) -> Study:
        if self._study is None:
            parameters = self._space.parameters | self._definition.get("parameters", {})
            self._study = (
                self._create(parameters) if parameters else load(self._connection, self._name)
            )
        return self._study

    def _create(self, parameters: dict[str, Any]) -> Study:
        guesses = self._space.params_of(self._guess)
        if unknown := guesses.keys() - parameters.keys():
            raise ValueError(f"guess: {min(unknown)} is not one of {list(parameters)}")
        definition = {"name": self._name, **self._definition}
        definition["parameters"] = with_guesses(parameters, guesses)
        if "direction" not in definition:
            definition["metrics"] = self._metrics()
        if_exists = definition.pop("if_exists", "join")
        return create(self._connection, with_cost_declared(definition), if_exists)

    def _metrics(self) -> dict[str, Any]:
        metrics = dict(self._definition.get("metrics", {}))
        if self._mode:
            for name, mode in zip(self._metric_names(), _listed(self._mode), strict=True):
                metrics[name] = {"goal": _GOALS[mode], **metrics.get(name, {})}
        if not metrics:
            raise ValueError("give metric and mode, to TuneConfig or to QuantilerSearch")
        return metrics

    def _metric_names(self) -> list[str]:
        return _listed(self._metric or _ANONYMOUS_METRIC)

    def _metrics_in(self, result: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
        """Return the study's metrics in a report, and the keys that the report lacks."""
        definition = self._open().definition
        keys = {name: name for name in reported_metrics(definition)}
        is_unnamed = reported_goals(definition) == ["value"]
        if is_unnamed and self._metric and "value" not in self._metric_names():
            keys["value"] = self._metric_names()[0]
        metrics = {name: result[key] for name, key in keys.items() if key in result}
        return metrics, [key for key in keys.values() if key not in result]


def _listed(given: str | list[str]) -> list[str]:
    return [given] if isinstance(given, str) else given
