"""What a strategy sees of a study: losses to minimise, and where it may look."""

from contextlib import suppress
from functools import cached_property

import numpy as np

from app.domain.definition import StudyDefinition
from app.domain.errors import Invalid
from app.search.arrays import Bools, Floats
from app.search.data import Observations
from app.search.feasibility.failures import FailingRegions, NearFailures
from app.search.feasibility.limits import Limits, excesses
from app.search.space import Space
from app.search.unfinished import finished_losses

_LISTED = 4_096
_Hazard = NearFailures | FailingRegions | Limits


class Problem:
    """Directions are already folded in: lower is always better."""

    def __init__(
        self,
        definition: StudyDefinition,
        space: Space,
        history: Observations,
        rng: np.random.Generator,
        *,
        bold: bool = False,
    ) -> None:
        """A `bold` problem shuns the failures themselves, but infers no region from them."""
        self.space, self.rng, self.noisy = space, rng, definition.noisy
        self.pending, self._history, self._bold = history.pending, history, bold
        worked = ~history.failed
        self.points: Floats = history.points[worked]
        """The points that gave a result; may be empty if all failed."""
        self.stopped: Bools = history.stopped[worked]
        """Which of `points` were stopped early, so that their losses are guesses."""

        metrics, outcomes = list(definition.outcomes.values()), history.outcomes[worked]
        self._excess = excesses(metrics, outcomes[~self.stopped])
        self.feasible: Bools = np.full(len(self.points), not self._excess.shape[1])
        """Which of `points` are known to have kept the limits on outcomes."""
        self.feasible[~self.stopped] = (self._excess <= 0).all(axis=1)

        goals = [i for i, metric in enumerate(metrics) if metric.goal]
        losses = outcomes[:, goals] * [metrics[i].sign for i in goals]
        if len(self._excess) and not self.feasible.any():
            losses[self.stopped] = np.nan
            losses[~self.stopped] = np.maximum(self._excess, 0).sum(axis=1, keepdims=True)
        self.goal_losses: Floats = finished_losses(losses, self.stopped, history.steps[worked])
        """One row a point, one column a goal. Finite, but of any magnitude.

        Until some result keeps the limits, every column says by how much they were broken.
        """

        tried = np.vstack([history.points, history.pending, history.spent])
        self._taken = set() if self.noisy else set(space.keys(tried))
        self._left: Floats | None = None

    @property
    def losses(self) -> Floats:
        """The losses of a study with a single goal."""
        return self.goal_losses[:, 0]

    @cached_property
    def features(self) -> Floats:
        return self.space.features(self.points)

    def log_feasibility(self, points: Floats) -> Floats:
        """The log of the chance that each point neither fails nor breaks a limit on outcomes."""
        total = np.zeros(len(points))
        if self._hazards and len(points):
            features = self.space.features(points)
            for hazard in self._hazards:
                total += hazard.log_chance(features)
        return total

    @cached_property
    def _hazards(self) -> list[_Hazard]:
        history, done = self._history, ~self.stopped
        hazards: list[_Hazard] = []
        if history.failed.any():
            hazards.append(NearFailures(self.space, history.points, history.failed))
            if len(self.points) and not self._bold:
                hazards.append(FailingRegions(self.space, history.points, history.failed, self.rng))
        if (self._excess > 0).any():
            points, losses = self.points[done], self.goal_losses[done]
            hazards.append(Limits(self.space, points, self._excess, losses, self.rng))
        return hazards

    def untried(self, points: Floats) -> Floats:
        """The distinct rows that may still be suggested, in their order."""
        keys = self.space.keys(points)
        # Filled backwards, the dictionary keeps each key's first row.
        first = dict(zip(reversed(keys), range(len(keys) - 1, -1, -1), strict=True))
        if len(first) == len(keys) and self._taken.isdisjoint(first):
            return points.copy()
        return points[sorted(row for key, row in first.items() if key not in self._taken)]

    def pool(self, count: int) -> Floats:
        """Up to `count` uniform points that may still be suggested.

        A finite space gives all that it has left, if they are that few, and none only at its end.
        """
        size, drawn = self.space.grid_size, np.empty((0, self.space.dimensions))
        if self._left is None and (size is None or size > count):
            drawn = self.untried(self.space.sample(count, self.rng))
            if size is None or len(drawn) > count // 4:
                return drawn
        left = self._first_untried() if self._left is None else self.untried(self._left)
        # The start of a long list is one corner of the space, so it only tops up a sample.
        self._left = left if len(left) < _LISTED else None
        shuffled = left[self.rng.permutation(len(left))[:count]]
        return self.untried(np.vstack([drawn, shuffled]))[:count]

    def _first_untried(self) -> Floats:
        chunks, found = [np.empty((0, self.space.dimensions))], 0
        # Where the rest is too rare to list, samples must do.
        with suppress(Invalid):
            for chunk in self.space.enumerate():
                chunks.append(self.untried(chunk))
                if (found := found + len(chunks[-1])) >= _LISTED:
                    break
        return np.vstack(chunks)

    def take(self, point: Floats) -> None:
        """Called for each point that a strategy yields, before it is asked for the next."""
        if not self.noisy:
            self._taken.update(self.space.keys(point[None]))
