"""From a definition and its trials to the next points. The worker and benchmarks both call this."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

from app.domain.base import Params
from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid, brief, nearest_hint
from app.domain.values import read_value, violation
from app.search.analysis.recommend import recommend
from app.search.arrays import Floats
from app.search.batch import batch
from app.search.data import Observations, Request
from app.search.design import design_point, design_size
from app.search.memo import Memo
from app.search.models.bundle import Model, fit_model
from app.search.problem import Problem
from app.search.space import Space, space_of
from app.search.strategies.base import RankingStrategy
from app.search.strategies.registry import strategy_of
from app.search.transfer import Summary
from app.search.transfer.alignment import align

_SHARED_VALUES_TRIED = 24


class Searcher:
    """A definition made ready for searching. Holds nothing about trials, so it may be shared."""

    def __init__(self, definition: StudyDefinition) -> None:
        self.definition = definition
        self.space: Space = space_of(definition)
        self.strategy = strategy_of(definition.strategy)
        self._allowed: Memo[Space] = Memo(32)

    def check(self) -> None:
        """Raise `Invalid` for a study that cannot be searched. May take a moment."""
        self.space.check()
        self.strategy.check(self.definition, self.space)
        if guesses := self.definition.guesses:
            try:
                self.space.fixing(guesses, ())
            except Invalid:
                raise Invalid(
                    f"parameters: no point with the guesses {brief(guesses, 200)} keeps the "
                    "constraints; change or drop a guess"
                ) from None

    def check_request(self, fixed: Params, same: Sequence[str] = ()) -> None:
        parameters = self.definition.parameters
        for option, names in (("fixed", fixed), ("same", same)):
            if unknown := [name for name in names if name not in parameters]:
                hint = nearest_hint(unknown[0], parameters)
                raise Invalid(f"{option}: unknown parameter {brief(unknown[0])}. {hint}")
        if missing := [name for name in self.definition.contexts if name not in fixed]:
            raise Invalid(
                f"fixed: needs a value for {brief(missing, 200)}. A context is given, not chosen"
            )
        self.allowed(fixed)

    def allowed(self, fixed: Params | None) -> Space:
        """The domain that may be suggested to a request. Raises `Invalid` if it is empty."""
        if not fixed:
            return self.space
        return self._allowed.get(json.dumps(fixed, sort_keys=True), lambda: self._fixing(fixed))

    def start_trials(self, has_sources: bool) -> int:
        """How many trials come from the initial design before a model takes over."""
        return int(bool(self.definition.guesses)) if has_sources else design_size(self.definition)

    def design_point(self, seed: int, index: int, fixed: Params | None = None) -> Params:
        return self.space.decode(design_point(self.definition, self.allowed(fixed), seed, index))

    def remaining_points(self, fixed: Params | None = None) -> Iterator[Params] | None:
        """A lazy walk over every valid point, once each; None if there are infinitely many."""
        if (space := self.allowed(fixed)).grid_size is None:
            return None
        return (space.decode(point) for chunk in space.enumerate() for point in chunk)

    def fit(
        self,
        observations: Observations,
        seed: int,
        sources: Sequence[Summary] = (),
        effort: float = 1.0,
    ) -> Model:
        """With an `effort` below 1, on fewer rows and with correcting trees for fewer metrics."""
        definition, space = self.definition, self.space
        priors = align(definition, space, sources)
        return fit_model(definition, space, observations, seed, priors, len(sources), effort)

    def suggest(
        self, model: Model, observations: Observations, request: Request | None = None
    ) -> Iterator[Params]:
        """Points that may be suggested, best first and spread out, for as long as any are found."""
        request = request or Request()
        find = self._sharing if set(request.same) - set(request.fixed) else self._points
        return map(self.space.decode, find(model, observations, request))

    def recommend(
        self,
        model: Model,
        fixed: Params | None = None,
        count: int = 1,
        catalogue: Floats | None = None,
    ) -> list[Params]:
        if not self.definition.goals.keys() <= model.outcomes.keys():
            return []
        if self.space.fidelity and self.definition.fidelity:
            column, highest = self.space.fidelity
            real = {self.definition.fidelity: self.space.axes[column].decode(highest)}
            fixed = real | (fixed or {})
        points = recommend(model, self.allowed(fixed), count, catalogue)
        return list(map(self.space.decode, points))

    def _points(
        self, model: Model, trials: Observations, request: Request, earlier: Sequence[Floats] = ()
    ) -> Iterator[Floats]:
        assert isinstance(self.strategy, RankingStrategy)
        problem = Problem(model, trials, self.allowed(request.fixed), request.catalogue)
        repeats = request.max_repeats if self.definition.noisy else 1
        return batch(problem, self.strategy.pools(problem), repeats, earlier)

    def _sharing(self, model: Model, trials: Observations, request: Request) -> Iterator[Floats]:
        """The best point whose shared values leave room for a whole batch leads it."""
        options: dict[str, tuple[int, Floats, Request]] = {}
        for point in islice(self._points(model, trials, request), _SHARED_VALUES_TRIED):
            params = self.space.decode(point)
            shared = {name: params[name] for name in request.same if name in params}
            # What the leader lacks the others must lack too, so they follow its parents.
            for name in set(request.same) - set(shared):
                shared |= self.space.ancestry(name, params)
            if (key := json.dumps(shared)) not in options:
                own = replace(request, fixed=shared | request.fixed)
                problem = Problem(model, trials, self.allowed(own.fixed), request.catalogue)
                room = len(problem.source.random(4 * request.count + 64))
                room *= request.max_repeats if self.definition.noisy else 1
                options[key] = room, point, own
                if room >= request.count:
                    break
        if options:
            _, point, own = max(options.values(), key=lambda option: option[0])
            yield from chain([point], self._points(model, trials, own, [point]))

    def _fixing(self, fixed: Params) -> Space:
        parameters, values = self.definition.parameters, {}
        for name, given in fixed.items():
            try:
                values[name], warning = read_value(parameters[name], given)
            except ValueError as error:
                raise Invalid(f"fixed.{name}: {error}") from None
            # A context is measured, so it need not lie on a step.
            if cause := violation(parameters[name], given) if parameters[name].context else warning:
                raise Invalid(f"fixed.{name}: {cause}; give a valid value, or change the study")
        try:
            return self.space.fixing(
                values, [name for name in values if not parameters[name].context]
            )
        except Invalid:
            raise Invalid(
                f"fixed: no point with {brief(fixed, 200)} keeps the study's constraints and "
                "conditions; fix fewer values, or others"
            ) from None
