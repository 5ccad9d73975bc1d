"""The sampler: one Quantiler trial behind each of Optuna's."""

import signal
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import FrameType
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from quantiler import Exhausted, Invalid, InvalidResult, Paused, Study, Trial
from quantiler._connection import Connection
from quantiler._definition import lease_seconds
from quantiler._text import log
from quantiler.optuna import _space
from quantiler.optuna._mirror import Mirror, study_tag, trial_id


@dataclass
class _Running:
    """One of Optuna's trials, between its first parameter and its end."""

    mirror: Mirror
    is_interrupted: bool = False
    """By Ctrl-C, or by trouble with the server. Optuna calls both FAIL, like a bad point."""


class QuantilerSampler(optuna.samplers.BaseSampler):
    """Takes an Optuna study's parameters from a Quantiler server.

    The server learns the space from the objective, so a parameter is drawn at random the first
    time that it is asked for.

    Args:
        name: The Quantiler study to create or join. By default, each Optuna study has one of
            its own, with its name or the next free one, such as `bowl-2`.
        url: By default, QUANTILER_URL.
        token: By default, QUANTILER_TOKEN.
        guess: By parameter, the value that you would try first.
        fixed: Values that every trial has, such as the contexts in `parameters`.
        **definition: Further fields of the study, if it is created: `seed`, `learn_from`, `cost`.
    """

    def __init__(
        self,
        name: str | None = None,
        *,
        url: str | None = None,
        token: str | None = None,
        guess: Mapping[str, Any] | None = None,
        fixed: Mapping[str, Any] | None = None,
        **definition: Any,
    ) -> None:
        if "if_exists" in definition:
            raise TypeError("the sampler takes no if_exists: without a name, it joins no study")
        self._name, self._connection, self._definition = name, Connection(url, token), definition
        self._guess, self._fixed = dict(guess or {}), dict(fixed or {})
        self._random = optuna.samplers.RandomSampler(definition.get("seed"))
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        kept = ("_name", "_connection", "_definition", "_guess", "_fixed", "_random")
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._lock = threading.Lock()
        self._mirrors: dict[str, Mirror] = {}
        self._running: dict[str, _Running] = {}
        self._previous_handler: Any = signal.default_int_handler
        self._has_warned = False

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        # The whole point comes in one request anyway, and is handed over as it is asked for.
        return {}

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        return {
            name: self.sample_independent(study, trial, name, distribution)
            for name, distribution in search_space.items()
        }

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        if (running := self._running.get(trial_id(trial))) is None:
            running = self._running[trial_id(trial)] = _Running(self._mirror(study))
            self._watch_for_ctrl_c()
        mirror = running.mirror
        if trial.number not in mirror.suggested:
            try:
                with self._lock:
                    remote = mirror.catch_up(study)
                mirror.suggested[trial.number] = (
                    self._suggest(remote, study, trial) if remote else None
                )
            except BaseException:
                running.is_interrupted = True
                raise
        suggested = mirror.suggested[trial.number]
        if suggested is not None and param_name in suggested.params:
            wanted = suggested.params[param_name]
        else:
            wanted = self._first_value(mirror, param_name, param_distribution)
        if (value := _space.value_in(param_distribution, wanted)) is not _space.MISSING:
            return value
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        state: TrialState,
        values: Sequence[float] | None,
    ) -> None:
        running = self._running.pop(trial_id(trial), None) or _Running(self._mirror(study))
        if not self._running:
            self._stop_watching()
        mirror = running.mirror
        try:
            if trial.params and not (state == TrialState.FAIL and running.is_interrupted):
                with self._lock:
                    mirror.report(study, trial, state, values)
        except Invalid as refusal:
            if mirror.study is None or isinstance(refusal, InvalidResult):
                raise
            log.warning("Quantiler could not use Optuna's trial %d: %s", trial.number, refusal)
        finally:
            if suggested := mirror.suggested.pop(trial.number, None):
                suggested.close()

    def _mirror(self, study: optuna.Study) -> Mirror:
        tag = study_tag(study)
        new = Mirror(self._connection, self._name, tag, self._definition, self._guess, self._fixed)
        return self._mirrors.setdefault(tag, new)

    def _watch_for_ctrl_c(self) -> None:
        """Set a handler that notes Ctrl-C. Only the main thread is interrupted, or may set one."""
        handler = signal.getsignal(signal.SIGINT)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and callable(handler) and handler != self._on_ctrl_c:
            self._previous_handler = handler
            signal.signal(signal.SIGINT, self._on_ctrl_c)

    def _stop_watching(self) -> None:
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) == self._on_ctrl_c:
            signal.signal(signal.SIGINT, self._previous_handler)

    def _on_ctrl_c(self, number: int, frame: FrameType | None) -> None:
        for running in list(self._running.values()):
            running.is_interrupted = True
        self._stop_watching()
        self._previous_handler(number, frame)

    def _first_value(self, mirror: Mirror, name: str, distribution: BaseDistribution) -> Any:
        """Return the fixed value or the guess of a parameter that the server did not suggest."""
        is_new = mirror.study is None or name not in mirror.study.definition["parameters"]
        given = {**(self._guess if is_new else {}), **self._fixed}
        return _space.guess_for(distribution, given[name]) if name in given else _space.MISSING

    def _suggest(self, remote: Study, study: optuna.Study, trial: FrozenTrial) -> Trial | None:
        known = remote.definition["parameters"]
        fixed = {name: each for name, each in self._fixed.items() if name in known}
        while True:
            try:
                lease = lease_seconds(remote.definition)
                return remote.suggest(client_id=trial_id(trial), lease_seconds=lease, fixed=fixed)
            except Paused:
                self._warn_once("The study is paused; waiting for it to become active.")
                time.sleep(1)
            except Exhausted as error:
                if error.code == "space_exhausted":
                    # Optuna has started the trial, and a branch not yet seen may hold more.
                    self._warn_once("Every known point has been tried; drawing at random.")
                    return None
                try:
                    study.stop()
                except RuntimeError:  # Not within `optimize`.
                    raise error from None
                raise optuna.TrialPruned(str(error)) from None

    def _warn_once(self, message: str) -> None:
        if not self._has_warned:
            self._has_warned = True
            log.warning(message)
