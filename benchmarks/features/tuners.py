"""Quantiler and Optuna behind one interface, which has failures, several metrics and pruning."""

import warnings
from collections.abc import Callable, Mapping
from typing import Any, Protocol

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.parameters import CategoricalParameter, IntParameter, ListedParameter
from benchmarks.features.standings import LocalStandings
from benchmarks.suite.local import LocalStudy

Metrics = Mapping[str, float]
OURS = "auto"
_SAMPLERS = {
    "random": "RandomSampler",
    "optuna-tpe": "TPESampler",
    "optuna-nsga2": "NSGAIISampler",
    "optuna-gp": "GPSampler",
}


class Tuner(Protocol):
    """Runs one trial at a time."""

    def ask(self) -> Params: ...

    def tell(self, metrics: Metrics | None) -> None:
        """End the trial; None is a failure."""

    def stops(self, step: int, value: float) -> bool:
        """Report progress. If the answer is to stop, the trial has ended."""


def tuner_of(method: str, definition: Mapping[str, Any], seed: int) -> Tuner:
    parsed = StudyDefinition.model_validate({**definition, "seed": seed})
    return Quantiler(parsed) if method == OURS else Optuna(_SAMPLERS[method], parsed)


def run_trials(
    tuner: Tuner, evaluate: Callable[[Params], Metrics | None], count: int
) -> list[Params]:
    tried = []
    for _ in range(count):
        tried.append(tuner.ask())
        tuner.tell(evaluate(tried[-1]))
    return tried


class Quantiler:
    def __init__(self, definition: StudyDefinition) -> None:
        self.study = LocalStudy(definition)
        self._goals, options = definition.goals, definition.early_stopping
        self._standings = options and LocalStandings(options, definition.noisy)

    def ask(self) -> Params:
        if self._standings:
            self._standings.begin()
        return self.study.ask().params

    def tell(self, metrics: Metrics | None) -> None:
        self.study.tell(self.study.trials[-1], metrics)
        if self._standings and metrics:
            self._standings.finish([goal.loss(metrics[name]) for name, goal in self._goals.items()])

    def stops(self, step: int, value: float) -> bool:
        (goal,) = self._goals.values()
        if stop := bool(self._standings and self._standings.stops(step, [goal.loss(value)])):
            self.study.stop(self.study.trials[-1], step, value)
        return stop


class Optuna:
    """A sampler with its defaults. Ordinals are integer indices; `asha` stands for Hyperband."""

    def __init__(self, sampler: str, definition: StudyDefinition) -> None:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        warnings.simplefilter("ignore", optuna.exceptions.ExperimentalWarning)
        self._definition, self._states = definition, optuna.trial.TrialState
        pruner: optuna.pruners.BasePruner = optuna.pruners.NopPruner()
        if (stopping := definition.early_stopping) and stopping.name == "median":
            pruner = optuna.pruners.MedianPruner()
        elif stopping:
            pruner = optuna.pruners.HyperbandPruner(stopping.min_step, stopping.max_step or "auto")
        goals = definition.goals.values()
        self._limits = {n: m.max for n, m in definition.outcomes.items() if m.max is not None}
        self._study = optuna.create_study(
            # Hyperband assigns trials to brackets by a hash of the study's name.
            study_name=f"seed-{definition.seed}",
            directions=["minimize" if goal.sign > 0 else "maximize" for goal in goals],
            sampler=getattr(optuna.samplers, sampler)(seed=definition.seed),
            pruner=pruner,
        )

    def ask(self) -> Params:
        self._trial = trial = self._study.ask()
        params: Params = {}
        for name, each in self._definition.parameters.items():
            if isinstance(each, CategoricalParameter):
                params[name] = trial.suggest_categorical(name, each.choices)
            elif isinstance(each, ListedParameter):
                params[name] = each.options[trial.suggest_int(name, 0, len(each.options) - 1)]
            elif isinstance(each, IntParameter):
                params[name] = trial.suggest_int(name, each.low, each.high, log=each.log)
            else:
                params[name] = trial.suggest_float(name, each.low, each.high, log=each.log)
        return params

    def tell(self, metrics: Metrics | None) -> None:
        if metrics is None:
            self._study.tell(self._trial, state=self._states.FAIL)
            return
        for name, limit in self._limits.items():
            self._trial.set_constraint(name, metrics[name] - limit)
        self._study.tell(self._trial, [metrics[name] for name in self._definition.goals])

    def stops(self, step: int, value: float) -> bool:
        self._trial.report(value, step)
        if stop := self._trial.should_prune():
            self._study.tell(self._trial, state=self._states.PRUNED)
        return stop
