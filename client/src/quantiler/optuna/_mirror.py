"""The Quantiler study that mirrors an Optuna study, and grows as the objective asks for more."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from quantiler import _definition, _results
from quantiler._connection import Connection
from quantiler._errors import Conflict, Invalid, NotFound
from quantiler._server import create, load
from quantiler._study import Study
from quantiler._text import log
from quantiler._trial import Trial
from quantiler._values import plain
from quantiler.optuna import _outcomes, _space

MIRRORED_IN = "quantiler:study"
"""A system attribute of Optuna's trials: some sampler reports this one to the study named."""
SUGGESTED_AS = "quantiler:trial"
"""Another: the study's id and the trial's number there, for whichever process ends it."""

_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
_BATCH = 1_000


def _identity(trial: FrozenTrial) -> dict[str, Any]:
    """Numbers alone would not do: an Optuna study in memory starts at 0 on every run."""
    return {"number": trial.number, "started": str(trial.datetime_start)}


class Mirror:
    def __init__(
        self,
        connection: Connection,
        name: str,
        definition: dict[str, Any],
        guess: Mapping[str, Any],
        fixed: Mapping[str, Any],
    ) -> None:
        self._connection = connection
        self.name = name
        self._definition = definition
        self._guess, self._fixed = guess, fixed
        self.study: Study | None = None
        self.suggested: dict[int, Trial | None] = {}
        """By Optuna's number, for the trials that are running in this process."""
        self._asked_for: dict[str, _space.Parameter] = {}
        self._mirrored: set[int] = set()
        self._has_looked = False

    def catch_up(self, source: optuna.Study) -> Study | None:
        """Send the trials that the server lacks. None until some trial has shown the space."""
        finished = source.get_trials(deepcopy=False, states=_FINISHED)
        new = [trial for trial in finished if trial.number not in self._mirrored and trial.params]
        had_study = self.study is not None
        if not had_study and self._has_looked and not new:
            return None
        if (study := self._open(source, new)) is None:
            return None
        if had_study:
            missing = [each for each in new if each.system_attrs.get(MIRRORED_IN) != self.name]
        else:
            missing = new
        if missing:
            known = {_mark(trial) for trial in study.trials()}
            unknown = [t for t in missing if str(_identity(t)) not in known]
            self._add_history(study, [t for t in unknown if not self._settle(study, t)])
        for trial in new:
            self._mirrored.add(trial.number)
            self.suggested.pop(trial.number, None)
        return study

    def suggested_for(self, trial: FrozenTrial) -> Trial | None:
        """The server's trial behind Optuna's, which another process may have asked for."""
        if trial.number in self.suggested:
            return self.suggested[trial.number]
        study_id, number = trial.system_attrs.get(SUGGESTED_AS, (None, None))
        return self.study.trial(number) if self.study and self.study.id == study_id else None

    def report(
        self,
        source: optuna.Study,
        trial: FrozenTrial,
        ending: tuple[TrialState, Sequence[float] | None, BaseException | None],
    ) -> None:
        if (study := self.catch_up(source) or self._open(source, [trial])) is None:
            return
        suggested = self.suggested[trial.number] = self.suggested_for(trial)
        state, values, error = ending
        body = _outcomes.result(trial, state, values, study._fields, error)
        self._follow(study, trial)
        try:
            self._send(study, trial, suggested, body)
        except Invalid:
            study.details()  # Another process may have added a parameter.
            self._send(study, trial, suggested, body)
        self._mirrored.add(trial.number)

    def _open(self, source: optuna.Study, trials: list[FrozenTrial]) -> Study | None:
        if self.study is not None:
            return self.study
        try:
            study = load(self._connection, self.name)
        except NotFound:
            given = self._definition
            if not (parameters := self._guessed(trials) | self._declared()):
                self._has_looked = True
                return None
            goals = {} if "metrics" in given else _outcomes.goals_and_limits(source, trials)
            definition = {"name": self.name, **goals, **given, "parameters": parameters}
            with suppress(Conflict):  # Another process was first, with another branch.
                create(self._connection, _definition.with_cost_declared(definition))
            study = load(self._connection, self.name)
        metrics = _definition.metrics(study._fields)
        theirs = [metrics[name]["goal"] for name in _definition.goals(study._fields)]
        if theirs != (ours := _outcomes.directions(source)):
            raise Conflict(f"study {self.name} has the goals {theirs}, but Optuna's has {ours}")
        self.study = study
        return study

    def _guessed(self, trials: list[FrozenTrial]) -> dict[str, _space.Parameter]:
        guesses = {
            name: guess
            for trial in trials
            for name, distribution in trial.distributions.items()
            if name in self._guess
            and (guess := _space.guess_for(distribution, self._guess[name])) is not _space.MISSING
        }
        return _definition.with_guesses(_space.hull(trials, {}), guesses)

    def _declared(self) -> dict[str, _space.Parameter]:
        return _definition.with_guesses(self._definition.get("parameters", {}), self._guess)

    def _settle(self, study: Study, trial: FrozenTrial) -> bool:
        """Answer for a suggestion that ended where no sampler of ours heard of it."""
        if (suggested := self.suggested_for(trial)) is None:
            return False
        if trial.state == TrialState.FAIL:  # As for past failures, the cause is not on record.
            suggested._hand_back()
            return True
        body = _outcomes.result(trial, trial.state, trial.values, study._fields)
        self._patch(study, self._guessed([trial]), may_alter=False)
        try:
            self._send(study, trial, suggested, body)
        except (Conflict, Invalid) as error:
            log.warning("Quantiler could not use Optuna's trial %d: %s", trial.number, error)
        return True

    def _follow(self, study: Study, trial: FrozenTrial) -> None:
        """The objective has the last word on ranges: a new process may narrow them."""
        asked_for = _space.hull([trial], self._asked_for)
        changed = {
            name: each for name, each in asked_for.items() if each != self._asked_for.get(name)
        }
        if changed:
            guessed = self._guessed([trial])
            self._patch(
                study, {n: guessed.get(n, {}) | changed[n] for n in changed}, may_alter=True
            )
        self._asked_for = asked_for

    def _patch(self, study: Study, wanted: dict[str, _space.Parameter], may_alter: bool) -> None:
        current = study.details()["parameters"]
        patch = {}
        for name, parameter in wanted.items():
            if name not in current:
                patch[name] = parameter | {"backfill": _space.stand_in(parameter, name)}
            elif may_alter and (change := _space.change(current[name], parameter)):
                patch[name] = change
        if patch:
            study.update(parameters=patch)

    def _send(
        self, study: Study, trial: FrozenTrial, suggested: Trial | None, body: dict[str, Any]
    ) -> None:
        body = _with_point(body, trial, study, suggested.params if suggested else self._fixed)
        if suggested is None:
            _add(study, [body])
        else:
            suggested._answer(body)

    def _add_history(self, study: Study, trials: list[FrozenTrial]) -> None:
        # Why an old trial failed is not on record, and it may have been Ctrl-C.
        trials = [trial for trial in trials if trial.state != TrialState.FAIL]
        if not trials:
            return
        self._patch(study, self._guessed(trials), may_alter=False)
        bodies = [
            _with_point(
                _outcomes.result(t, t.state, t.values, study._fields), t, study, self._fixed
            )
            for t in trials
        ]
        for start in range(0, len(bodies), _BATCH):
            try:
                _add(study, bodies[start : start + _BATCH])
            except Invalid as error:
                log.warning(
                    "Some of Optuna's past trials do not fit study %s: %s", self.name, error
                )


def _mark(trial: Trial) -> str:
    mark = (trial.details.get("metadata") or {}).get("optuna")
    return str(
        {key: mark.get(key) for key in ("number", "started")} if isinstance(mark, dict) else ""
    )


def _with_point(
    body: dict[str, Any], trial: FrozenTrial, study: Study, suggested: Mapping[str, Any]
) -> dict[str, Any]:
    """The server wants every parameter, also those of the branches that were not taken."""
    used = _space.params_of(trial)
    unused = {
        name: suggested.get(name, _space.stand_in(parameter, f"{name} {trial.number}"))
        for name, parameter in study._fields["parameters"].items()
        if name not in used
    }
    mark = _identity(trial) | ({"unused": list(unused)} if unused else {})
    notes = {"optuna": mark} | (
        {"user_attrs": trial.user_attrs} if _is_small(trial.user_attrs) else {}
    )
    # Past trials may not have set the attribute that holds the cost.
    lacking = set(_definition.reported(study._fields)) - set(body.get("metrics", ()))
    if body.keys().isdisjoint(("failed", "stopped")) and lacking == {study._fields.get("cost")}:
        body = body | {"partial": True}
    return _results.with_metadata(body, notes) | {"params": used | unused}


def _is_small(attributes: dict[str, Any]) -> bool:
    """Optuna keeps them anyway, so bulky ones need not endanger the result."""
    return bool(attributes) and len(json.dumps(plain(attributes))) < 64_000


def _add(study: Study, bodies: list[dict[str, Any]]) -> None:
    # Processes that start together send the same history under the same key: it is added once.
    key = hashlib.sha256(json.dumps(plain(bodies)).encode()).hexdigest()
    study._call("POST", "/trials", {"trials": bodies}, key=key)
