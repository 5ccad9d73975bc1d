"""Three kinds of evidence on what one more trial can gain, each a weighted sample of gains.

With one goal a gain is in its units. With several it is a share of the front's hypervolume.
"""

from typing import NamedTuple

import numpy as np

from app.search.acquisition.feasibility import log_feasibility
from app.search.analysis.track_record import TrackRecord
from app.search.arrays import Floats, Ints, generator
from app.search.hypervolume import OpenRegion, hypervolume
from app.search.models.bundle import Model
from app.search.models.forecast import SCORES
from app.search.pareto import dominates, non_dominated, thinned

_FRONT = 40
_RECORDS = 24
_RUNNERS_UP = 4
_HOPEFULS = 16
_MEMORY = 0.25
"""The share of a study's trials over which a record's weight falls to 1/e."""
_REACH = 100.0


class Gains(NamedTuple):
    sizes: Floats
    weights: Floats

    def weight_above(self, gains: Floats) -> Floats:
        """For each of `gains`. A size stands for a log-logistic spread around it."""
        real = self.sizes > 0
        with np.errstate(over="ignore"):
            return (1 / (1 + (gains[:, None] / self.sizes[real]) ** 2)) @ self.weights[real]


class Yardstick:
    """Measures gains. It puts the best of each goal at 0 and the reference point at 1."""

    def __init__(self, track: TrackRecord) -> None:
        front = track.front if len(track.losses) else track.typical[None]
        self._best, self._is_single = front.min(axis=0), front.shape[1] == 1
        spans = 1.1 * (np.maximum(front.max(axis=0), track.typical) - self._best)
        self._spans = np.where(spans > 0, spans, np.where(self._best, np.abs(self._best), 1))
        # Volumes multiply, so with several goals a wild forecast of one must count for less.
        self._reach = _REACH if self._is_single else 1.0
        self.front = self.scaled(front)
        self._ones = np.ones(front.shape[1])
        volume = hypervolume(_few(self.front), self._ones)
        self._unit = float(self._spans[0]) if self._is_single else 1 / volume

    def scaled(self, losses: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.clip((losses - self._best) / self._spans, -self._reach, 1e12)

    def left_by(self, scaled: Floats) -> OpenRegion:
        high = self._ones * (1e12 if self._is_single else 1)
        return OpenRegion.left_by(_few(scaled), -self._reach * self._ones, high)

    def gains(self, region: OpenRegion, scaled: Floats) -> Floats:
        """The volume that each row would take from the region."""
        volumes = np.ones((len(scaled), len(region.lows)))
        for losses, lows, highs in zip(scaled.T, region.lows.T, region.highs.T, strict=True):
            volumes *= np.maximum(highs - np.maximum(lows, losses[:, None]), 0)
        return self._unit * volumes.sum(axis=1)


class Records(NamedTuple):
    """The latest results that beat all before them."""

    sizes: Floats
    ages: Ints

    def rate(self, count: int) -> Gains:
        """Weighed by age, so that the weights add up to records a trial."""
        memory = _MEMORY * count + 1
        if len(self.ages) == _RECORDS:
            memory = min(memory, self.ages[0] / 2 + 1)
        return Gains(self.sizes, np.exp(-self.ages / memory) / memory)


def records(track: TrackRecord, yardstick: Yardstick) -> Records:
    losses = yardstick.scaled(track.losses)
    rows = np.flatnonzero(~np.triu(dominates(losses, losses)).any(axis=0))[1:][-_RECORDS:]
    sizes = np.zeros(len(rows))
    region = yardstick.left_by(losses[: rows[0] if len(rows) else 0])
    for index, row in enumerate(rows):
        sizes[index] = yardstick.gains(region, losses[[row]])[0]
        region = region.without(losses[row])
    return Records(sizes, track.ages[rows])


def leads(track: TrackRecord, yardstick: Yardstick) -> Gains:
    """How far the best are ahead of each rank of runners-up. In the tail of a distribution, the
    gaps between the extremes give the scale of the next record."""
    rest = np.unique(yardstick.scaled(track.losses), axis=0)
    sizes: list[float] = []
    while len(rest := rest[~non_dominated(rest)]) and len(sizes) < _RUNNERS_UP:
        sizes.append(yardstick.gains(yardstick.left_by(rest), _few(yardstick.front)).max())
    return Gains(np.array(sizes), np.full(len(sizes), 1 / _RUNNERS_UP))


def predicted(model: Model, points: Floats, yardstick: Yardstick) -> Gains:
    """What the model expects of a trial at one of the most hopeful points, limits included."""
    if not len(points) or not model.definition.goals.keys() <= model.outcomes.keys():
        return Gains(np.empty(0), np.empty(0))
    losses = yardstick.scaled(_losses(model, points))
    chances, region = np.exp(log_feasibility(model, points)), yardstick.left_by(yardstick.front)
    medians = np.median(losses, axis=1)
    promise = chances * yardstick.gains(region, medians)
    order = np.lexsort((medians.sum(axis=1), chances < 0.1, -promise))
    losses, chances = losses[order[:_HOPEFULS]], chances[order[:_HOPEFULS]]

    # Each draw takes one goal through all its quantiles, and the others at random.
    rng, weights = generator(0), np.exp(-(SCORES**2) / 2)
    weights /= weights.sum()
    for goal in range(1, losses.shape[2]):
        levels = rng.choice(len(SCORES), losses.shape[:2], p=weights)
        losses[:, :, goal] = np.take_along_axis(losses[:, :, goal], levels, axis=1)
    draws = losses.reshape(-1, losses.shape[2])
    sizes = yardstick.gains(region, draws) * ~dominates(yardstick.front, draws).any(axis=0)
    return Gains(sizes, np.outer(chances, weights).ravel() / len(losses))


def _losses(model: Model, points: Floats) -> Floats:
    """By point, quantile and goal. In a noisy study, of the true mean and not of one result."""
    columns = []
    for name, goal in model.definition.goals.items():
        outcome = model.outcomes[name]
        if name in model.exact:
            table = np.repeat(model.exact[name](points)[:, None], len(SCORES), axis=1)
        elif model.definition.noisy:
            centre, deviation = outcome.centre(points)
            table = outcome.surrogate.warp.invert(centre[:, None] + np.outer(deviation, SCORES))
        else:
            table = outcome.forecast(points).table
        columns.append(np.nan_to_num(goal.loss(np.clip(table, *outcome.bounds)), nan=np.inf))
    return np.stack(columns, axis=-1)


def _few(losses: Floats) -> Floats:
    front = losses[non_dominated(losses)]
    return front[thinned(front, _FRONT)]
