"""A study's progress, and three weighted samples of what one more trial can gain.

With one goal a gain is in its units. With several it is a share of the front's hypervolume.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.search.arrays import Floats, Ints, generator
from app.search.history import Observations
from app.search.models import Model
from app.search.models.calibration import SCORES
from app.search.models.results import Results
from app.search.pareto import OpenRegion, dominates, hypervolume, non_dominated, thinned

_FIRST = 8
_BEST = _LATEST = 400
_TRIED = 5_000
"""Of a long study, only so many of the best and the latest results, and of its points, are read."""
_MAX_LOSS = 1e300
_UNGUIDED = 0.25
"""What a result counts for that no model suggested, as it says less of what a search would find."""
_FRONT = 40
_RECORDS = 24
_RUNNERS_UP = 4
_PROMISING = 16
_MEMORY = 0.25
"""The share of a study's trials over which a record's weight falls to 1/e."""
_MAX_GAIN = 100.0
"""On the scale of `GainScale`."""


@dataclass(frozen=True)
class TrackRecord:
    """How the best result came about: all that the outlook needs of the trials."""

    count: int
    """Of the trials that have ended within the search space, with unguided ones counting less."""
    losses: Floats
    """A column a goal, for the results that were a record when they came and for the runners-up,
    oldest first. In a noisy study they are the model's estimates."""
    ages: Ints
    """How many such trials have ended since each."""
    first: Floats
    """For each goal, the second best of the first results. Progress is measured from it."""
    typical: Floats
    """For each goal, the median result."""
    tried: Floats
    """The points that will not be suggested again, if they can run out."""

    @property
    def front(self) -> Floats:
        """One row for one goal, and none before a result is feasible."""
        return np.unique(self.losses[non_dominated(self.losses)], axis=0)


def track_record(model: Model, results: Results, observations: Observations) -> TrackRecord:
    """Return the record of a study that has results."""
    whole = results.completed & np.isfinite(results.losses).all(axis=1)
    counted = whole & results.eligible
    ranked, rows = results.ranking[counted[results.ranking]], np.flatnonzero(counted)
    rows = np.unique(np.concatenate([rows[:_FIRST], ranked[:_BEST], rows[-_LATEST:]]))
    losses = np.clip(results.losses[rows], -_MAX_LOSS, _MAX_LOSS)
    beaten = dominates(losses, losses)
    kept = ~np.triu(beaten).any(axis=0) | (beaten.sum(axis=0) < _FIRST)

    seen = losses if len(rows) else np.clip(results.losses[whole], -_MAX_LOSS, _MAX_LOSS)
    seen = seen if len(seen) else np.zeros((1, len(model.definition.goals)))
    guided = observations.failed | observations.stopped | ~np.isnan(observations.misses).all(axis=1)
    guided[:_FIRST] = True
    clock = np.cumsum(np.where(guided, 1, _UNGUIDED) * model.space.allows(observations.points))
    times = clock[np.searchsorted(observations.numbers, results.numbers[rows[kept]])]
    can_run_out = model.space.grid_size is not None or model.definition.catalogue
    tried = np.vstack([observations.replaced, observations.points])[-_TRIED:]
    return TrackRecord(
        int(clock[-1]),
        losses[kept],
        (clock[-1] - times).astype(int),
        np.sort(seen[:_FIRST], axis=0)[:2][-1],
        np.quantile(seen, 0.5, axis=0, method="higher"),
        tried if can_run_out and not model.definition.noisy else tried[:0],
    )


class Gains(NamedTuple):
    """A weighted sample of gains."""

    sizes: Floats
    weights: Floats

    def weight_above(self, gains: Floats) -> Floats:
        """Return the weight above each gain. A size stands for a log-logistic spread around it."""
        kept = self.sizes > 0
        with np.errstate(over="ignore"):
            return (1 / (1 + (gains[:, None] / self.sizes[kept]) ** 2)) @ self.weights[kept]


class GainScale:
    """Measures gains. It puts the best of each goal at 0 and the reference point at 1."""

    def __init__(self, track: TrackRecord) -> None:
        front = track.front if len(track.losses) else track.typical[None]
        self._best, self._is_single = front.min(axis=0), front.shape[1] == 1
        spans = 1.1 * (np.maximum(front.max(axis=0), track.typical) - self._best)
        self._spans = np.where(spans > 0, spans, np.where(self._best, np.abs(self._best), 1))
        # Volumes multiply, so with several goals a wild forecast of one must count for less.
        self._max_gain = _MAX_GAIN if self._is_single else 1.0
        self.front = self.scaled(front)
        self._ones = np.ones(front.shape[1])
        volume = hypervolume(_thinned_front(self.front), self._ones)
        self._unit = float(self._spans[0]) if self._is_single else 1 / volume

    def scaled(self, losses: Floats) -> Floats:
        """Return losses on that scale."""
        with np.errstate(over="ignore"):
            return np.clip((losses - self._best) / self._spans, -self._max_gain, 1e12)

    def left_by(self, scaled: Floats) -> OpenRegion:
        """Return the region that the rows do not dominate."""
        high = self._ones * (1e12 if self._is_single else 1)
        return OpenRegion.left_by(_thinned_front(scaled), -self._max_gain * self._ones, high)

    def gains(self, region: OpenRegion, scaled: Floats) -> Floats:
        """Return the volume that each row would take from the region."""
        volumes = np.ones((len(scaled), len(region.lows)))
        for losses, lows, highs in zip(scaled.T, region.lows.T, region.highs.T, strict=True):
            volumes *= np.maximum(highs - np.maximum(lows, losses[:, None]), 0)
        return self._unit * volumes.sum(axis=1)


def records(track: TrackRecord, scale: GainScale) -> Gains:
    """Return what the latest records gained. The weights add up to the recent records a trial."""
    losses = scale.scaled(track.losses)
    rows = np.flatnonzero(~np.triu(dominates(losses, losses)).any(axis=0))[1:][-_RECORDS:]
    sizes = np.zeros(len(rows))
    region = scale.left_by(losses[: rows[0] if len(rows) else 0])
    for index, row in enumerate(rows):
        sizes[index] = scale.gains(region, losses[[row]])[0]
        region = region.without(losses[row])
    ages, memory = track.ages[rows], _MEMORY * track.count + 1
    if len(ages) == _RECORDS:
        memory = min(memory, ages[0] / 2 + 1)
    return Gains(sizes, np.exp(-ages / memory) / memory)


def leads(track: TrackRecord, scale: GainScale) -> Gains:
    """Return how far the best lead each rank of runners-up. In the tail of a distribution, the
    gaps between the extremes give the scale of the next record."""
    rest = np.unique(scale.scaled(track.losses), axis=0)
    sizes: list[float] = []
    while len(rest := rest[~non_dominated(rest)]) and len(sizes) < _RUNNERS_UP:
        sizes.append(scale.gains(scale.left_by(rest), _thinned_front(scale.front)).max())
    return Gains(np.array(sizes), np.full(len(sizes), 1 / _RUNNERS_UP))


def predicted(model: Model, points: Floats, scale: GainScale) -> Gains:
    """Return what the model expects at the most promising points, weighed by their feasibility."""
    if not len(points) or not model.definition.goals.keys() <= model.outcomes.keys():
        return Gains(np.empty(0), np.empty(0))
    losses = scale.scaled(_losses(model, points))
    chances, region = np.exp(model.log_feasibility(points)), scale.left_by(scale.front)
    medians = np.median(losses, axis=1)
    values = chances * scale.gains(region, medians)
    order = np.lexsort((medians.sum(axis=1), chances < 0.1, -values))
    losses, chances = losses[order[:_PROMISING]], chances[order[:_PROMISING]]

    # Each draw takes one goal through all its quantiles, and the others at random.
    rng, weights = generator(0), np.exp(-(SCORES**2) / 2)
    weights /= weights.sum()
    for goal in range(1, losses.shape[2]):
        levels = rng.choice(len(SCORES), losses.shape[:2], p=weights)
        losses[:, :, goal] = np.take_along_axis(losses[:, :, goal], levels, axis=1)
    draws = losses.reshape(-1, losses.shape[2])
    sizes = scale.gains(region, draws) * ~dominates(scale.front, draws).any(axis=0)
    return Gains(sizes, np.outer(chances, weights).ravel() / len(losses))


def _losses(model: Model, points: Floats) -> Floats:
    """Return them by point, quantile and goal; in a noisy study, those of the true mean."""
    columns = []
    for name, goal in model.definition.goals.items():
        outcome = model.outcomes[name]
        if name in model.exact:
            table = np.repeat(model.exact[name](points)[:, None], len(SCORES), axis=1)
        elif name in model.noisy:
            centre, deviation = outcome.centre(points)
            table = outcome.surrogate.warp.invert(centre[:, None] + np.outer(deviation, SCORES))
        else:
            table = outcome.quantiles(points)
        with np.errstate(over="ignore"):
            columns.append(np.nan_to_num(goal.loss(np.clip(table, *outcome.bounds)), nan=np.inf))
    return np.stack(columns, axis=-1)


def _thinned_front(losses: Floats) -> Floats:
    front = losses[non_dominated(losses)]
    return front[thinned(front, _FRONT)]
