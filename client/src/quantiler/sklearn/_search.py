"""The search: scikit-learn fits and scores the candidates, and the server chooses them."""

import json
import math
import uuid
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import joblib
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state

from quantiler import Exhausted, Study, Trial
from quantiler._adapters import stable_repr, with_cost_declared, with_guesses
from quantiler._connection import Connection
from quantiler._definition import lease_seconds
from quantiler._studies import create, create_under_free_name, log_joining
from quantiler._values import to_jsonable, without_none
from quantiler.sklearn._results import insert_failures
from quantiler.sklearn._space import Space

Results = dict[str, Any]

_USUAL_SPLITS = 5
# scikit-learn raises a plain ValueError, so its words are all that tells this one apart.
_ALL_FAILED = "fits failed"


class QuantilerSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """`RandomizedSearchCV`, with each candidate chosen from the scores of those before it.

    The token, if the server wants one, is read from QUANTILER_TOKEN, so that it stays out of a
    saved model. After `fit`, `study_` is the study on the server.

    Args:
        name: The study to create, or to join if it was fitted alike on the same data. Other
            data get the next free name, such as `wine-2`. By default each `fit` starts a new one.
        url: By default, QUANTILER_URL.
        learn_from: Earlier studies, by name; a trailing `*` matches names.
        guess: By parameter, the value that you would try first.
        definition: Further fields of the study, such as `constraints`, `cost` or `tags`.

    The other arguments are those of `RandomizedSearchCV`.
    """

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        n_iter: int = 10,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: bool | str | Callable[[Results], int] = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = math.nan,
        return_train_score: bool = False,
        name: str | None = None,
        url: str | None = None,
        learn_from: Sequence[str] | None = None,
        guess: Mapping[str, Any] | None = None,
        definition: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.name = name
        self.url = url
        self.learn_from = learn_from
        self.guess = guess
        self.definition = definition

    def fit(self, X: Any, y: Any = None, **params: Any) -> "QuantilerSearchCV":
        """Run the search, as `RandomizedSearchCV.fit` does."""
        is_named = self.name or "name" in (self.definition or {})
        self._data_hash = self._fingerprint(X, y, params) if is_named else None
        return super().fit(X, y, **params)

    def _fingerprint(self, *data: Any) -> str:
        """Return a hash of all that a candidate's score depends on."""
        settings = [type(self.estimator), self.estimator.get_params(), self.scoring]
        settings.append(self.refit if isinstance(self.refit, str) else None)
        text = stable_repr([settings, self.cv])  # A lambda cannot be pickled.
        splits = self.cv if isinstance(self.cv, Sequence) else None
        return joblib.hash([data, splits, text])

    def _run_search(
        self, evaluate_candidates: Callable[..., Results], *, callback_ctx: Any = None
    ) -> None:
        """Run the search. scikit-learn documents this method as the one to override."""
        with self._task(callback_ctx, "search", max_subtasks=self.n_iter) as search:
            self._search(evaluate_candidates, search)

    @contextmanager
    def _task(self, parent: Any, name: str, **options: Any) -> Iterator[Any]:
        """Yield a context for the callbacks of scikit-learn 1.9, or None before that release."""
        if parent is None:
            yield None
            return
        context = parent.subcontext(task_name=name, **options)
        context.call_on_fit_task_begin(estimator=self)
        try:
            yield context
        finally:
            context.call_on_fit_task_end(estimator=self)

    def _search(self, evaluate_candidates: Callable[..., Results], search: Any) -> None:
        space = Space(self.param_distributions)
        self.study_ = self._open(space)
        cv = _SameSplits(self.cv) if hasattr(self.cv, "split") else None
        candidates: list[dict[str, Any]] = []
        has_failed: list[bool] = []
        results: Results = {}
        failure: ValueError | None = None
        while trials := self._ask(self.n_iter - len(candidates), may_end=bool(candidates)):
            batch = [space.candidate_for(trial.params) for trial in trials]
            candidates += batch
            fits = {"max_subtasks": len(batch) * self._splits, "sequential_subtasks": False}
            with ExitStack() as unreported, self._task(search, "search-iteration", **fits) as task:
                for trial in trials:
                    unreported.callback(trial.close)
                try:
                    context = {"callback_ctx": task} if task else {}
                    results = evaluate_candidates(batch, cv=cv, **context)
                except ValueError as error:
                    if self.error_score == "raise" or _ALL_FAILED not in str(error):
                        raise
                    failure = error
                    self._fail(trials, error)
                    has_failed += [True] * len(batch)
                else:
                    self._report(trials, results)
                    has_failed += [False] * len(batch)
        if failure is not None:
            if not results:
                raise failure
            insert_failures(results, candidates, has_failed, self.error_score)

    def _open(self, space: Space) -> Study:
        seed = self.random_state
        if seed is not None and not isinstance(seed, int):
            seed = int(check_random_state(seed).randint(2**31 - 1))
        definition = with_cost_declared(
            {
                "parameters": with_guesses(space.parameters, space.guesses(self.guess or {})),
                "direction": "maximize",
                **without_none(seed=seed, learn_from=self.learn_from),
                **(self.definition or {}),
            }
        )
        if not self._data_hash:
            name = f"{type(self.estimator).__name__}-{uuid.uuid4().hex[:8]}"
            return create(Connection(self.url), definition | {"name": name})
        tag = "data:" + joblib.hash([self._data_hash, json.dumps(to_jsonable(definition))])[:12]
        study = create_under_free_name(Connection(self.url), {"name": self.name} | definition, tag)
        log_joining(study, "give another name, or none")
        return study

    @property
    def _splits(self) -> int:
        return getattr(self, "n_splits_", _USUAL_SPLITS)

    def _ask(self, left: int, may_end: bool) -> list[Trial]:
        # As few at a time as keep the jobs busy, so that each learns from as many as can be.
        count = min(left, math.ceil(joblib.effective_n_jobs(self.n_jobs) / self._splits))
        try:
            lease = lease_seconds(self.study_.definition)
            return self.study_.suggest_batch(count, lease_seconds=lease) if count else []
        except Exhausted as error:
            if not may_end:
                raise
            warnings.warn(f"Stopping {left} short of n_iter: {error}", UserWarning, stacklevel=2)
            return []

    def _report(self, trials: list[Trial], results: Results) -> None:
        scores = [key for key in results if key.startswith("mean_test_")]
        goal = f"mean_test_{self.refit}" if f"mean_test_{self.refit}" in scores else scores[0]
        for row, trial in enumerate(trials, -len(trials)):
            others = [*(scores if len(scores) > 1 else ()), "mean_fit_time"]
            trial.report({"value": results[goal][row]} | {key: results[key][row] for key in others})

    def _fail(self, trials: list[Trial], error: ValueError) -> None:
        warnings.warn(str(error), FitFailedWarning, stacklevel=2)
        for trial in trials:
            trial.fail(str(error).strip().splitlines()[-1])


class _SameSplits:
    """Splits once, since a shuffle without a seed would score each candidate on other folds."""

    def __init__(self, cv: Any) -> None:
        self._cv = cv
        self._splits: list[Any] | None = None

    def split(self, *args: Any, **options: Any) -> list[Any]:
        if self._splits is None:
            self._splits = list(self._cv.split(*args, **options))
        return self._splits
