"""One round of choosing: the models, the domain that this request allows, and the best so far."""

from functools import cached_property

import numpy as np

from app.search.acquisition.feasibility import log_feasibility
from app.search.arrays import Floats, generator
from app.search.candidates import CandidateSource, Catalogue
from app.search.data import Observations
from app.search.models.bundle import Model
from app.search.pareto import non_dominated, thinned
from app.search.space import Space
from app.search.space.encoders import Encoder

_CONTENDERS = 32
_FULL_SIZE_UP_TO = 64
_FRONT = 200
_BOLD, _BOLD_FROM = 0.05, 20


class Problem:
    def __init__(
        self, model: Model, observations: Observations, space: Space, catalogue: Floats | None
    ) -> None:
        """`space` is the model's, or that with some values fixed."""
        self.model, self.definition, self.space = model, model.definition, space
        self.observations, self.results = observations, model.results(observations)
        self.turn = len(observations.points)
        self.goals = [name for name in self.definition.goals if name in model.surrogates]
        """Those that have a result."""
        self.encoder = Encoder.covering(model.space, observations.points[:0])
        """Gives distances as shares of today's ranges."""
        tried = observations.points, observations.pending, observations.spent
        self.rng = rng = generator(model.seed, *map(len, tried))
        taken = set() if self.definition.noisy else set(space.keys(np.vstack(tried)))
        self.source = (
            CandidateSource(space, taken, rng)
            if catalogue is None
            else Catalogue(space, taken, rng, catalogue)
        )
        self.is_bold = rng.random() < _BOLD and len(self.results) >= _BOLD_FROM
        """The best may lie beyond a failing region, so now and then the first pick ignores it."""

    def size(self, candidates: int) -> int:
        """A candidate costs more with every row of the process, and the rows guide the draws."""
        return round(candidates * float(np.clip(_FULL_SIZE_UP_TO / max(self.turn, 1), 0.5, 1)))

    def log_feasibility(self, points: Floats) -> Floats:
        return log_feasibility(self.model, points, bold=self.is_bold)

    @property
    def front(self) -> Floats:
        """The warped losses to improve on: a row for one goal, a front for several."""
        return self._best[0]

    @property
    def leaders(self) -> Floats:
        """Good points to search around, best first."""
        return self._best[1]

    @cached_property
    def _best(self) -> tuple[Floats, Floats]:
        """By the models' means, so that a lucky draw does not hide its neighbourhood.

        Trials that this request does not allow stand in as their nearest allowed points. They set
        the bar only if no trial is allowed, as after a new plan or in a new context.
        """
        results, count = self.results, _CONTENDERS if len(self.goals) == 1 else _FRONT
        allowed = (
            results.allowed if self.space is results.space else self.space.allows(results.points)
        )
        usable = next(
            rows for rows in (results.feasible, results.completed, allowed | True) if rows.any()
        )
        counts, ranking = allowed & results.space.is_real(results.points), results.ranking
        own = results.points[ranking[(usable & counts)[ranking]][:count]]
        others = np.flatnonzero(usable & ~counts)
        others = others[np.argsort(results.losses[others, 0], kind="stable")[:count]]
        points = own
        if len(others):
            moved = self.space.project(results.space.real(results.points[others]), self.rng)
            points = np.vstack([own, moved])
        if not len(points):
            points = self.space.sample(count, self.rng)
        losses = np.column_stack([self._losses(name, points) for name in self.goals])
        bar = losses[: len(own) or None]
        if len(self.goals) == 1:
            return bar.min(axis=0, keepdims=True), points[np.argsort(losses[:, 0], kind="stable")]
        front = np.flatnonzero(non_dominated(losses))
        front = self.rng.permutation(front[thinned(losses[front], _CONTENDERS)])
        return bar[non_dominated(bar)], points[front]

    def _losses(self, goal: str, points: Floats) -> Floats:
        surrogate = self.model.surrogates[goal]
        return surrogate.loss(surrogate.predict(points)[0])
