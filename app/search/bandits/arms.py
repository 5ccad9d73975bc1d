"""The arms of a finite space, and all that a bandit needs to know of their pulls."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtrit

from app.domain.errors import Invalid
from app.domain.limits import MAX_ARM_VALUES, MAX_ARMS
from app.search.analysis.comparison import wilson_interval
from app.search.arrays import Floats, Ints
from app.search.space import Space

_LEVEL = 0.8


@dataclass(frozen=True)
class Arms:
    """One entry an arm, over rewards: higher is better, and within ±1e150.

    Leading axes, if any, hold independent bandits.
    """

    pulls: Ints | Floats
    """How many rewards have come in."""
    mean: Floats
    """Their mean. Like `squares` and `best`, it is ignored while there are none."""
    squares: Floats
    """The sum of their squared deviations from that mean."""
    best: Floats
    pending: Ints | Floats
    """Pulls that were handed out and have no outcome yet."""
    failures: Ints | Floats
    """Pulls that failed. They are not among `pulls`."""

    def __getitem__(self, positions: Sequence[int]) -> "Arms":
        return Arms(**{name: column[list(positions)] for name, column in vars(self).items()})

    @property
    def deviation(self) -> Floats:
        """The sample standard deviation of the rewards; 0 below two."""
        return np.sqrt(np.where(self.pulls > 1, self.squares, 0).clip(0) / (self.pulls - 1).clip(1))


def mean_intervals(arms: Arms, sign: float) -> list[tuple[float, float] | None]:
    """Return an 80% interval for each arm's mean, times `sign`; None below two rewards.

    Where every reward is 0 or 1, it is Wilson's interval for a proportion. Otherwise it is
    Student's, but an arm whose rewards were all equal may yet give one as far off as another's.
    """
    pulls, seen = np.maximum(arms.pulls, 1), arms.pulls > 0
    variances, values = np.maximum(arms.squares, 0) / pulls, sign * arms.mean
    is_bernoulli = np.isclose(variances, values * (1 - values), rtol=1e-9, atol=1e-15)
    is_binary = is_bernoulli & np.isin(sign * arms.best, (0, 1))
    if is_binary[seen].all():
        lows, highs = wilson_interval(values, pulls, _LEVEL)
    else:
        quantiles = stdtrit(np.maximum(pulls - 1, 1), (1 + _LEVEL) / 2)
        margins = quantiles * arms.deviation / np.sqrt(pulls)
        unseen = wilson_interval(0.0, pulls, _LEVEL)[1]  # the chance of a reward not yet seen
        reached = sign * np.append(arms.best[seen], (arms.mean - np.sqrt(variances))[seen])
        lows = values - np.where(margins > 0, margins, unseen * (values - reached.min()))
        highs = values + np.where(margins > 0, margins, unseen * (reached.max() - values))
    ends = zip(arms.pulls, (lows + 0.0).tolist(), (highs + 0.0).tolist(), strict=True)
    return [(low, high) if count > 1 else None for count, low, high in ends]


def picked_mean(arms: Arms, arm: int, sign: float) -> tuple[float, tuple[float, float] | None]:
    """Return the mean of an arm that was picked for its rewards, and its 80% interval.

    Where the arms differ little more than noise would make them, the best one was lucky. So its
    mean is moved towards that of all, as by the empirical Bayes estimate of Morris (1983).
    """
    intervals, seen = mean_intervals(arms, sign), arms.pulls > 0
    interval, ends = intervals[arm], [end for each in intervals for end in each or ()]
    pulls, means = arms.pulls[seen], sign * arms.mean[seen]
    own = float(sign * arms.mean[arm]) + 0.0
    if interval is None or len(means) < 4 or not (noise := arms.squares[seen].sum()) > 0:
        return own, interval
    noise, overall = noise / (pulls - 1).sum(), np.average(means, weights=pulls)
    # The variance of the true means, by the method of moments (DerSimonian and Laird 1986).
    excess = pulls @ (means - overall) ** 2 - (len(means) - 1) * noise
    between = max(excess, 0) / (pulls.sum() - pulls @ (pulls / pulls.sum()))
    kept = between / (between + noise / arms.pulls[arm])
    overall = np.average(means, weights=1 / (between + noise / pulls))
    narrowing = np.sqrt(kept + (1 - kept) ** 2 / np.sqrt(len(means)))
    mean = float(overall + kept * (own - overall))
    low, high = mean + (np.array(interval) - own) * narrowing
    # That variance is often underestimated, so the interval also reaches the arm's own mean.
    low, high = min(max(low, min(ends)), own, mean), max(min(high, max(ends)), own, mean)
    return mean, (float(low), float(high))


def arm_points(space: Space) -> Floats:
    """Return the valid points in a fixed order, or raise `Invalid` if they are too many."""
    if space.grid_size is None:
        free = next(n for n, axis in zip(space.names, space.axes, strict=True) if axis.size is None)
        raise Invalid(
            f"strategy: a bandit needs a finite space, and '{free}' takes infinitely many values. "
            "Give it a step or list its values, or use 'auto' with noisy: true"
        )
    # Each arm is stored with all its parameters.
    most = min(MAX_ARMS, MAX_ARM_VALUES // space.dimensions)
    points = np.empty((0, space.dimensions))
    for chunk in space.enumerate():
        points = np.vstack([points, chunk])
        if len(points) > most:
            raise Invalid(
                f"strategy: a bandit takes at most {most} arms of {space.dimensions} parameter(s), "
                "and this space has more. List fewer values, or use 'auto' with noisy: true"
            )
    return points
