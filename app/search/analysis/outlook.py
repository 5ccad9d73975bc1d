"""The chance and the size of a gain from more trials.

Neither the model nor the past is enough alone. The model knows nothing of optima that it has not
seen, and the past nothing of what the model has just learned. So the chance that N trials gain
more than δ is a logistic regression on three samples of `gains`:

    logit p = w · (1, ln predicted(δ), ln records(δ), ln leads(δ), ln ln(1 + N/n))

after n trials. Each of the three is the sample's weight above δ, so p falls with δ, and read
backwards it gives the gain's quantiles. `benchmarks.features.outlook_weights` fits w.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit

from app.search.analysis.analysis import Analysis
from app.search.analysis.gains import Gains, GainScale, TrackRecord, leads, predicted, records
from app.search.arrays import LARGEST, Floats, generator
from app.search.candidates import CandidateSource, Catalogue
from app.search.models import Model

_WEIGHTS = np.array([2.86, 0.43, 0.17, 0.52, 1.02])
_FLOORS = np.array([[1e-4], [1e-3], [1e-2]])
_PAST_ROUND_BOUND = -4.0
"""On the logit. A loss that has stayed above 0, or a yield below 100, will very likely go on so."""
_NOISY = -1.5
"""On the logit, and set from a few runs. Under noise, most predicted gains are not real."""
_LEAST_CHANCE, _MOST_CHANCE, _MATURE = 0.03, 0.35, 110
"""Stop under a chance of (n / `_MATURE`)², kept between the first two. The chance dips between
records, and a young search that stops in a dip loses most."""
_FEWEST_TRIALS = 8
_SHARE_OF_PROGRESS = 0.003
_SHARE_OF_HYPERVOLUME = 0.005
_UNIFORM, _NEAR, _PARENTS = 200, 200, 5
_LEVELS = np.array([0.1, 0.5, 0.9])


@dataclass(frozen=True)
class Outlook:
    """What more trials may gain."""

    p_improve: float
    """The chance of a gain above `min_gain`."""
    gain: list[float]
    """Its 10%, 50% and 90% quantiles, counting 0 for no gain."""
    advice: Literal["continue", "stop"]
    min_gain: float


def forecast_gain(
    analysis: Analysis,
    trials: int,
    min_gain: float | None = None,
    catalogue: Floats | None = None,
) -> Outlook:
    """Return what so many more trials may gain over the best feasible result within the space."""
    model, track = analysis.model, analysis.track
    assert track, "an outlook needs a goal"
    least = _default_min_gain(track) if min_gain is None else min_gain
    points, left = _candidates(model, track, catalogue)
    room, likely_room = room_left(model, track)
    if left == 0 or room == 0:
        return Outlook(0.0, [0.0] * len(_LEVELS), "stop", least)

    samples = gain_samples(model, track, points)
    largest = min(4 * max(float(each.sizes.max(initial=0)) for each in samples), room)
    gains = np.append(least, largest * np.geomspace(1, 1e-12, 1_000))
    logits = _WEIGHTS @ terms(samples, gains, track.count, min(trials, left or trials))
    logits += _NOISY * model.is_noisy + _PAST_ROUND_BOUND * (gains >= likely_room)
    chances = expit(logits)
    chances[gains >= largest] = 0
    quantiles = np.interp(1 - _LEVELS, chances[1:], gains[1:], right=0)

    has_begun = track.count >= _FEWEST_TRIALS and len(track.losses) > 0
    bar = min(max((track.count / _MATURE) ** 2, _LEAST_CHANCE), _MOST_CHANCE)
    is_over = has_begun and chances[0] < bar
    return Outlook(float(chances[0]), quantiles.tolist(), "stop" if is_over else "continue", least)


def _default_min_gain(track: TrackRecord) -> float:
    """Return a small share of the gain since the first trials, so that units do not matter."""
    if len(track.first) > 1:
        return _SHARE_OF_HYPERVOLUME
    return _SHARE_OF_PROGRESS * float(track.first[0] - track.losses.min(initial=track.first[0]))


def gain_samples(model: Model, track: TrackRecord, points: Floats | None = None) -> list[Gains]:
    """Return the regression's three samples; the model's is at `points`, or at likely next ones."""
    scale = GainScale(track)
    points = _candidates(model, track, None)[0] if points is None else points
    return [predicted(model, points, scale), records(track, scale), leads(track, scale)]


def terms(samples: Sequence[Gains], gains: Floats, count: int, trials: int) -> Floats:
    """Return a row for each term of the regression, and a column for each gain."""
    weights = np.log([each.weight_above(gains) for each in samples] + _FLOORS)
    ones = np.ones(len(gains))
    return np.vstack([ones, weights, ones * np.log(np.log1p(trials / max(count, 1)))])


def _candidates(
    model: Model, track: TrackRecord, catalogue: Floats | None
) -> tuple[Floats, int | None]:
    """Return points that the search may try next, and how many are left if those are few."""
    space, rng = model.space, generator(model.seed, track.count)
    taken = set(space.keys(track.tried))
    source = (
        CandidateSource(space, taken, rng)
        if catalogue is None
        else Catalogue(space, taken, rng, catalogue)
    )
    points = source.random(_UNIFORM)
    left = len(points) if len(points) <= (_UNIFORM // 4 if taken else 0) else None
    if surrogate := model.surrogates.get(next(iter(model.definition.goals))):
        parents = surrogate.points[: _PARENTS * len(model.definition.goals) ** 2]
        near = source.near(source.at(parents), _NEAR, 0.01, 0.4)
        points = source.untried(np.vstack([points, near]))
    return space.at_target_fidelity(points), left


def room_left(model: Model, track: TrackRecord) -> tuple[float, float]:
    """Return the most that can be gained, as up to a target; and the way to 0, 1 or 100, if all
    results have stayed short of that."""
    name = model.definition.single_goal
    if name is None or name not in model.outcomes or not len(track.losses):
        return LARGEST, LARGEST
    goal, outcome, best = model.definition.goals[name], model.outcomes[name], track.losses.min()
    if goal.goal == "target":
        return best, best
    ends = (0, 1, 100) if goal.goal == "maximize" and outcome.seen[0] >= 0 else (0,)
    ahead = [
        best - goal.loss(end) for end in ends if goal.loss(end) <= min(map(goal.loss, outcome.seen))
    ]
    room = float(best) - min(map(goal.loss, outcome.bounds))
    return min(max(room, 0.0), LARGEST), min(ahead, default=LARGEST)
