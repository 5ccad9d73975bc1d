"""How a study's best result came about: all that the outlook needs of its trials."""

from dataclasses import dataclass

import numpy as np

from app.search.arrays import Floats, Ints
from app.search.data import Observations
from app.search.models.bundle import Model
from app.search.models.results import Results
from app.search.pareto import dominates, non_dominated

_FIRST = 8
_BEST = _LATEST = 400
_TRIED = 5_000
_HUGE = 1e300
_UNGUIDED = 0.25
"""What a result counts for that no model suggested: a long history is not yet a long search."""


@dataclass(frozen=True)
class TrackRecord:
    count: int
    """Of the trials that have ended within today's plan, with unguided ones counting less."""
    losses: Floats
    """A column a goal, for the results that were a record in their day and for the runners-up,
    oldest first. In a noisy study they are the model's estimates."""
    ages: Ints
    """How many such trials have ended since each."""
    first: Floats
    """For each goal, the second best of the first results: what a short look would have found."""
    typical: Floats
    """For each goal, the median result."""
    tried: Floats
    """The points that will not be suggested again, if they can run out."""

    @property
    def front(self) -> Floats:
        """One row for one goal, and none before a result keeps the limits."""
        return np.unique(self.losses[non_dominated(self.losses)], axis=0)


def track_record(model: Model, observations: Observations) -> TrackRecord:
    results = model.results(observations)
    whole = results.completed & np.isfinite(results.losses).all(axis=1)
    counted = whole & results.feasible & results.allowed & model.space.is_real(results.points)
    ranked, rows = results.ranking[counted[results.ranking]], np.flatnonzero(counted)
    rows = np.unique(np.concatenate([rows[:_FIRST], ranked[:_BEST], rows[-_LATEST:]]))
    losses = _losses(model, results, rows)
    beaten = dominates(losses, losses)
    kept = ~np.triu(beaten).any(axis=0) | (beaten.sum(axis=0) < _FIRST)

    seen = losses if len(rows) else np.clip(results.losses[whole], -_HUGE, _HUGE)
    seen = seen if len(seen) else np.zeros((1, len(model.definition.goals)))
    guided = observations.failed | observations.stopped | ~np.isnan(observations.misses).all(axis=1)
    guided[:_FIRST] = True
    clock = np.cumsum(np.where(guided, 1, _UNGUIDED) * model.space.allows(observations.points))
    times = clock[np.searchsorted(observations.numbers, results.numbers[rows[kept]])]
    can_run_out = model.space.grid_size is not None or model.definition.catalogue
    tried = np.vstack([observations.spent, observations.points])[-_TRIED:]
    return TrackRecord(
        int(clock[-1]),
        losses[kept],
        (clock[-1] - times).astype(int),
        np.sort(seen[:_FIRST], axis=0)[:2][-1],
        np.quantile(seen, 0.5, axis=0, method="higher"),
        tried if can_run_out and not model.definition.noisy else tried[:0],
    )


def _losses(model: Model, results: Results, rows: Ints) -> Floats:
    losses = results.losses[rows]
    for column, (name, goal) in enumerate(model.definition.goals.items()):
        outcome = model.outcomes.get(name)
        if model.definition.noisy and outcome and len(rows) and name not in model.exact:
            centre, _ = outcome.centre(results.points[rows])
            losses[:, column] = goal.loss(outcome.surrogate.warp.invert(centre))
    return np.clip(losses, -_HUGE, _HUGE)
