"""The chance and the size of a gain from more trials.

Neither the model nor the past is enough alone. The model knows nothing of optima that it has not
seen, and the past nothing of what the model has just learned. So the chance that N trials gain
more than δ is a logistic regression on three samples of `gains`, fitted to recorded runs:

    logit p = w · (1, ln predicted(δ), ln recent_records(δ), ln leads(δ), ln ln(1 + N/n), ln n)

Each of the three is the sample's weight above δ, so p falls with δ, and read backwards it gives the
gain's quantiles.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from app.search.analysis.analysis import Analysis
from app.search.analysis.gains import Gains, Yardstick, leads, predicted, recent_records
from app.search.analysis.track_record import TrackRecord
from app.search.arrays import Floats, generator
from app.search.candidates import CandidateSource, Catalogue
from app.search.models.bundle import Model
from app.search.searcher import Searcher

WEIGHTS = np.array([4.0, 0.4, 0.4, 0.4, 1.0, 0.0])
_FLOORS = np.array([[1e-3], [1e-3], [1e-2]])
_WORTH_IT = 0.2
"""Below this chance of a gain, the advice is to stop."""
_FEWEST_TRIALS = 10
_SHARE_OF_PROGRESS = 0.005
_SHARE_OF_HYPERVOLUME = 0.005
_UNIFORM, _NEAR, _PARENTS = 200, 200, 5
_LEVELS = np.array([0.1, 0.5, 0.9])


@dataclass(frozen=True)
class Outlook:
    p_improve: float
    """The chance of a gain above `min_gain`."""
    gain: list[float]
    """Its 10%, 50% and 90% quantiles, counting 0 for no gain."""
    advice: Literal["continue", "stop"]
    min_gain: float


def outlook(
    searcher: Searcher,
    analysis: Analysis,
    trials: int,
    min_gain: float | None = None,
    catalogue: Floats | None = None,
) -> Outlook:
    """Gains are over the best result that keeps the limits and lies within today's plan."""
    model, track = analysis.model, analysis.track
    least = default_min_gain(track) if min_gain is None else min_gain
    points, left = _candidates(searcher, model, track, catalogue)
    trials, room = min(trials, left or trials), _room(model, track)
    if left == 0 or room == 0:
        return Outlook(0.0, [0.0] * len(_LEVELS), "stop", least)

    yardstick = Yardstick(track)
    samples = [predicted(model, points, yardstick), recent_records(track, yardstick)]
    samples.append(leads(track, yardstick))
    largest = min(4 * max(each.sizes.max(initial=0) for each in samples), room)
    gains = np.append(least, largest * np.geomspace(1, 1e-12, 400))
    chances = expit(WEIGHTS @ features(samples, gains, track.count, trials)) * (gains <= largest)
    quantiles = np.interp(1 - _LEVELS, chances[1:], gains[1:], right=0)
    is_early = track.count < _FEWEST_TRIALS or not len(track.losses)
    advice: Literal["continue", "stop"] = (
        "continue" if is_early or chances[0] >= _WORTH_IT else "stop"
    )
    return Outlook(float(chances[0]), quantiles.tolist(), advice, least)


def default_min_gain(track: TrackRecord) -> float:
    """A small share of what the search has gained on a short look, so units do not matter."""
    if len(track.first) > 1:
        return _SHARE_OF_HYPERVOLUME
    return _SHARE_OF_PROGRESS * float(track.first[0] - track.losses.min(initial=track.first[0]))


def features(samples: list[Gains], gains: Floats, count: int, trials: int) -> Floats:
    """A row a term of the regression, a column a gain."""
    weights = np.log([each.weight_above(gains) for each in samples] + _FLOORS)
    count = max(count, 1)
    rest = np.outer(np.log([np.log1p(trials / count), count]), np.ones(len(gains)))
    return np.vstack([np.ones(len(gains)), weights, rest])


def _candidates(
    searcher: Searcher, model: Model, track: TrackRecord, catalogue: Floats | None
) -> tuple[Floats, int | None]:
    """Points that the search may try next, and how many are left if those are few."""
    space, rng = searcher.space, generator(model.seed, track.count)
    taken = set(space.keys(track.tried))
    source = (
        CandidateSource(space, taken, rng)
        if catalogue is None
        else Catalogue(space, taken, rng, catalogue)
    )
    points = source.random(_UNIFORM)
    left = len(points) if len(points) <= _UNIFORM // 4 and taken else None
    if surrogate := model.surrogates.get(next(iter(model.definition.goals))):
        parents = surrogate.points[: _PARENTS * len(model.definition.goals) ** 2]
        near = source.near(source.at(parents), _NEAR, 0.01, 0.4)
        points = source.untried(np.vstack([points, near]))
    return space.real(points), left


def _room(model: Model, track: TrackRecord) -> float:
    """The most that can be gained: down to the target, or to a bound such as a yield of 100."""
    name = model.definition.single_goal
    if name is None or name not in model.outcomes or not len(track.losses):
        return np.inf
    goal = model.definition.goals[name]
    floor = 0 if goal.goal == "target" else min(map(goal.loss, model.outcomes[name].bounds))
    return max(float(track.losses.min()) - floor, 0.0)
