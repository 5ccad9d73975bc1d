"""The sampler: one Quantiler trial behind each of Optuna's."""

import re
import threading
import time
from collections.abc import Mapping, Sequence
from typing import Any

import optuna
from optuna.distributions import BaseDistribution
from optuna.trial import FrozenTrial, TrialState

from quantiler._connection import Connection
from quantiler._errors import Exhausted, Invalid, Paused, QuantilerError
from quantiler._loop import lease_for
from quantiler._study import Study
from quantiler._text import log
from quantiler._trial import Trial
from quantiler.optuna import _internals, _space
from quantiler.optuna._mirror import MIRRORED_IN, SUGGESTED_AS, Mirror


class QuantilerSampler(optuna.samplers.BaseSampler):
    """Takes an Optuna study's parameters from a Quantiler server.

    The server learns the space from the objective, so a parameter is drawn at random the first
    time that it is asked for.

    Args:
        name: The Quantiler study to create or join. By default, the Optuna study's name.
        url: By default, QUANTILER_URL.
        token: By default, QUANTILER_TOKEN.
        guess: By parameter, the value that you would try first.
        fixed: Values that every trial has, such as the contexts in `parameters`.
        **definition: Further fields of the study, if it is created: `seed`, `learn_from`, `cost`.
    """

    # For a sampler that was pickled without them.
    _guess: Mapping[str, Any] = {}
    _fixed: Mapping[str, Any] = {}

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
        self._guess, self._fixed = dict(guess or {}), dict(fixed or {})
        self._name = name
        self._connection = Connection(url, token)
        self._definition = definition
        self._random = optuna.samplers.RandomSampler(definition.get("seed"))
        self._start()

    def _start(self) -> None:
        self._lock = threading.Lock()
        self._mirrors: dict[str, Mirror] = {}
        self._has_warned = False

    def __getstate__(self) -> dict[str, Any]:
        kept = ("_name", "_connection", "_definition", "_guess", "_fixed", "_random")
        return {name: getattr(self, name) for name in kept}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()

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
        study = _internals.whole(study)
        mirror = self._mirror(study)
        if trial.number not in mirror.suggested:
            with self._lock:
                remote = mirror.catch_up(study)
            asked = mirror.suggested_for(trial)
            if asked is None and remote is not None:
                asked = self._suggest(remote, study, trial)
            mirror.suggested[trial.number] = asked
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
        study = _internals.whole(study)
        mirror, error = self._mirror(study), _internals.objective_error()
        _internals.remember(study, trial, MIRRORED_IN, mirror.name)
        try:
            if trial.params and not isinstance(error, KeyboardInterrupt | QuantilerError):
                with self._lock:
                    mirror.report(study, trial, (state, values, error))
        except Invalid as refusal:
            if mirror.study is None:
                raise
            log.warning("Quantiler could not use Optuna's trial %d: %s", trial.number, refusal)
        finally:
            suggested = mirror.suggested.pop(trial.number, None)
            if suggested is not None and not suggested._is_answered:
                suggested._hand_back()

    def _mirror(self, study: optuna.Study) -> Mirror:
        name = self._name or re.sub(r"[^A-Za-z0-9._-]+", "-", study.study_name)
        mirror = Mirror(self._connection, name, self._definition, self._guess, self._fixed)
        return self._mirrors.setdefault(study.study_name, mirror)

    def _first_value(self, mirror: Mirror, name: str, distribution: BaseDistribution) -> Any:
        """What the user has said about a parameter that the server did not suggest."""
        is_new = mirror.study is None or name not in mirror.study._fields["parameters"]
        given = {**(self._guess if is_new else {}), **self._fixed}
        return _space.guess_for(distribution, given[name]) if name in given else _space.MISSING

    def _suggest(self, remote: Study, study: optuna.Study, trial: FrozenTrial) -> Trial | None:
        fixed = {k: v for k, v in self._fixed.items() if k in remote._fields["parameters"]}
        while True:
            try:
                suggested = remote.suggest(lease_seconds=lease_for(remote), fixed=fixed)
                _internals.remember(study, trial, SUGGESTED_AS, [remote.id, suggested.number])
                return suggested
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
