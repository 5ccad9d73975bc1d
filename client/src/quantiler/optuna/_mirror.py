"""The Quantiler study that mirrors an Optuna study, and grows as the objective asks for more."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import optuna
from optuna.trial import FrozenTrial, TrialState

from quantiler import Conflict, Invalid, NotFound, Study, Trial
from quantiler._adapters import with_cost_declared, with_guesses
from quantiler._connection import Connection
from quantiler._definition import declared_metrics, goals
from quantiler._results import Result
from quantiler._studies import create, create_under_free_name, find, load, log_joining
from quantiler._text import log
from quantiler._values import to_jsonable
from quantiler.optuna import _outcomes, _space

_FINISHED = (TrialState.COMPLETE, TrialState.PRUNED, TrialState.FAIL)
_BATCH = 1_000
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)


def all_trials(study: optuna.Study) -> list[FrozenTrial]:
    """Return every trial, also from the view of one bracket that Hyperband hands to a sampler."""
    return optuna.Study.get_trials(study, deepcopy=False)


def study_tag(study: optuna.Study) -> str:
    """Return a text that tells an Optuna study from others of its name, in every process."""
    starts = [each.datetime_start for each in all_trials(study)[:1]]
    identity = [study.study_name, *(start.timestamp() for start in starts if start)]
    return "optuna:" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:12]


def trial_id(trial: FrozenTrial) -> str:
    """Return a trial's `client_id`. Numbers alone would not do, as every study starts at 0."""
    return f"optuna {trial.number} {trial.datetime_start}"


def _mirrored_id(trial: Trial) -> str | None:
    """Return the `trial_id` of the Optuna trial whose result a trial on the server holds."""
    mark = trial.details["metadata"].get("optuna")
    return f"optuna {mark.get('number')} {mark.get('started')}" if isinstance(mark, dict) else None


def _default_name(source: optuna.Study) -> str:
    name = re.sub(r"[^A-Za-z0-9._-]+", "-", source.study_name).strip("-.")[:190] or "optuna"
    return f"optuna-{name}" if _UUID.fullmatch(name) else name


@dataclass
class Mirror:
    """Keeps the study `name` up to date, or without a name the one that has the `tag`.

    The other fields are the arguments of `QuantilerSampler`.
    """

    connection: Connection
    name: str | None
    tag: str
    definition: dict[str, Any]
    guess: Mapping[str, Any]
    fixed: Mapping[str, Any]

    def __post_init__(self) -> None:
        self.study: Study | None = None
        self.suggested: dict[int, Trial | None] = {}
        """By Optuna's number, for the trials that are running in this process."""
        self._asked_for: dict[str, _space.Parameter] = {}
        self._mirrored: set[str] = set()
        self._unreported: dict[str, Trial] = {}
        """By `client_id`, the suggestions that any process has asked for."""
        self._read_until: str | None = None

    def catch_up(self, source: optuna.Study) -> Study | None:
        """Send the trials that the server lacks. None until some trial has shown the space."""
        finished = [each for each in all_trials(source) if each.state in _FINISHED and each.params]
        new = [trial for trial in finished if trial_id(trial) not in self._mirrored]
        study = self._open(source, new)
        if study is not None and new:
            self._read_changes(study)
            unknown = [trial for trial in new if trial_id(trial) not in self._mirrored]
            self._add_history(
                study, [trial for trial in unknown if not self._report_late(study, trial)]
            )
            for trial in new:
                self._mirrored.add(trial_id(trial))
                self.suggested.pop(trial.number, None)
        return study

    def report(
        self,
        source: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        """Send a trial that has just ended, which another process may have asked for."""
        if (study := self.catch_up(source) or self._open(source, [trial])) is None:
            return
        if trial.number not in self.suggested:
            self._read_changes(study)
            self.suggested[trial.number] = self._unreported.pop(trial_id(trial), None)
        result = _outcomes.result_of(trial, state, values, study.definition)
        self._follow_ranges(study, trial)
        try:
            self._send(study, trial, self.suggested[trial.number], result)
        except Invalid:
            study.details()  # Another process may have added a parameter.
            self._send(study, trial, self.suggested[trial.number], result)
        self._mirrored.add(trial_id(trial))

    def _read_changes(self, study: Study) -> None:
        for trial in study.trials(sort="updated_at", updated_since=self._read_until):
            client_id, self._read_until = trial.details["client_id"], trial.details["updated_at"]
            if mirrored := _mirrored_id(trial):
                self._mirrored.add(mirrored)
                self._unreported.pop(mirrored, None)
            elif client_id:
                self._unreported[client_id] = trial

    def _open(self, source: optuna.Study, trials: list[FrozenTrial]) -> Study | None:
        if self.study is not None:
            return self.study
        if (study := self._find(source) or self._create(source, trials)) is None:
            return None
        metrics = declared_metrics(study.definition)
        theirs = [metrics[name]["goal"] for name in goals(study.definition)]
        if theirs != (ours := _outcomes.directions(source)):
            raise Conflict(f"study {study.name} has the goals {theirs}, but Optuna's has {ours}")
        self.study = study
        return study

    def _find(self, source: optuna.Study) -> Study | None:
        server, name = self.connection, self.name
        if not name and (tagged := find(server, tag=self.tag)):
            return load(server, tagged[-1].id)
        try:
            study = load(server, name or _default_name(source))
        except NotFound:
            return None
        if name:
            log_joining(study, "give the sampler another name, or none")
            return study
        # A study that lacks the tag is still this one's if it began with one of its trials.
        first = {_mirrored_id(trial) for trial in study.trials(limit=100)}
        return study if any(trial_id(trial) in first for trial in all_trials(source)) else None

    def _create(self, source: optuna.Study, trials: list[FrozenTrial]) -> Study | None:
        server, name, given = self.connection, self.name, self.definition
        declared = with_guesses(given.get("parameters", {}), self.guess)
        if not (parameters := self._parameters_of(trials) | declared):
            return None
        metrics = {} if "metrics" in given else _outcomes.metrics_of(source, trials)
        fields = {"name": name or _default_name(source), "parameters": parameters}
        definition = with_cost_declared(metrics | given | fields)
        if not name:
            return create_under_free_name(server, definition, self.tag)
        with suppress(Conflict):  # Another process was first, with another branch.
            return create(server, definition, "error")
        return load(server, name)

    def _parameters_of(self, trials: list[FrozenTrial]) -> dict[str, _space.Parameter]:
        """Return the parameters that the trials asked for, with the guesses that fit them."""
        guesses = {
            name: _space.guess_for(distribution, self.guess[name])
            for trial in trials
            for name, distribution in trial.distributions.items()
            if name in self.guess
        }
        fitting = {name: each for name, each in guesses.items() if each is not _space.MISSING}
        return with_guesses(_space.covering_parameters(trials, {}), fitting)

    def _report_late(self, study: Study, trial: FrozenTrial) -> bool:
        """Report a suggestion that was told to another sampler. False if there was none."""
        unreported = self._unreported.pop(trial_id(trial), None)
        if (suggested := self.suggested.get(trial.number) or unreported) is None:
            return False
        if trial.state == TrialState.FAIL:  # As for past failures, the cause is not on record.
            suggested.close()
            return True
        result = _outcomes.result_of(trial, trial.state, trial.values, study.definition)
        self._patch(study, self._parameters_of([trial]), may_alter=False)
        try:
            self._send(study, trial, suggested, result)
        except (Conflict, Invalid) as error:
            log.warning("Quantiler could not use Optuna's trial %d: %s", trial.number, error)
        return True

    def _follow_ranges(self, study: Study, trial: FrozenTrial) -> None:
        """Give the study the ranges that this process has asked for, even narrower ones."""
        asked_for = _space.covering_parameters([trial], self._asked_for)
        changed = {
            name: each for name, each in asked_for.items() if each != self._asked_for.get(name)
        }
        if changed:
            guessed = self._parameters_of([trial])
            self._patch(study, {n: guessed[n] | changed[n] for n in changed}, may_alter=True)
        self._asked_for = asked_for

    def _patch(self, study: Study, wanted: dict[str, _space.Parameter], may_alter: bool) -> None:
        current = study.details()["parameters"]
        patch = {}
        for name, parameter in wanted.items():
            if name not in current:
                patch[name] = parameter | {"backfill": _space.placeholder(parameter, name)}
            elif may_alter and (change := _space.patch_between(current[name], parameter)):
                patch[name] = change
        if patch:
            study.update(parameters=patch)

    def _send(
        self, study: Study, trial: FrozenTrial, suggested: Trial | None, result: Result
    ) -> None:
        if suggested is None:
            _add(study, [_with_point(result, trial, study, self.fixed).body()])
        else:
            suggested.send_result(_with_point(result, trial, study, suggested.params))

    def _add_history(self, study: Study, trials: list[FrozenTrial]) -> None:
        # Why an old trial failed is not on record, and it may have been Ctrl-C.
        if not (trials := [trial for trial in trials if trial.state != TrialState.FAIL]):
            return
        self._patch(study, self._parameters_of(trials), may_alter=False)
        bodies = []
        for trial in trials:
            result = _outcomes.result_of(trial, trial.state, trial.values, study.definition)
            bodies.append(_with_point(result, trial, study, self.fixed).body())
        for start in range(0, len(bodies), _BATCH):
            _add_those_that_fit(study, bodies[start : start + _BATCH])


def _with_point(
    result: Result, trial: FrozenTrial, study: Study, suggested: Mapping[str, Any]
) -> Result:
    """Return the result with a value for every parameter, also those of branches not taken."""
    used = _space.params_of(trial)
    unused = {
        name: suggested.get(name, _space.placeholder(parameter, f"{name} {trial.number}"))
        for name, parameter in study.definition["parameters"].items()
        if name not in used
    }
    mark = {"number": trial.number, "started": str(trial.datetime_start)}
    mark |= {"unused": list(unused)} if unused else {}
    return replace(result, params=used | unused, metadata=result.metadata | {"optuna": mark})


def _add(study: Study, bodies: list[dict[str, Any]]) -> None:
    # Processes that start together send the same history under the same key: it is added once.
    key = hashlib.sha256(json.dumps(to_jsonable(bodies)).encode()).hexdigest()
    study.add_trials(bodies, idempotency_key=key)


def _add_those_that_fit(study: Study, bodies: list[dict[str, Any]]) -> None:
    """Add the trials. The server takes all or none, so bisect a list that it refuses."""
    try:
        _add(study, bodies)
    except Invalid as error:
        if len(bodies) == 1:
            number = bodies[0]["metadata"]["optuna"]["number"]
            log.warning("Quantiler could not use Optuna's trial %d: %s", number, error)
            return
        _add_those_that_fit(study, bodies[: len(bodies) // 2])
        _add_those_that_fit(study, bodies[len(bodies) // 2 :])
