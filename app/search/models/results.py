"""The results that models learn from, and which of them a model of bounded size takes."""

from dataclasses import dataclass, replace
from functools import cached_property
from hashlib import sha256

import numpy as np

from app.domain.definition import StudyDefinition
from app.search.arrays import Bools, Floats, Ints, generator
from app.search.data import Observations
from app.search.models.unfinished import finished_losses
from app.search.pareto import non_dominated
from app.search.space import Space


@dataclass(frozen=True)
class Results:
    definition: StudyDefinition
    space: Space
    numbers: Ints
    points: Floats
    values: Floats
    """A column a metric; NaN if missing. A stopped trial has only guesses at its goals."""
    completed: Bools

    @classmethod
    def of(
        cls, definition: StudyDefinition, space: Space, observations: Observations, rows: Bools
    ) -> "Results":
        values, stopped = observations.outcomes[rows], observations.stopped[rows]
        hopeless = getattr(definition.early_stopping, "name", None) == "auto"
        for column, metric in enumerate(definition.outcomes.values() if stopped.any() else ()):
            if metric.goal:
                own = values[:, column]
                losses = finished_losses(
                    metric.loss(own), stopped, observations.steps[rows], hopeless=hopeless
                )
                side = np.where(own < (metric.target or 0), -1, 1) if metric.goal == "target" else 1
                own[stopped] = ((metric.target or 0) + metric.sign * side * losses)[stopped]
            else:
                values[stopped, column] = np.nan
        numbers, points = observations.numbers[rows], observations.points[rows]
        return cls(definition, space, numbers, points, values, ~stopped)

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, rows: Bools | slice) -> "Results":
        arrays = ("numbers", "points", "values", "completed")
        return replace(self, **{name: getattr(self, name)[rows] for name in arrays})

    def column(self, metric: str) -> Floats:
        return self.values[:, list(self.definition.outcomes).index(metric)]

    def having(self, metric: str) -> "Results":
        missing = np.isnan(self.column(metric))
        return self[~missing] if missing.any() else self

    @cached_property
    def losses(self) -> Floats:
        """A column a goal; lower is better, and a missing one is infinite."""
        goals = self.definition.goals.items()
        losses = np.column_stack([goal.loss(self.column(name)) for name, goal in goals])
        return np.where(np.isnan(losses), np.inf, losses)

    @cached_property
    def feasible(self) -> Bools:
        """Completed, with no limit on outcomes known to be broken."""
        return self.completed & ~breaks_limits(self.definition, self.values).any(axis=1)

    @cached_property
    def allowed(self) -> Bools:
        return self.space.allows(self.points)

    @cached_property
    def ranking(self) -> Ints:
        """Best first, with those that could be the answer today before all others."""
        counts, standing = self.feasible & self.allowed, self.losses[:, 0]
        if self.losses.shape[1] > 1:
            standing = generator(len(self)).random(len(self))
            standing[counts] -= non_dominated(self.losses[counts])
        order = np.lexsort((standing, ~counts))
        if contexts := [self.space.names.index(name) for name in self.definition.contexts]:
            # Each context's best comes before any second best.
            given = np.nan_to_num(self.points[order][:, contexts])
            groups = np.unique(given, axis=0, return_inverse=True)[1].ravel()
            grouped = np.argsort(groups, kind="stable")
            places = np.arange(len(order)) - np.searchsorted(groups[grouped], groups[grouped])
            order = order[grouped[np.lexsort((grouped, places))]]
        return order

    def sample(self, most: int, rng: np.random.Generator) -> Ints:
        """Every row, or of too many, the best, the newest and a random share. Best first."""
        if len(self) <= most:
            return self.ranking
        luck = rng.random(len(self))
        luck[self.ranking[: most // 10]] = luck[-most // 10 :] = -1
        return self.ranking[np.sort(np.argpartition(luck[self.ranking], most)[:most])]

    @cached_property
    def digest(self) -> bytes:
        arrays = self.numbers, self.points, self.values, self.completed
        return sha256(b"".join(each.tobytes() for each in arrays)).digest()


def breaks_limits(definition: StudyDefinition, values: Floats) -> Bools:
    """For each row and metric. A missing value breaks nothing."""
    metrics = definition.outcomes.values()
    lows = [-np.inf if each.min is None else each.min for each in metrics]
    highs = [np.inf if each.max is None else each.max for each in metrics]
    return np.asarray((values < lows) | (values > highs))
