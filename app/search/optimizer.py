"""The search as one object that is asked for points and told their results."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, count, islice
from typing import Any, NamedTuple, TypeVar

import numpy as np

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import SpaceExhausted
from app.domain.metrics import Side
from app.domain.trials import TrialState
from app.search.analysis import Analysis, analyze
from app.search.arrays import generator
from app.search.batch import requested
from app.search.config import DEFAULT_CONFIG, AutoConfig
from app.search.designs.grid import GRID_RULE, shuffled_grid
from app.search.designs.optimal import optimal_design
from app.search.designs.sizes import optimal_size
from app.search.designs.space_filling import DESIGN_RULE, design_count, design_point, grid_points
from app.search.formulas import Formulas
from app.search.history import History, Observations, Trial
from app.search.models import INTERVAL_LEVELS, Model
from app.search.models.model import fit_model
from app.search.models.results import Results
from app.search.pool import Problem
from app.search.requests import Request, Suggestion, allowed_space
from app.search.space import Space, space_of
from app.search.strategies.base import RankingStrategy
from app.search.strategies.grid import Grid
from app.search.strategies.registry import strategy_of
from app.search.transfer import Summary, align, summarize

T = TypeVar("T")

_DESIGN_ATTEMPTS = 1_000


class _Fit(NamedTuple):
    inputs: object
    model: Model
    results: Results


class Optimizer:
    """One study's search, with no database, clock or global random state.

    A program calls `ask` and `tell`. The service numbers and stores trials itself, so its worker
    calls the two steps that those are made of: `suggest` and `record`.
    """

    def __init__(
        self,
        definition: StudyDefinition | Mapping[str, Any],
        sources: Sequence[Summary | None] = (),
        catalogue: Sequence[Params] | None = None,
        *,
        seed: int | None = None,
        space: Space | None = None,
        config: AutoConfig = DEFAULT_CONFIG,
        intervals: bool = True,
    ) -> None:
        """Optimizers that are given their definition's `space` share its cached fits.

        Without `intervals`, `ask` saves the time of predicting each trial's result.
        """
        self.trials: list[Trial] = []
        """Those that `ask` and `add` made. Of the others only arrays are kept."""
        self.sources = [each for each in sources if each]
        """The summaries of the studies to learn from."""
        self.config, self.effort = config, 1.0
        """With an effort below 1, models are fitted on fewer rows."""
        self._listed, self._intervals, self._design_indices = catalogue, intervals, count()
        self._define(StudyDefinition.model_validate(definition), space)
        self.seed = (self.definition.seed or 0) if seed is None else seed

    def _define(self, definition: StudyDefinition, space: Space | None) -> None:
        self.definition, self.space = definition, space or space_of(definition)
        self.strategy, self._formulas = strategy_of(definition.strategy), Formulas(definition)
        self.catalogue = None if self._listed is None else self.space.encode(self._listed)
        """The only points that may be suggested, encoded. NaN for a context stands for any."""
        self._history, self._next_number = History(definition, self.space), 0
        self._observations: Observations | None = None
        self._fit: _Fit | None = None
        self._list: Iterator[Suggestion] | None = None
        self._planned: list[Suggestion] = []
        self.record(self.trials)

    def update(self, definition: StudyDefinition | Mapping[str, Any]) -> None:
        """Change the definition, keeping `trials`. Any others must be recorded again."""
        self._define(StudyDefinition.model_validate(definition), None)

    def ask(self, fixed: Params | None = None) -> Trial:
        """Return a new running trial, or raise `SpaceExhausted`."""
        if not (found := self.ask_batch(1, fixed)):
            raise SpaceExhausted("Every valid point has been tried.")
        return found[0]

    def ask_batch(
        self, count: int, fixed: Params | None = None, same: Sequence[str] = ()
    ) -> list[Trial]:
        """Return `count` new running trials, or fewer where the space ends.

        Plain asks with no result between them continue one list, as one batch would.
        """
        fixed = dict(fixed or {})
        found = self._ask_design(count, fixed, same)
        if len(found) == count or isinstance(self.strategy, Grid):
            return found
        is_plain = not fixed and not same
        self.model()  # a refit ends the list
        listed = self._list if is_plain else None
        listed = listed or self.suggest(Request(fixed, same, count - len(found)))
        chosen = [self.add(*each) for each in islice(listed, count - len(found))]
        self._list = listed if is_plain else None
        if chosen and self._intervals:
            points = self.space.encode([trial.params for trial in chosen])
            quantiles = self.model().predict(points, INTERVAL_LEVELS).quantiles
            for row, trial in enumerate(chosen):
                trial.intervals = {name: each[row].tolist() for name, each in quantiles.items()}
        return found + chosen

    def add(self, params: Params, rule: str | None = None) -> Trial:
        """Return a new running trial at a point of the caller's choice."""
        self.trials.append(trial := Trial(self._next_number, params, rule=rule))
        self.record([trial])
        return trial

    def tell(
        self,
        trial: Trial,
        result: float | Mapping[str, float] | None,
        cost: float | None = None,
        *,
        sem: float | Mapping[str, float] | None = None,
        censored: Side | Mapping[str, Side] | None = None,
        block: str | None = None,
        stopped_at: float | None = None,
    ) -> None:
        """End a trial with the goal's value, with several metrics, or with None for a failure.

        `sem` and `censored` are shaped like the result. For a trial that was stopped early, give
        its last report and the step `stopped_at`.
        """
        definition, trial.step = self.definition, stopped_at
        if result is None:
            trial.state, trial.metrics = TrialState.FAILED, {}
        else:
            trial.state = TrialState.COMPLETED if stopped_at is None else TrialState.STOPPED
            trial.metrics = self._formulas.complete(trial.params, self._by_metric(result))
        trial.sem, trial.censored = self._by_metric(sem), self._by_metric(censored)
        trial.block = block or trial.block
        if cost is None and (name := definition.fidelity) and not definition.cost:
            cost = definition.parameters[name].share_of_highest(trial.params[name])
        trial.cost = trial.metrics.get(definition.cost or "") if cost is None else cost
        self.record([trial])

    def record(self, trials: Sequence[Trial]) -> None:
        """Insert or replace trials by number, at a cost that does not grow with the history."""
        self._observations = None
        self._next_number = max([self._next_number, *(trial.number + 1 for trial in trials)])
        if self._history.record(trials):
            self._fit = None

    def suggest(
        self, request: Request | None = None, pending: Sequence[Params] = ()
    ) -> Iterator[Suggestion]:
        """Return the model's suggestions lazily, best first and spread out, for as long as any are
        left. They keep away from the further `pending` points, and ignore later changes."""
        assert isinstance(self.strategy, RankingStrategy), "the others need no model"
        (_, model, results), seen, catalogue = self._fitted(), self.observations(), self.catalogue
        if pending:
            seen = replace(seen, pending=np.vstack([seen.pending, self.space.encode(pending)]))

        def problem(fixed: Params) -> Problem:
            return Problem(model, results, seen, allowed_space(model.space, fixed), catalogue)

        picks = requested(problem, self.strategy.policy, request or Request())
        return (Suggestion(model.space.decode(point), rule) for point, rule in picks)

    def design(self, request: Request) -> list[Suggestion]:
        """Return runs of the optimal design, which build on the trials so far."""
        seen = self.observations()
        return optimal_design(self.definition, self.space, self.seed, seen, request, self.catalogue)

    def model(self) -> Model:
        """Return the model, fitted again only if a result, a source or the effort has changed."""
        return self._fitted().model

    def results(self) -> Results:
        """Return the results as the model takes them: without outliers, and with imputations."""
        return self._fitted().results

    def analysis(self) -> Analysis | None:
        """Return the model with what is shown of it; None until a metric has two results."""
        return analyze(self.model(), self.results(), self.observations())

    def summary(self) -> Summary | None:
        """Return what another study can learn from this one; None with too few results."""
        return summarize(self.definition, self.space, self.config, self.observations())

    def observations(self) -> Observations:
        """Return the trials as arrays."""
        self._observations = self._observations or self._history.observations()
        return self._observations

    @property
    def nbytes(self) -> int:
        """Roughly the memory that the trials take."""
        return 2 * self._history.nbytes

    def _by_metric(self, given: T | Mapping[str, T] | None) -> Mapping[str, T]:
        if given is None or isinstance(given, Mapping):
            return given or {}
        return {self.definition.single_goal or self.definition.reported[0]: given}

    def _fitted(self) -> _Fit:
        inputs = self.effort, [each.digest for each in self.sources]
        if self._fit is None or self._fit.inputs != inputs:
            definition, space, config = self.definition, self.space, self.config
            model, results = fit_model(
                definition,
                space,
                config,
                self.observations(),
                seed=self.seed,
                priors=align(definition, space, config, self.sources),
                source_count=len(self.sources),
                effort=self.effort,
            )
            self._fit, self._list = _Fit(inputs, model, results), None
        return self._fit

    def _ask_design(self, count: int, fixed: Params, same: Sequence[str]) -> list[Trial]:
        """Return a batch's trials that need no model, and add their shared values to `fixed`."""
        seen = self.observations()
        found = [self.add(*each) for each in self._optimal_runs(Request(fixed, same, count))]
        fixed |= {name: x.params[name] for x in found for name in same if name in x.params}
        if not isinstance(self.strategy, Grid):
            count = len(found) + design_count(
                self.definition,
                count - len(found),
                trials=len(seen.points) + len(seen.pending),
                has_results=len(seen.points) > 0,
                has_sources=bool(self.sources),
                shares_values=not set(same) <= set(fixed),
                config=self.config,
            )
        while len(found) < count and (designed := self._design_point(fixed)):
            found.append(self.add(*designed))
            fixed |= {name: designed.params[name] for name in same if name in designed.params}
        return found

    def _optimal_runs(self, request: Request) -> list[Suggestion]:
        """Return the next runs of the optimal design. Plain requests share one plan."""
        seen = self.observations()
        left = optimal_size(self.definition, self.space) - len(seen.points) - len(seen.pending)
        if left <= 0:
            return []
        if request.fixed or request.same:
            return self.design(replace(request, count=min(request.count, left), design_runs=left))
        if len(self._planned) != left:
            self._planned = self.design(Request(count=left, design_runs=left))
        taken, self._planned = self._planned[: request.count], self._planned[request.count :]
        return taken

    def _design_point(self, fixed: Params) -> Suggestion | None:
        """Return the design's next point that is valid and, unless the study is noisy, new."""
        definition, space = self.definition, self.space
        is_grid = isinstance(self.strategy, Grid)
        may_repeat = definition.noisy and not is_grid
        taken = set() if may_repeat else set(space.keys(self.observations().taken))
        indices = islice(self._design_indices, _DESIGN_ATTEMPTS)
        points: Iterator[Suggestion]
        if self.catalogue is not None:
            points = self._listed_points(indices, fixed)
        elif is_grid and (grid := shuffled_grid(allowed_space(space, fixed), self.seed)):
            rows = (row for _, chunk in grid.chunks(0) for row in chunk)
            points = (Suggestion(space.decode(row), GRID_RULE) for row in rows)
        else:
            points = chain(
                (
                    design_point(definition, space, self.seed, i, fixed, self.config)
                    for i in indices
                ),
                (Suggestion(params, DESIGN_RULE) for params in grid_points(space, fixed)),
            )
        return next(
            (x for x in points if space.keys(space.encode([x.params]))[0] not in taken), None
        )

    def _listed_points(self, indices: Iterator[int], fixed: Params) -> Iterator[Suggestion]:
        """Yield valid rows of the catalogue: the guess for a first trial, random ones, then all."""
        assert self.catalogue is not None
        space, guesses = allowed_space(self.space, fixed), self.definition.guesses
        rows = space.with_contexts(self.catalogue)
        rows = rows[space.can_suggest(rows)]
        if guesses and not self._next_number:
            columns = [space.index(name) for name in guesses if name not in fixed]
            codes, wanted = rows[:, columns], self.space.encode([guesses])[:, columns]
            for row in rows[((codes == wanted) | np.isnan(codes)).all(axis=1)]:
                yield Suggestion(self.space.decode(row), "guess")
        drawn = (rows[generator(self.seed, i).integers(len(rows))] for i in indices if len(rows))
        yield from (Suggestion(self.space.decode(row), DESIGN_RULE) for row in chain(drawn, rows))
